//! `check --staged` and `diff --rev` on scratch repositories.

use crate::support::{SERVICE, Scratch, run};

pub const COMMIT: &str = "git commit --quiet --all --message change";

pub fn commit_all(scratch: &Scratch) {
    for line in [
        "git init --quiet --initial-branch main",
        "git config user.name Test",
        "git config user.email test@example.org",
    ] {
        scratch.run(line).succeeds();
    }
    scratch.run("git add --all").succeeds();
    scratch.run(COMMIT).succeeds();
}

pub fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write(".gitignore", ".cache")
        .write("base/kustomization.yaml", "resources: [web.yaml]\nconfigMapGenerator: [{name: a, envs: [a.env]}]")
        .write("base/web.yaml", SERVICE)
        .write("base/a.env", "A=1")
        .write("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patch.yaml}]")
        .write("prod/patch.yaml", "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}")
        .write("other/kustomization.yaml", "configMapGenerator: [{name: other}]")
        .write("overlays/mine/kustomization.yaml", "{kind: Component, namespace: mine}")
        .write("render.yaml", "sites:\n  here: {bases: [base], overlays: [mine], output: out.yaml}");
    scratch.run("render --all").succeeds();
    commit_all(&scratch);
    scratch
}

#[test]
fn staged_files_build_only_what_they_feed() {
    for (file, contents, summary) in [
        ("base/a.env", Some("A=2"), "3 affected builds: 0 new errors"),
        ("base/a.env", None, "3 affected builds: 1 new error"),
        ("base/web.yaml", Some(&*SERVICE.replace("web", "www")), "3 affected builds: 1 new error"),
        ("prod/patch.yaml", Some(SERVICE), "1 affected build: 0 new errors"),
        (
            "overlays/mine/kustomization.yaml",
            Some("{kind: Component, namespace: Mine}"),
            "1 affected build: 2 new errors",
        ),
        ("overlays/mine/kustomization.yaml", None, "1 affected build: 1 new error"),
        ("base/kustomization.yaml", None, "3 affected builds: 1 new error"),
        ("base/unused.yaml", Some("{not: [yaml"), "0 affected builds: 0 new errors"),
    ] {
        let scratch = repository();
        match contents {
            Some(contents) => drop(scratch.write(file, contents)),
            None => std::fs::remove_file(scratch.path.join(file)).unwrap(),
        }
        scratch.run("git add --all").succeeds();
        // What is not staged does not count.
        scratch.write("base/web.yaml", "{broken").write("prod/kustomization.yaml", "{broken");
        let outcome = scratch.run("render check --staged");
        assert!(outcome.stderr.contains(summary), "{file}: {outcome:?}");
        assert_eq!(outcome.code, Some(i32::from(!summary.contains("0 new errors"))), "{file}");
    }
}

#[test]
fn diff_reads_a_revision() {
    let scratch = repository();
    scratch.write("base/web.yaml", SERVICE.replace("80", "81"));
    for selection in ["--site here", "--base base"] {
        let changes = scratch.run(&format!("render diff {selection} --rev HEAD --format json")).json();
        let changes: Vec<_> =
            changes.as_array().unwrap().iter().map(|one| format!("{} {}", one["change"], one["field"])).collect();
        assert_eq!(changes, [r#""removed" "spec.ports[port=80]""#, r#""added" "spec.ports[port=81]""#]);
    }
    scratch.run("render diff --site here --rev nowhere").refuses("cannot read the revision nowhere");
    scratch.run("render diff --site here --rev=--output=x").refuses("cannot read the revision");
    assert!(!scratch.path.join("x").exists());
}

fn new_values(scratch: &Scratch, flags: &str) -> Vec<String> {
    let changes = scratch.run(&format!("render diff --format json {flags}")).json();
    changes.as_array().unwrap().iter().map(|change| change["new"].to_string()).collect()
}

#[test]
fn a_submodule_is_read_at_its_recorded_commit_or_said_to_be_missing() {
    let (vendor, scratch) = (repository(), repository());
    scratch
        .run(&format!("git -c protocol.file.allow=always submodule add --quiet '{}' vendor", vendor.path.display()))
        .succeeds();
    commit_all(scratch.write("app/kustomization.yaml", "resources: [../vendor/base]"));
    scratch.write("vendor/base/web.yaml", format!("{SERVICE}  type: Nodeport\n"));
    assert_eq!(new_values(&scratch, "--base app --rev HEAD"), [r#""Nodeport""#]);
    scratch
        .run("git -C vendor -c user.name=Test -c user.email=test@example.org commit --quiet --all --message slip")
        .succeeds();
    scratch.run("render check --staged").succeeds();
    scratch.run("git add vendor").succeeds();
    assert!(scratch.run("render check --staged").stdout.contains("invalid-service"));
    for directory in ["vendor", ".git/modules"] {
        std::fs::remove_dir_all(scratch.path.join(directory)).unwrap();
    }
    assert_eq!(scratch.run("render check --staged").code, Some(1));
}

#[test]
fn a_revision_has_the_line_ends_links_and_names_of_a_checkout() {
    let scratch = Scratch::new();
    let odd = "é \"odd\"\tname.txt";
    scratch.write(".gitattributes", "*.txt text eol=crlf").write(odd, "a\r\nb\r\n");
    scratch.write("a.yaml", SERVICE).write("b.yaml", format!("{SERVICE}  type: Nodeport\n"));
    scratch.write(
        "kustomization.yaml",
        format!("resources: [link.yaml]\nconfigMapGenerator: [{{name: a, files: [{:?}]}}]", format!("key={odd}")),
    );
    scratch.run("ln -s a.yaml link.yaml").succeeds();
    commit_all(&scratch);
    assert!(new_values(&scratch, "--base . --rev HEAD").is_empty());
    scratch.run("ln -sf b.yaml link.yaml").succeeds();
    scratch.run("git add link.yaml").succeeds();
    assert_eq!(new_values(&scratch, "--base . --rev HEAD"), [r#""Nodeport""#]);
    assert!(scratch.run("render check --staged").stdout.contains("invalid-service"));
}

#[test]
fn a_staged_change_to_a_chart_anywhere_is_read_from_the_index() {
    let scratch = Scratch::new();
    scratch
        .write("vendor/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
        .write("vendor/web/values.yaml", "a: b");
    scratch.write(
        "app/kustomization.yaml",
        "{helmGlobals: {chartHome: ../vendor}, helmCharts: [{name: web, releaseName: a}]}",
    );
    commit_all(scratch.write("vendor/web/templates/web.yaml", SERVICE));
    scratch
        .write("vendor/web/templates/web.yaml", format!("{SERVICE}  type: Nodeport\n"))
        .run("git add --all")
        .succeeds();
    scratch.write("vendor/web/templates/web.yaml", SERVICE);
    let outcome = scratch.run("render check --staged --enable-helm --load-restrictor LoadRestrictionsNone");
    assert!(outcome.stdout.contains("invalid-service"), "{outcome:?}");
}

#[test]
fn a_hook_in_a_linked_worktree_finds_the_top_from_a_subdirectory() {
    let scratch = repository();
    scratch.run("git worktree add --quiet .cache/linked").succeeds();
    scratch.write(".cache/linked/base/web.yaml", format!("{SERVICE}  clusterIP: none\n"));
    scratch.run("git -C .cache/linked add --all").succeeds();
    let mut command = scratch.command("render check --staged");
    command
        .current_dir(scratch.path.join(".cache/linked/other"))
        .env("GIT_DIR", scratch.path.join(".git/worktrees/linked"));
    assert!(run(&mut command, b"").stdout.contains("../base/web.yaml:8"));
}
