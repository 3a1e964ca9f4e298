//! What a change takes out of sight is reported, by `diff`, by `check --rev` and by the hook.

use crate::git::{COMMIT, commit_all, repository};
use crate::support::{SERVICE, Scratch, application, flux};

const SITES: &str = "sites:\n  here: {bases: [base], overlays: [mine], output: out.yaml}\n";

/// Each of the three says `wanted`, and `--exit-code` fails.
#[track_caller]
fn all_report(scratch: &Scratch, wanted: &str) {
    scratch.run("git add --all").succeeds();
    for line in ["diff . --rev HEAD", "diff . --rev HEAD --format json", "check . --rev HEAD", "check --staged"] {
        let outcome = scratch.run(&format!("render {line}"));
        assert!(
            format!("{}{}", outcome.stdout, outcome.stderr).contains(wanted),
            "{line}: no {wanted:?} in {outcome:?}"
        );
    }
    assert_eq!(scratch.run("render diff . --rev HEAD --exit-code").code, Some(1), "{wanted}");
}

#[test]
fn an_edit_to_the_settings_is_reported_first_with_what_it_hides() {
    for (settings, wanted) in [
        ("rules: {invalid-service: off}", "it hides: Service/web"),
        ("exclude: [other/**]", "it hides other"),
        ("options: {legacyVars: true}", "`legacyVars` has changed"),
        ("options: {nodePortRange: 1-65535}", "`nodePortRange` has changed"),
        ("options: {mergeCustomLists: true}", "`mergeCustomLists` has changed"),
        ("options: {apply: server-side}", "`apply` has changed"),
        ("schemas: [other]", "`schemas` has changed"),
        ("sources: {GitRepository/a: other}", "is now read from other"),
    ] {
        let scratch = repository();
        scratch
            .write("render.yaml", format!("{SITES}{settings}"))
            .write("base/web.yaml", format!("{SERVICE}  type: Nodeport"));
        all_report(&scratch, wanted);
        for selection in [".", "--site here"] {
            let text = scratch.run(&format!("render diff {selection} --rev HEAD")).stdout;
            assert!(text.lines().next().unwrap().contains("warning[loosened-gate]"), "{selection}: {text}");
        }
    }
}

#[test]
fn a_stricter_gate_and_prose_are_no_change() {
    let scratch = repository();
    scratch.write("render.yaml", format!("{SITES}rules: {{host-port: error}}\noptions: {{kubeVersion: '1.34'}}"));
    scratch.write("base/README.md", "Prose").write(".github/workflows/a.yml", "on: push");
    scratch.run("git add --all").succeeds();
    assert_eq!(scratch.run("render diff . --rev HEAD --exit-code").succeeds(), "No changes.\n");
    assert_eq!(scratch.run("render check --staged").succeeds(), "");
}

#[test]
fn a_waiver_an_ignore_file_and_a_file_that_nothing_reads() {
    let waiving = SERVICE.replace("name: web", "name: web\n  annotations: {waive.render/host-port: agreed}");
    for (file, text, wanted) in [
        ("base/web.yaml", &*waiving, "Service/web now waives the rule host-port"),
        (".sourceignore", "/prod/", "it hides prod/patch.yaml"),
        ("base/more/lb.yaml", SERVICE, "base/more/lb.yaml:"),
        ("chart/Chart.yaml", "name: a", "the chart chart has changed"),
    ] {
        all_report(repository().write(file, text), wanted);
    }
}

#[test]
fn a_sparse_checkout_is_read_whole() {
    let scratch = Scratch::new();
    commit_all(scratch.write("prod/a.yaml", flux("apps", "apps", "")).write("apps/a/a.yaml", SERVICE));
    commit_all(scratch.write("apps/b/b.yaml", SERVICE.replace("web", "www") + "  type: NodePort"));
    scratch.run("git sparse-checkout set prod apps/a").succeeds();
    assert!(!scratch.path.join("apps/b").exists());
    assert!(scratch.run("render diff . --rev HEAD~1").succeeds().contains("opened Service/www"));
}

