//! `builds`, `diff` and `check` over a whole repository, beside a revision or the index.

use crate::git::{COMMIT, commit_all, repository};
use crate::support::{SERVICE, Scratch, application, column, flux, run};

pub const OPEN: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}";
pub const WRONG: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: Nodeport, ports: [{port: 80}]}}";

pub fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read(file);
    assert!(text.contains(old), "no {old} in {file}");
    scratch.write(file, text.replacen(old, new, 1));
}

fn changed(scratch: &Scratch) -> Vec<String> {
    column(&scratch.run("render builds . --rev main --format json").json(), "name")
}

pub fn fleet() -> Scratch {
    let scratch = Scratch::new();
    let variables = ", postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}";
    scratch
        .write("prod/all.yaml", flux("web", "apps/web", variables) + &flux("db", "apps/db", ""))
        .write("prod/site.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: site, namespace: flux-system}\ndata:\n  TYPE: ClusterIP\n")
        .write("apps/web/service.yaml", OPEN.replace("NodePort", "'${TYPE}'").replace("web", "web, namespace: default"))
        .write("apps/web/space.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
        .write("apps/db/service.yaml", SERVICE.replace("web", "db\n  namespace: default"));
    commit_all(&scratch);
    scratch
}

#[test]
fn one_edit_is_shown_once_and_a_failing_build_stops_no_other() {
    let scratch = repository();
    edit(&scratch, "base/web.yaml", "port: 80", "port: 81");
    scratch.write("other/kustomization.yaml", "resources: [gone.yaml]");
    let outcome = scratch.run("render diff . --rev main");
    assert!(outcome.code == Some(1) && outcome.stderr.contains("other/kustomization.yaml:1:"), "{outcome:?}");
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn a_variable_is_traced_to_the_line_that_sets_it() {
    let scratch = fleet();
    edit(&scratch, "prod/site.yaml", "ClusterIP", "LoadBalancer");
    assert_eq!(changed(&scratch), ["prod", "flux-system/web"]);
    let changes = scratch.run("render diff --rev main --format json").json();
    assert_eq!(
        (column(&changes, "file"), column(&changes, "line")),
        (vec!["prod/site.yaml".into(); 2], vec!["5".into(); 2])
    );
}

#[test]
fn a_move_is_no_removal_and_a_lost_namespace_stands_out() {
    let scratch = fleet();
    scratch.run("git mv apps/web/space.yaml apps/db").succeeds();
    let text = scratch.run("render diff . --rev main").succeeds();
    assert!(text.matches("moves from the build").count() == 1 && !text.contains("DELETED"), "{text}");
    assert_eq!(column(&scratch.run("render diff . --rev main --format json").json(), "change"), ["moved"; 2]);
    scratch.run("git rm --force apps/db/space.yaml").succeeds();
    assert!(scratch.run("render diff . --rev main").succeeds().contains("  DELETED Namespace/shop"));
}

#[test]
fn what_a_broken_parent_declares_is_not_shown_as_deleted() {
    let scratch = fleet();
    edit(&scratch, "prod/all.yaml", "path: apps/db}", "path: apps/db");
    let outcome = scratch.run("render diff --cluster prod --rev main --format json");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(1), "[]\n"), "{outcome:?}");
    scratch.run(COMMIT).succeeds();
    scratch.run("git checkout HEAD~ prod").succeeds();
    assert!(scratch.run("render diff --cluster prod --rev main").stderr.contains("that is at the revision main"));
}

#[test]
fn only_new_findings_count_and_a_renamed_build_keeps_its_old_ones() {
    let scratch = fleet();
    scratch.write("apps/db/service.yaml", WRONG).write("loose/db.yaml", WRONG).run("git add --all").succeeds();
    scratch.run(COMMIT).succeeds();
    scratch.write("apps/db/service.yaml", format!("# A title\n{WRONG}")).run("git mv loose renamed").succeeds();
    assert_eq!(scratch.run("render check . --rev main --format json").succeeds(), "[]\n");
    scratch.write("apps/db/second.yaml", WRONG.replace("name: db", "name: db, namespace: other"));
    assert_eq!(column(&scratch.run("render check . --rev main --format json").json(), "file"), ["apps/db/second.yaml"]);
}

#[test]
fn a_finding_is_new_in_another_namespace_though_its_twin_is_gone() {
    let scratch = Scratch::new();
    commit_all(scratch.write("loose/db.yaml", WRONG.replace("name: db", "name: db, namespace: staging")));
    edit(&scratch, "loose/db.yaml", "staging", "production");
    assert_eq!(column(&scratch.run("render check . --rev main --format json").json(), "rule"), ["invalid-service"]);
}

