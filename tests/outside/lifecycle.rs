//! What a change removes or replaces, as Flux and Argo CD carry that out.

use crate::git::commit_all;
use crate::support::{Outcome, Scratch, flux};

const CLAIM: &str = "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, \
    annotations: {}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n";
const OPEN: &str = "---\n{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, \
    spec: {type: NodePort, ports: [{port: 80}]}}\n";
const SETTINGS: &str = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: flux-system}}\n";
const FOREIGN: &str = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, \
    metadata: {name: flux-system, namespace: flux-system}, spec: {interval: 1h, url: 'oci://registry.example.org/a'}}\n";

fn claim(annotation: &str) -> String {
    CLAIM.replace("annotations: {}", &format!("annotations: {{{annotation}}}"))
}

/// `metadata` and `spec` are further entries, each with a comma before it.
fn application(metadata: &str, spec: &str) -> String {
    let source = "source: {repoURL: 'https://git.example.org/shop', path: apps}";
    format!(
        "---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: apps, namespace: argocd{metadata}}}, \
         spec: {{project: default, destination: {{name: in-cluster, namespace: shop}}, {source}{spec}}}}}\n"
    )
}

/// A cluster at `root`, with these builds and this in `apps`. One more build is there whatever a test takes away.
fn cluster(builds: &str, apps: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("render.yaml", "sources: {'https://git.example.org/shop': .}").write(".gitignore", ".cache");
    scratch.write("root/flux-system/sync.yaml", flux("flux-system", "root", ""));
    scratch.write("root/builds.yaml", builds).write("apps/all.yaml", apps);
    scratch.write("apps/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    commit_all(&scratch);
    scratch
}

fn diff(scratch: &Scratch) -> Outcome {
    scratch.run("render diff --cluster root --rev main")
}

#[track_caller]
fn assert_fate(scratch: &Scratch, is_deleted: bool, case: &str) {
    let report = diff(scratch).succeeds();
    let headline = |verb| report.contains(&format!("{verb} PersistentVolumeClaim/data"));
    assert_eq!((headline("DELETED"), headline("orphaned")), (is_deleted, !is_deleted), "{case}\n{report}");
}

#[test]
fn a_resource_that_leaves_its_build_is_deleted_only_if_that_prunes_it() {
    let (prunes, automated) = (flux("apps", "apps", ""), ", syncPolicy: {automated: {prune: true}");
    for (build, annotation, is_deleted) in [
        (prunes.clone(), "", true),
        (prunes.replace("prune: true", "prune: false"), "", false),
        (prunes.clone(), "kustomize.toolkit.fluxcd.io/prune: Disabled", false),
        (prunes.clone(), "argocd.argoproj.io/sync-options: Prune=false", true),
        (application("", &format!("{automated}}}")), "", true),
        (application("", ""), "", false),
        (
            application("", &format!("{automated}}}")),
            "argocd.argoproj.io/sync-options: 'Validate=false, Prune=false'",
            false,
        ),
        (application("", &format!("{automated}, syncOptions: [Prune=false]}}")), "", false),
    ] {
        let scratch = cluster(&build, &claim(annotation));
        assert_fate(scratch.write("apps/all.yaml", ""), is_deleted, &format!("{build}{annotation}"));
    }
}

#[test]
fn a_build_that_is_removed_takes_its_resources_along_only_if_it_says_so() {
    let set = |policy: &str| {
        let template = application("", "").replace("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, ", "{");
        format!(
            "{{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {{name: all, namespace: argocd}}, \
             spec: {{generators: [{{list: {{elements: [{{a: b}}]}}}}], syncPolicy: {{{policy}}}, template: {}}}}}",
            template.trim()
        )
    };
    let (prunes, finalizer) = (flux("apps", "apps", ""), ", finalizers: [resources-finalizer.argocd.argoproj.io]");
    let kept = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, namespace: flux-system}";
    for (build, annotation, is_deleted) in [
        (prunes.clone(), "", true),
        (flux("apps", "apps", ", deletionPolicy: Orphan"), "", false),
        (flux("apps", "apps", ", deletionPolicy: Delete").replace("prune: true", "prune: false"), "", true),
        (prunes.replace("namespace: flux-system}", kept), "", false),
        (application("", ""), "", false),
        (application(finalizer, ""), "", true),
        (application(finalizer, ""), "argocd.argoproj.io/sync-options: Delete=false", false),
        (set(""), "", true),
        (set("preserveResourcesOnDeletion: true"), "", false),
    ] {
        let scratch = cluster(&build, &claim(annotation));
        assert_fate(scratch.write("root/builds.yaml", ""), is_deleted, &format!("{build}{annotation}"));
    }
}

#[test]
fn the_port_of_an_orphan_does_not_close() {
    for (prunes, summary) in [("true", "0 opened, 1 closed"), ("false", "Orphaned: 1\n")] {
        let scratch = cluster(&flux("apps", "apps", "").replace("true", prunes), OPEN);
        let report = diff(scratch.write("apps/all.yaml", "")).succeeds();
        assert!(report.contains(summary) && report.contains("orphaned") == (prunes == "false"), "{report}");
    }
}

#[test]
fn a_renamed_kustomization_may_prune_its_claim_unless_that_is_marked() {
    for (annotation, warns) in [("", true), ("kustomize.toolkit.fluxcd.io/prune: disabled", false)] {
        let scratch = cluster(&flux("apps", "apps", ""), &claim(annotation));
        let outcome = diff(scratch.write("root/builds.yaml", flux("shop", "apps", "")));
        assert_eq!(outcome.stderr.contains("[recreated-data]: PersistentVolumeClaim/data"), warns, "{outcome:?}");
    }
}

