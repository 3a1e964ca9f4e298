//! A review in CI: the action's scripts, and a checkout whose `HEAD` is detached.

use std::path::Path;

use crate::git::commit_all;
use crate::revisions::{OPEN, WRONG, edit, fleet};
use crate::support::{BINARY, Outcome, SERVICE, Scratch, application, column, project, run};

pub fn review_pull_request(scratch: &Scratch, paths: &str, revision: &str) -> Outcome {
    let mut script = scratch.command(&format!("'{}'", project("scripts/review-pull-request").display()));
    let binaries = Path::new(BINARY).parent().unwrap().display();
    script.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
    run(script.env("GITHUB_STEP_SUMMARY", "summary.md").env("REVIEW_PATHS", paths).env("REVIEW_REV", revision), b"")
}

#[test]
fn the_actions_script_writes_the_summary_and_takes_its_inputs_as_data() {
    let scratch = fleet();
    scratch.write("apps/web/service.yaml", OPEN).write("apps/db/service.yaml", WRONG);
    let outcome = review_pull_request(&scratch, "prod\n", "main...");
    assert!(outcome.code == Some(1) && outcome.stdout.starts_with("::error file=apps/db/service.yaml"), "{outcome:?}");
    assert!(scratch.read("summary.md").starts_with("### Ports: 1 opened"));
    let finding = "3 new errors, 0 new warnings\n\n- **error** `invalid-service`\n  `apps/db/service.yaml:1: ";
    assert!(scratch.read("summary.md").contains(finding), "{}", scratch.read("summary.md"));
    assert_eq!(review_pull_request(&scratch, "$(touch made)\n--output=made", "`touch made`").code, Some(1));
    assert!(!scratch.path.join("made").exists());
}

#[test]
fn the_action_builds_render_with_the_rust_that_it_needs() {
    let scratch = Scratch::new();
    scratch.write("tools/rustup", "#!/bin/sh\necho \"$PWD: $*\" >> \"$RUNNER_TEMP/calls\"\n");
    scratch.run("chmod +x tools/rustup").succeeds();
    let mut script = scratch.command(&format!("'{}'", project("scripts/install-for-action").display()));
    script.env("PATH", format!("{}/tools:/usr/bin:/bin", scratch.path.display()));
    run(script.env("RUNNER_TEMP", &scratch.path).env("GITHUB_PATH", scratch.path.join("path")), b"").succeeds();

    let (calls, version) = (scratch.read("calls"), env!("CARGO_PKG_RUST_VERSION"));
    let [install, build] = calls.lines().collect::<Vec<_>>()[..] else { panic!("{calls}") };
    assert!(install.contains(&format!(": toolchain install {version} ")), "{calls}");
    assert!(build.starts_with(&format!("{}: run {version} cargo install", env!("CARGO_MANIFEST_DIR"))), "{calls}");
    assert!(scratch.read("path").ends_with("/render/bin\n"));
}

#[test]
fn the_branch_that_a_controller_follows_comes_from_the_revision_or_from_ci() {
    let scratch = Scratch::new();
    let source = "source: {repoURL: 'https://git.example.org/shop', targetRevision: live, path: web}";
    commit_all(scratch.write("root/web.yaml", application("web", source)).write("web/service.yaml", SERVICE));
    for line in [
        "git remote add origin https://git.example.org/shop",
        "git update-ref refs/remotes/origin/live HEAD",
        "git tag live",
        "git checkout --quiet --detach",
    ] {
        scratch.run(line).succeeds();
    }
    edit(&scratch, "web/service.yaml", "80", "81");
    let changed = |line: &mut std::process::Command| column(&run(line, b"").json(), "name");
    let builds = |revision| scratch.command(&format!("render builds . --format json --rev {revision}"));
    for revision in ["origin/live...", "origin/live~0"] {
        assert_eq!(changed(&mut builds(revision)), ["argocd/web"]);
    }
    for variable in ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"] {
        assert_eq!(changed(builds("HEAD").env(variable, "live")), ["argocd/web"]);
    }
    assert_eq!(changed(&mut builds("tags/live")), ["web"]);
}
