//! `migrate`, `edit`, `localize` and `--prune` lose nothing.

use std::os::unix::fs::PermissionsExt;
use std::{fs, thread};

use crate::git::commit_all;
use crate::support::{SERVICE, Scratch, application, flux, run};

const VAR: &str = "vars:\n- name: WEB\n  objref: {apiVersion: v1, kind: Service, name: web}\n";
const POD: &str = "---\napiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: a\n    args: [$(WEB)]\n";

fn with_a_var() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write(".gitignore", ".cache\nlocal")
        .write("base/a.yaml", format!("{SERVICE}{POD}"))
        .write("base/kustomization.yaml", format!("resources: [a.yaml]\n{VAR}"));
    scratch
}

#[test]
fn migrate_leaves_what_a_build_out_of_its_reach_would_get_otherwise() {
    let fork =
        application("a", "source: {repoURL: 'https://git.example.org/a', path: base, kustomize: {namePrefix: p-}}");
    let prefixed = flux("apps", "over", ", namePrefix: p-");
    for (file, text, name) in [
        ("root/a.yaml", &*fork, "argocd/a"),
        (".hidden/a.yaml", &*prefixed, "flux-system/apps"),
        ("excluded/a.yaml", &*prefixed, "excluded"),
        ("local/kustomization.yaml", "{resources: [../base], namePrefix: p-}", "local"),
    ] {
        let scratch = with_a_var();
        scratch.write("over/kustomization.yaml", "resources: [../base]");
        commit_all(scratch.write("render.yaml", "exclude: [excluded/**]").write(file, text));
        let outcome = scratch.run("render migrate");
        assert!(outcome.code == Some(1) && outcome.stderr.contains(name), "{file}: {outcome:?}");
        assert!(scratch.read("base/kustomization.yaml").contains(VAR) && scratch.read(file) == text, "{file}");
    }
}

#[test]
fn git_applies_a_dry_run_which_shows_no_secret_and_no_command() {
    let generator = "secretGenerator:\n- name: a\n  literals:\n  - a=hunter2\n";
    let secret =
        "---\napiVersion: v1\nkind: Secret\nmetadata: {name: b}\nstringData:\n  url: postgres://a:hunter2@$(WEB)/a\n";
    let utf16 = |text: String| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = format!("resources: [a.yaml]\n{VAR}");
    let kustomizations: [Vec<u8>; 8] = [
        format!("resources: [a.yaml]\n{generator}{VAR}").into(),
        format!("{plain}secretGenerator: [{{name: a, literals: [a=hunter2]}}]").into(),
        format!("{plain}# ##[error]a\ncommonAnnotations:\n  a: |\n    ::error::a\ncommonLabels: {{a: b}}\n").into(),
        format!("\u{FEFF}{VAR}resources: [a.yaml]").replace('\n', "\r\n").into(),
        utf16(plain.clone()),
        plain.trim_end().into(),
        format!("resources: [a.yaml, b.yaml]\nconfigurations: [c.yaml]\n{VAR}").into(),
        format!("{plain}{}commonLabels: {{a: b}}\n", "# A comment\n".repeat(7)).into(),
    ];
    for (at, kustomization) in kustomizations.iter().enumerate() {
        let [applied, migrated] = [(); 2].map(|()| {
            let scratch = with_a_var();
            scratch.write("base/kustomization.yaml", kustomization).write("base/b.yaml", secret);
            scratch.write("base/c.yaml", "varReference: [{kind: Secret, path: stringData/url}]\n");
            commit_all(scratch.write("o p##[a]/kustomization.yaml", "bases: [../base]\n"));
            scratch
        });
        let diff = applied.run("render migrate --dry-run").succeeds();
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!diff.contains("hunter2") && !diff.lines().any(is_command), "{at}:\n{diff}");
        applied.pipe(&diff, "git apply").succeeds();
        migrated.run("render migrate").succeeds();
        let [by_git, by_us] = [applied, migrated].map(|scratch| {
            scratch.run("git add --all").succeeds();
            scratch.run("git write-tree").succeeds()
        });
        assert_eq!(by_git, by_us, "{at}:\n{diff}");
    }
}

#[test]
fn edits_at_once_are_all_kept() {
    let scratch = &with_a_var();
    scratch.write("kustomization.yaml", "resources: [base]");
    thread::scope(|scope| {
        (0..8).for_each(|at| {
            _ = scope.spawn(move || scratch.run(&format!("render edit set image i{at}=a:{at}")).succeeds())
        });
    });
    assert_eq!(scratch.read("kustomization.yaml").matches("newTag").count(), 8);
}

#[test]
fn localize_keeps_a_directory_closed() {
    let scratch = with_a_var();
    fs::set_permissions(scratch.path.join("base"), PermissionsExt::from_mode(0o700)).unwrap();
    scratch.run("render localize base copy --scope .").succeeds();
    assert_eq!(fs::metadata(scratch.path.join("copy/base")).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_site_prunes_outside_its_repository_only_what_git_tracks() {
    let scratch = Scratch::new();
    scratch.write("work/a.yaml", SERVICE).write("work/render.yaml", "sites: {a: {bases: [a.yaml], output: ../out/}}");
    scratch.write("out/tracked.yaml", SERVICE).write("out/untracked.yaml", SERVICE);
    for line in ["git init --quiet work", "git init --quiet out", "git -C out add tracked.yaml"] {
        scratch.run(line).succeeds();
    }
    run(scratch.command("render --all --prune").current_dir(scratch.path.join("work")), b"").succeeds();
    assert_eq!(
        ["tracked", "untracked"].map(|name| scratch.path.join(format!("out/{name}.yaml")).exists()),
        [false, true]
    );
}