#[test]
fn the_hook_judges_the_builds_that_a_change_reaches_as_they_are_deployed() {
    let scratch = fleet();
    scratch.write("apps/db/service.yaml", WRONG).run(COMMIT).succeeds();
    edit(&scratch, "apps/web/service.yaml", "port: 80", "port: 81");
    scratch.run("git add --all").succeeds();
    assert!(scratch.run("render check --staged").stderr.contains("checked 1 affected build: 0 new errors"));
    edit(&scratch, "prod/site.yaml", "ClusterIP", "Nodeport");
    scratch.run("git add --all").succeeds();
    assert!(
        column(&scratch.run("render check --staged --format json").json(), "file")
            .contains(&"apps/web/service.yaml".into())
    );
}

#[test]
fn files_that_git_does_not_watch_count_and_those_that_it_ignores_do_not() {
    let scratch = fleet();
    scratch.write(".gitignore", "*.local.yaml\nforced.yaml").write("loose/forced.yaml", WRONG);
    scratch.run("git add --force .gitignore loose").succeeds();
    scratch.run(COMMIT).succeeds();
    scratch.write("apps/db/mine.local.yaml", "not: a manifest").write("loose/mine.local.yaml", WRONG);
    assert_eq!(column(&scratch.run("render check --format json").json(), "file"), ["loose/forced.yaml"]);
    assert_eq!(changed(&scratch), [""; 0]);
    scratch.run("git update-index --assume-unchanged apps/db/service.yaml").succeeds();
    edit(&scratch, "apps/db/service.yaml", "port: 80", "port: 81");
    scratch.write("new/web.yaml", OPEN);
    assert_eq!(changed(&scratch), ["new", "flux-system/db"]);
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch() {
    let scratch = fleet();
    for line in ["git checkout --quiet -b topic", "git commit --quiet --allow-empty --message topic"] {
        scratch.run(line).succeeds();
    }
    scratch.run(&format!("git clone --quiet --depth 1 'file://{}' clone", scratch.path.display())).succeeds();
    let said = scratch.run("render diff clone --rev origin/main...").refuses("shallow");
    let advice = said.split('`').nth(1).unwrap().replacen("git", "git -C clone", 1);
    scratch.run(&advice).succeeds();
    assert_eq!(scratch.run("render diff clone --rev origin/main...").succeeds(), "No changes.\n");
}

#[test]
fn another_revision_is_not_built_and_its_change_is_not_passed_over() {
    let scratch = Scratch::new();
    let source = |revision| {
        format!("source: {{repoURL: 'https://git.example.org/shop', path: web, targetRevision: {revision}}}")
    };
    scratch.write("root/apps.yaml", application("now", &source("main")) + &application("then", &source("v1")));
    commit_all(scratch.write("web/service.yaml", SERVICE));
    scratch.run("git remote add origin git@git.example.org:shop.git").succeeds();
    let reasons = column(&scratch.run("render builds --format json").json(), "notBuilt");
    assert_eq!(
        reasons,
        ["null", "null", "it follows another revision, v1: run `render fetch` to get https://git.example.org/shop v1"]
    );
    edit(&scratch, "root/apps.yaml", "v1}", "v2}");
    assert_eq!(changed(&scratch), ["root", "argocd/then"]);
    assert!(
        scratch.run("render diff --rev main").stderr.contains("argocd/then has changed in ways that are not shown")
    );
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_ports() {
    let scratch = fleet();
    let large = |word: &str| -> String {
        let lines: String = (0..20_000).map(|at| format!("    {word} {at}\n")).collect();
        let small: String = (0..2000)
            .map(|at| {
                format!("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{at}}}, data: {{a: {word}}}}}\n")
            })
            .collect();
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  one: |\n    same\n    same\n    same\n    {word}\n  whole: |\n{lines}{small}"
        )
    };
    scratch.write("apps/db/large.yaml", large("old")).run("git add --all").succeeds();
    scratch.run(COMMIT).succeeds();
    scratch.write("apps/db/large.yaml", large("new")).write("apps/web/service.yaml", OPEN);
    let page = scratch.run("render diff . --rev main --format markdown").succeeds();
    assert!(page.len() < 65_536 && page.starts_with("### Ports: 1 opened"), "{} bytes", page.len());
    for part in ["-   4: old\n+   4: new\n", "<details>", "more lines cut]", "**Cut to fit a comment:**"] {
        assert!(page.contains(part) && !page.contains("same"), "no {part}");
    }
}

/// Runs the action's script, which adds to `summary.md`.
#[test]
fn a_route_opens_a_service_of_another_build() {
    let scratch = fleet();
    let ingress = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: db}, spec: {defaultBackend: {service: {name: db, port: {number: 80}}}}}";
    let text = scratch.write("apps/web/ingress.yaml", ingress).run("render diff --rev main").succeeds();
    assert!(
        text.starts_with(
            "Ports: 1 opened, 0 closed\n  opened Service/db in default: 80/TCP (http://*/) by flux-system/db\n"
        ),
        "{text}"
    );
    scratch.run("render ports --cluster prod -o ports.txt").succeeds();
    run(
        scratch
            .command("render ports --cluster ../prod -o ../ports.txt --verify")
            .current_dir(scratch.path.join("apps")),
        b"",
    )
    .succeeds();
}