#[test]
fn a_field_that_cannot_change_is_refused_only_in_an_update_in_place() {
    let job = |annotation: &str| {
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: once, namespace: shop, annotations: {{{annotation}}}}}, \
             spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: main, image: 'tool:Once'}}]}}}}}}}}"
        )
    };
    let (plain, forced, argo) = (flux("apps", "apps", ""), flux("apps", "apps", ", force: true"), application("", ""));
    for (build, resource, rule) in [
        (&plain, job(""), "refused-change"),
        (&plain, job("argocd.argoproj.io/hook: PreSync"), "refused-change"),
        (&plain, job("kustomize.toolkit.fluxcd.io/force: enabled"), ""),
        (&forced, job(""), ""),
        (&forced, claim(""), "recreated-data"),
        (&argo, job(""), "refused-change"),
        (&argo, job("argocd.argoproj.io/hook: PreSync"), ""),
        (&argo, job("argocd.argoproj.io/sync-options: 'Force=true,Replace=true'"), ""),
        (&argo, job("argocd.argoproj.io/sync-options: Replace=true"), "needs-force"),
    ] {
        let scratch = cluster(build, &resource);
        let outcome = diff(scratch.write("apps/all.yaml", resource.replace("Once", "Many")));
        let found = outcome.stderr.split_once("warning[").and_then(|(_, rest)| rest.split(']').next());
        assert!(outcome.stdout.contains("Many"), "{outcome:?}");
        assert_eq!(found.unwrap_or_default(), rule, "{build}{resource}");
    }
}

#[test]
fn removing_what_is_still_named_is_an_error_in_a_review_and_in_the_hook() {
    let reads = flux("apps", "apps", ", postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}");
    let foreign = flux("addons", ".", "").replace("GitRepository", "OCIRepository") + FOREIGN;
    let waits = flux("apps", "apps", ", dependsOn: [{name: db}]") + &foreign;
    let project = "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team, namespace: argocd}, \
        spec: {sourceRepos: ['*'], destinations: [{name: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}\n";
    let in_project = application("", "").replace("project: default", "project: team");
    let from_vault = "---\n{apiVersion: example.org/v1, kind: Copy, metadata: {name: site, namespace: flux-system}}\n";
    for (kept, removed, added, rule) in [
        (&reads, SETTINGS, "", "unresolved-reference"),
        (&waits, &flux("db", "apps", ""), "", "broken-dependency"),
        (&in_project, project, "", "refused-by-argocd"),
        // Something else may supply it from now on.
        (&reads, SETTINGS, from_vault, ""),
        (&reads, SETTINGS, &foreign, ""),
    ] {
        let scratch = cluster(&format!("{kept}{removed}"), "");
        scratch.write("root/builds.yaml", format!("{kept}{added}")).run("git add --all").succeeds();
        assert_eq!(scratch.run("render check .").code, Some(0));
        for line in ["render check . --rev main", "render check --staged"] {
            let outcome = scratch.run(line);
            let found = outcome.stdout.split_once("error[").and_then(|(_, rest)| rest.split(']').next());
            assert_eq!(found.unwrap_or_default(), rule, "{line}: {outcome:?}");
        }
    }
}

#[test]
fn the_hook_sees_a_target_leave_a_file_saved_as_utf16() {
    let saved = |text: &str| Vec::from_iter(format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let scratch = cluster(&flux("apps", "apps", ", postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}"), "");
    scratch.write("root/settings.yaml", saved(SETTINGS)).run("git add --all").succeeds();
    scratch.run("git commit --quiet --message settings").succeeds();
    scratch.write("root/settings.yaml", saved(&SETTINGS.replace("site", "elsewhere"))).run("git add --all").succeeds();
    let outcome = scratch.run("render check --staged");
    assert!(outcome.stdout.contains("error[unresolved-reference]"), "{outcome:?}");
}

#[test]
fn an_edit_to_a_set_whose_clusters_are_not_all_known_is_not_shown_in_full() {
    let set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: all, namespace: argocd}, \
        spec: {generators: [{clusters: {values: {size: small}}}], template: {metadata: {name: '{{name}}'}, spec: {project: default, \
        destination: {server: '{{server}}'}, source: {repoURL: 'https://git.example.org/shop', path: apps}}}}}";
    let scratch = cluster(set, "");
    let outcome = diff(scratch.write("root/builds.yaml", set.replace("small", "large")));
    assert!(outcome.stderr.contains("[not-checked]: argocd/all has changed in ways that are not shown"), "{outcome:?}");
}

#[test]
fn a_destination_that_is_no_longer_listed_loosens_the_gate() {
    for (settings, loosens) in
        [("[{name: edge}, {name: lab}]", false), ("[{name: edge, labels: {a: b}}]", true), ("[]", true)]
    {
        let scratch = Scratch::new();
        commit_all(scratch.write("render.yaml", "destinations: [{name: edge}]").write("apps/all.yaml", OPEN));
        let outcome =
            scratch.write("render.yaml", format!("destinations: {settings}")).run("render check . --rev main");
        assert_eq!(outcome.stdout.contains("[loosened-gate]: the destination edge"), loosens, "{outcome:?}");
    }
}
