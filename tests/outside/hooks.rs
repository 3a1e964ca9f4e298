//! The hooks, under the real pre-commit. `.ci/installs` tries those that install the binary themselves.

use std::path::Path;

use crate::git::{COMMIT, commit_all, repository};
use crate::support::{BINARY, Outcome, SERVICE, Scratch, project, run};

/// A repository that uses both hooks, and the one that defines them.
fn with_hooks(scratch: Scratch) -> (Scratch, Scratch) {
    let hooks = Scratch::new();
    commit_all(hooks.write(".pre-commit-hooks.yaml", std::fs::read(project(".pre-commit-hooks.yaml")).unwrap()));
    let (revision, used) =
        (hooks.run("git rev-parse HEAD").succeeds(), "[{id: render-check-system}, {id: render-verify-system}]");
    let config = format!("repos:\n- repo: {}\n  rev: '{}'\n  hooks: {used}", hooks.path.display(), revision.trim());
    commit_all(scratch.write(".pre-commit-config.yaml", config));
    scratch.run("pre-commit install").succeeds();
    (scratch, hooks)
}

fn with_render(scratch: &Scratch, line: &str) -> Outcome {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    run(scratch.command(line).env("PATH", &path), b"")
}

#[test]
fn a_base_that_breaks_an_overlay_is_blocked_and_the_fix_passes() {
    let (scratch, _hooks) = with_hooks(repository());
    scratch.write("base/web.yaml", SERVICE.replace("web", "www"));
    with_render(&scratch, COMMIT).refuses("prod/patch.yaml:1:1: error[no-target]");
    scratch.write("prod/patch.yaml", scratch.read("prod/patch.yaml").replace("web", "www"));
    with_render(&scratch, COMMIT).refuses("out.yaml is stale");
    scratch.run("render --all").succeeds();
    with_render(&scratch, COMMIT).succeeds();
    scratch.run("git rm --quiet base/a.env").succeeds();
    with_render(&scratch, COMMIT).refuses("\"a.env\" does not exist");
}

#[test]
fn in_ci_everything_is_checked_or_else_the_range() {
    let (scratch, _hooks) = with_hooks(repository());
    for (file, contents) in [("other/kustomization.yaml", "resources: [gone.yaml]"), ("README.md", "text")] {
        scratch.write(file, contents).run("git add --all").succeeds();
        scratch.run(&format!("{COMMIT} --no-verify")).succeeds();
    }
    let finds_it = |flags| with_render(&scratch, &format!("pre-commit run {flags}")).stdout.contains("gone.yaml");
    assert!(finds_it("--all-files") && finds_it("--from-ref HEAD~2 --to-ref HEAD"));
    with_render(&scratch, "pre-commit run --from-ref HEAD~1 --to-ref HEAD").succeeds();
}

#[test]
fn verify_compares_what_is_being_committed() {
    let (scratch, _hooks) = with_hooks(repository());
    scratch.write("render.yaml", "sites:\n  here: {bases: [base], output: rendered/}").run("render --all").succeeds();
    with_render(&scratch, COMMIT).refuses("rendered");
    scratch.run("git add rendered").succeeds();
    scratch.write("rendered/untracked.yaml", SERVICE);
    with_render(&scratch, COMMIT).succeeds();
    scratch.run("git rm --quiet render.yaml").succeeds();
    with_render(&scratch, COMMIT).succeeds();
}
