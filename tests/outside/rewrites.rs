//! `migrate`, `edit`, `localize` and `--prune` lose nothing.

use std::thread;

use crate::support::{SERVICE, Scratch};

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