#[test]
fn a_sites_output_is_accounted_for_only_while_it_is_what_the_site_gives() {
    let scratch = repository();
    scratch.write("base/a.env", "A=2").run("render --all").succeeds();
    assert!(!scratch.run("render diff --rev HEAD").stderr.contains("not-checked"));
    scratch.write("out.yaml", scratch.read("out.yaml") + "---\n" + &SERVICE.replace("web", "www"));
    assert!(scratch.run("render diff --rev HEAD").stderr.contains("out.yaml has changed, and no build reads it"));
}

#[test]
fn new_default_bases_do_not_hide_the_rest_of_the_directory() {
    let scratch = Scratch::new();
    commit_all(scratch.write("apps/a.yaml", SERVICE));
    scratch
        .write("bases/kustomization.yaml", "resources: []")
        .write("apps/a.yaml", format!("{SERVICE}  type: NodePort"));
    assert!(scratch.run("render check --rev HEAD").succeeds().contains("apps/a.yaml has changed"));
}

#[test]
fn an_optional_values_file_that_is_absent_does_not_make_its_neighbours_count() {
    let helm = "helm: {ignoreMissingValueFiles: true, valueFiles: [$own/absent.yaml]}";
    let sources = format!("sources: [{{repoURL: charts.example.org, chart: a, {helm}}}, {{repoURL: own, ref: own}}]");
    let scratch = Scratch::new();
    commit_all(scratch.write("root/a.yaml", application("a", &sources)).write("render.yaml", "sources: {own: .}"));
    scratch.write("README.md", "Prose");
    assert_eq!(scratch.run("render diff . --rev HEAD --exit-code").succeeds(), "No changes.\n");
    assert_eq!(scratch.write("absent.yaml", "a: b").run("render diff . --rev HEAD --exit-code").code, Some(1));
}

#[test]
fn a_submodule_that_is_not_checked_out_is_named_when_it_changes() {
    let scratch = repository();
    std::fs::create_dir(scratch.path.join("vendor")).unwrap();
    let point_to = |digit: &str| format!("git update-index --add --cacheinfo 160000,{},vendor", digit.repeat(40));
    for change in [point_to("1"), point_to("2"), "git rm --quiet vendor".to_owned()] {
        scratch.run(&change).succeeds();
        let outcome = scratch.run("render diff . --rev HEAD --exit-code");
        assert!(
            outcome.code == Some(1) && outcome.stderr.contains("the submodule vendor has"),
            "{change}: {outcome:?}"
        );
        assert_eq!(scratch.run("render diff base --rev HEAD --exit-code").succeeds(), "No changes.\n");
        scratch.run(COMMIT).succeeds();
        assert_eq!(scratch.run("render diff . --rev HEAD --exit-code").succeeds(), "No changes.\n");
    }
}

#[test]
fn what_a_search_no_longer_reaches_is_not_shown_as_closed() {
    let hides: [(&str, fn(&Scratch)); 3] = [
        ("unknown field", |scratch| _ = scratch.write("render.yaml", "sitez: {}")),
        ("unknown field", |scratch| _ = scratch.write("team/render.yaml", "sitez: {}")),
        ("was not followed", |scratch| {
            ["mv team .team", "ln -s .team team"].iter().for_each(|line| _ = scratch.run(line))
        }),
    ];
    for (cause, hide) in hides {
        let scratch = Scratch::new();
        scratch.write("team/web/a.yaml", format!("{SERVICE}  type: NodePort"));
        commit_all(scratch.write("team/render.yaml", "sites: {a: {bases: [web]}}"));
        hide(&scratch);
        let outcome = scratch.run("render diff . --rev HEAD --exit-code");
        assert!(outcome.code == Some(1) && outcome.stderr.contains(cause), "{outcome:?}");
        assert!(outcome.stdout.starts_with("No changes in what could be compared"), "{outcome:?}");
    }
}
