//! A repository's files make a review read nothing private, and start no program.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::git::commit_all;
use crate::support::{Outcome, SERVICE, Scratch, application, flux, run};

const PRIVATE: &str = "hunter2-private";

/// A repository in `work`, with a private file beside it and one in its `.git`.
fn beside_private_files() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("private/token", PRIVATE).write("work/a/a.yaml", SERVICE);
    scratch.run("git init --quiet work").succeeds();
    scratch.write("work/.git/token", PRIVATE);
    scratch
}

fn in_work(scratch: &Scratch, line: &str) -> Outcome {
    run(scratch.command(line).current_dir(scratch.path.join("work")), b"")
}

#[test]
fn a_generator_reads_neither_git_nor_a_neighbour_but_in_build() {
    for (file, link) in [(".git/token", None), ("../private/token", None), ("link", Some("../private/token"))] {
        let scratch = beside_private_files();
        link.iter().for_each(|target| symlink(target, scratch.path.join("work/link")).unwrap());
        scratch.write("work/kustomization.yaml", format!("configMapGenerator: [{{name: a, files: [{file}]}}]"));
        let flag = "--load-restrictor LoadRestrictionsNone";
        let refusal = in_work(&scratch, &format!("render explain ConfigMap/a --base . {flag}")).refuses("outside-root");
        assert!(!refusal.contains(PRIVATE));
        assert!(in_work(&scratch, &format!("render build {flag}")).succeeds().contains(PRIVATE));
    }
}

#[test]
fn a_source_outside_the_repository_gives_only_what_git_tracks() {
    let scratch = beside_private_files();
    scratch.write("other/a.yaml", SERVICE).write("work/prod/a.yaml", flux("apps", ".", ""));
    scratch.write("work/render.yaml", "sources: {GitRepository/flux-system: ../other}");
    assert_eq!(in_work(&scratch, "render --cluster prod").code, Some(1));
    ["git init --quiet other", "git -C other add a.yaml"].iter().for_each(|line| _ = scratch.run(line).succeeds());
    scratch.write("other/untracked.yaml", SERVICE.replace("web", PRIVATE));
    let deployed = in_work(&scratch, "render --cluster prod").succeeds();
    assert!(deployed.contains("name: web") && !deployed.contains(PRIVATE), "{deployed}");
}

#[test]
fn a_link_in_a_chart_stays_in_the_repository() {
    let scratch = beside_private_files();
    scratch
        .write("work/render.yaml", "sources: {'https://git.example.org/a': .}")
        .write("work/root/a.yaml", application("a", "source: {repoURL: 'https://git.example.org/a', path: chart}"))
        .write("work/chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")
        .write("work/chart/templates/a.yaml", r#"{{ fail (.Files.Get "link") }}"#);
    symlink("../../private/token", scratch.path.join("work/chart/link")).unwrap();
    let outcome = in_work(&scratch, "render check . --enable-helm");
    assert!(outcome.code == Some(1) && !outcome.stdout.contains(PRIVATE), "{outcome:?}");
}

#[test]
fn helm_quotes_no_file_that_a_charts_schema_refers_to() {
    let scratch = beside_private_files();
    let private = scratch.path.join("private/a.json");
    scratch
        .write("private/a.json", json!({"pattern": format!("({PRIVATE}")}).to_string())
        .write("work/kustomization.yaml", "helmCharts: [{name: a, releaseName: a}]")
        .write("work/charts/a/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}")
        .write("work/charts/a/values.yaml", "a: b");
    for (schema, cause) in [
        (json!({"$ref": private}), "outside the chart"),
        (json!({"$ref": format!("file:{}", private.display())}), "outside the chart"),
        (json!({"$ref": "absent.json"}), "outside the chart"),
        (json!({"$ref": "#/no-such-part"}), "no-such-part"),
        (json!({"required": ["replicas"]}), "replicas"),
    ] {
        scratch.write("work/charts/a/values.schema.json", schema.to_string());
        let outcome = in_work(&scratch, "render check . --enable-helm");
        let said = outcome.stdout + &outcome.stderr;
        assert!(said.contains(cause) && !said.contains(PRIVATE), "{schema}: {said}");
    }
}

#[test]
fn helm_loads_a_plugin_of_the_repository_only_with_the_flags_for_programs() {
    let scratch = Scratch::new();
    let plugin = "{name: p, version: 1.0.0, command: 'true', downloaders: [{command: get.sh, protocols: [mine]}]}";
    let charts = "helmGlobals: {configHome: home}\nhelmCharts: [{name: a, repo: 'mine://127.0.0.1/a', version: 1.0.0}]";
    scratch
        .write("render.yaml", "options: {enableHelm: true}")
        .write("a/kustomization.yaml", charts)
        .write("a/home/.data/plugins/p/plugin.yaml", plugin)
        .write("a/home/.data/plugins/p/get.sh", format!("#!/bin/sh\ntouch {}/ran", scratch.path.display()));
    let script = scratch.path.join("a/home/.data/plugins/p/get.sh");
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    commit_all(&scratch);
    for (flags, runs) in [("", false), ("--enable-helm", false), ("--enable-alpha-plugins --enable-exec", true)] {
        scratch.run(&format!("render check a {flags}"));
        assert_eq!(scratch.path.join("ran").exists(), runs, "{flags}");
    }
}
