//! A change is blamed only for what it adds, and is never passed in silence where it could not be checked.

use crate::git::{COMMIT, commit_all, repository};
use crate::remote::serve;
use crate::revisions::{OPEN, WRONG, edit, fleet};
use crate::support::{Outcome, SERVICE, Scratch, column, flux};

/// What the hook says, once `check --rev` has been found to say the same.
#[track_caller]
fn review(scratch: &Scratch) -> Outcome {
    scratch.run("git add --all").succeeds();
    let [hook, check] =
        ["--staged", ". --rev HEAD"].map(|how| scratch.run(&format!("render check {how} --format json")));
    assert_eq!((hook.code, &hook.stdout), (check.code, &check.stdout));
    hook
}

#[track_caller]
fn rules(scratch: &Scratch) -> Vec<String> {
    column(&review(scratch).json(), "rule")
}

fn commit(scratch: &Scratch) {
    scratch.run("git add --all").succeeds();
    scratch.run(COMMIT).succeeds();
}

#[test]
fn old_findings_are_counted_and_fail_nothing() {
    let scratch = repository();
    commit(scratch.write("plain/db.yaml", WRONG));
    let outcome = review(scratch.write("plain/db.yaml", format!("# A comment.\n{WRONG}")));
    assert!(outcome.code == Some(0) && outcome.stderr.contains("there before: 1 old error,"), "{outcome:?}");
    assert_eq!(rules(scratch.write("plain/web.yaml", WRONG.replace("db", "web"))), ["invalid-service"]);
}

#[test]
fn what_lies_below_a_root_is_not_new_when_that_breaks_or_is_mended() {
    let scratch = fleet();
    let root = "resources: [all.yaml, site.yaml]";
    scratch.write("prod/kustomization.yaml", root).write("apps/db/wrong.yaml", WRONG.replace("db", "x, namespace: a"));
    commit(&scratch);
    scratch.write("prod/kustomization.yaml", root.replace(']', ", gone.yaml]"));
    assert_eq!(rules(&scratch), ["missing-file"]);
    let text = scratch.run("render diff . --rev HEAD").stdout;
    assert!(!text.contains("is added") && text.contains("not seen prod: it does not build"), "{text}");
    commit(&scratch);
    assert_eq!(rules(scratch.write("prod/kustomization.yaml", root)), [""; 0]);
}

#[test]
fn a_change_to_a_build_that_was_broken_is_a_warning_that_strict_fails_on() {
    for in_cluster in [false, true] {
        let scratch = repository();
        scratch.write("web/kustomization.yaml", "resources: [gone.yaml, web.yaml]").write("web/web.yaml", SERVICE);
        commit(if in_cluster { scratch.write("root/all.yaml", flux("web", "web", "")) } else { &scratch });
        let outcome = review(scratch.write("web/web.yaml", OPEN));
        assert!(outcome.code == Some(0) && outcome.stdout.contains("it was broken already"), "{outcome:?}");
        assert_eq!(rules(&scratch), ["not-checked"]);
        assert_eq!(scratch.run("render check --staged --strict").code, Some(1));
    }
}

#[test]
fn a_download_that_fails_is_the_fault_only_of_the_commit_that_wrote_its_url() {
    let (address, _) = serve(|_| ("404 Not Found", vec![]));
    let listing = |version| format!("resources: ['http://{address}/{version}/crds.yaml', web.yaml]");
    for in_cluster in [false, true] {
        let scratch = Scratch::new();
        scratch
            .write(".gitignore", ".cache")
            .write("web/kustomization.yaml", listing(1))
            .write("web/web.yaml", SERVICE);
        if in_cluster {
            scratch.write("root/all.yaml", flux("web", "web", ""));
        }
        scratch.run("git init --quiet").succeeds();
        scratch.run("git add --all").succeeds();
        assert_eq!(scratch.run("render check --staged").code, Some(1));
        commit_all(&scratch);

        assert_eq!(rules(scratch.write("web/web.yaml", OPEN)), ["not-checked"]);
        assert_eq!(review(scratch.write("web/kustomization.yaml", listing(1) + "\nnamespace: a")).code, Some(0));
        assert!(scratch.run("render diff . --rev HEAD").succeeds().contains("not seen "));
        assert_eq!(review(scratch.write("web/kustomization.yaml", listing(2))).code, Some(1));
        assert_eq!(scratch.run("render diff . --rev HEAD").code, Some(1));
    }
}

#[test]
fn only_the_blind_spots_that_a_change_touches_are_named() {
    let scratch = fleet();
    let source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: addons, \
        namespace: flux-system}, spec: {interval: 1h, url: 'oci://registry.example.org/addons', ref: {tag: v1}}}\n";
    let addons = flux("addons", ".", ", postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}")
        .replace("GitRepository, name: flux-system", "OCIRepository, name: addons");
    commit(scratch.write("prod/addons.yaml", source.to_owned() + &addons));
    for (file, old, new, is_touched) in [
        ("apps/db/service.yaml", "80", "81", false),
        ("prod/all.yaml", "1m", "2m", false),
        ("prod/addons.yaml", "tag: v1", "tag: v2", true),
        ("prod/site.yaml", "ClusterIP", "NodePort", true),
    ] {
        edit(&scratch, file, old, new);
        for Outcome { stdout, stderr, .. } in [review(&scratch), scratch.run("render diff . --rev HEAD")] {
            let named = (stdout.contains("flux-system/addons"), stderr.contains("1 standing blind spot"));
            assert_eq!(named, (is_touched, !is_touched), "{file}: {stdout}{stderr}");
        }
        commit(&scratch);
    }
}

#[test]
fn a_file_is_unlisted_once_when_it_is_added_or_struck_from_the_list() {
    let scratch = repository();
    assert_eq!(rules(scratch.write("other/web.yaml", SERVICE)), ["unlisted-file"]);
    commit(&scratch);
    assert_eq!(rules(scratch.write("other/kustomization.yaml", "configMapGenerator: [{name: more}]")), [""; 0]);
    commit(scratch.write("other/kustomization.yaml", "resources: [web.yaml]"));
    assert_eq!(rules(scratch.write("other/kustomization.yaml", "configMapGenerator: [{name: a}]")), ["unlisted-file"]);
}

#[test]
fn a_broken_build_that_is_renamed_has_no_new_error() {
    let scratch = repository();
    commit(scratch.write("old/kustomization.yaml", "resources: [gone.yaml]"));
    scratch.run("git mv old new").succeeds();
    assert_eq!(review(&scratch).code, Some(0));
}
