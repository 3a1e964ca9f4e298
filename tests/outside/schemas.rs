//! Catalogues under review, the script that writes the projects' tables, and a `resourceVersion` on a real server.

use std::os::unix::fs::symlink;

use crate::cluster::Cluster;
use crate::git::commit_all;
use crate::support::{Scratch, project, run};

const CART: &str = "{apiVersion: example.org/v1, kind: Cart, metadata: {name: a}, spec: {items: 1}}";

fn cart_schema(type_of_items: &str) -> String {
    let spec = serde_json::json!({"properties": {"items": {"type": type_of_items}}});
    serde_json::json!({"properties": {"apiVersion": {}, "kind": {}, "spec": spec}}).to_string()
}

#[test]
fn an_edit_to_a_catalogue_is_judged_with_the_resources_that_did_not_change() {
    let scratch = Scratch::new();
    scratch.write("render.yaml", "schemas: [catalogue]").write("apps/cart.yaml", CART);
    commit_all(scratch.write("catalogue/example.org/cart_v1.json", cart_schema("integer")));
    scratch.write("catalogue/example.org/cart_v1.json", cart_schema("string")).run("git add --all").succeeds();
    for line in ["render check . --rev HEAD", "render check --staged"] {
        let outcome = scratch.run(line);
        assert!(outcome.stdout.contains("spec.items must be a string"), "{line}: {outcome:?}");
        assert!(outcome.code == Some(1) && !outcome.stdout.contains("not-checked"), "{line}: {outcome:?}");
    }
}

#[test]
fn only_a_flag_opens_a_catalogue_outside_the_repository() {
    let scratch = Scratch::new();
    scratch.write("private/example.org/cart_v1.json", cart_schema("string")).write("work/apps/cart.yaml", CART);
    scratch.write("work/inside/README", "").run("git init --quiet work").succeeds();
    symlink("../../private/example.org", scratch.path.join("work/inside/example.org")).unwrap();
    let check = |flags: &str| {
        run(scratch.command(&format!("render check apps {flags}")).current_dir(scratch.path.join("work")), b"").stdout
    };
    assert!(check("--schemas ../private").contains("must be a string"));
    for location in ["../private", "inside", "inside/{{.ResourceKind}}/../../../private/{{.Group}}/cart_v1.json"] {
        scratch.write("work/inside/cart/README", "").write("work/render.yaml", format!("schemas: ['{location}']"));
        let said = check("");
        assert!(said.contains("outside") && !said.contains("must be a string"), "{location}: {said}");
    }
}

fn definition(kind: &str, versions: &[&str], field: &str) -> String {
    let spec = serde_json::json!({
        "type": "object",
        "description": "Prose",
        "x-kubernetes-validations": [{"rule": "true"}],
        "properties": {field: {"type": "integer", "x-kubernetes-validations": [{"rule": "0 < self && self <= 9"}]}},
    });
    let schema = serde_json::json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions: Vec<_> = versions.iter().map(|name| serde_json::json!({"name": name, "schema": schema})).collect();
    let spec =
        serde_json::json!({"group": "example.org", "scope": "Cluster", "names": {"kind": kind}, "versions": versions});
    format!("---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {spec}\n")
}

#[test]
fn the_script_shares_shapes_keeps_older_versions_and_drops_prose() {
    let scratch = Scratch::new();
    let generate = |release: &str, crds: String, flags: &str| {
        let script = project("scripts/generate_project_schemas.py");
        let line = format!("python3 {} shop/carts {release} crds --tables . {flags}", script.display());
        scratch.write("crds/all.yaml", crds).run(&line).succeeds();
    };
    generate("v2", definition("Cart", &["v1beta1", "v1"], "items") + &definition("Bag", &["v1"], "items"), "");
    assert_eq!(scratch.read("shapes.txt").lines().count(), 3);
    generate("v3", definition("Cart", &["v1"], "lines"), "");
    generate("v1", definition("Cart", &["v1alpha1", "v1beta1"], "items"), "--older");

    let without_shape = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        [words[0], words[2], words[3], words[7]].join(" ")
    };
    let kinds: Vec<_> = scratch.read("kinds.txt").lines().map(without_shape).collect();
    assert_eq!(
        kinds,
        ["Bag v1 Cluster v2", "Cart v1 Cluster v3", "Cart v1alpha1 Cluster v1", "Cart v1beta1 Cluster v2"]
    );
    let shapes = scratch.read("shapes.txt");
    assert!(
        shapes.contains(r#""maximum":9,"minimum":1"#) && !shapes.contains("Prose") && !shapes.contains("rule"),
        "{shapes}"
    );
}

#[test]
fn the_server_refuses_a_resource_version_that_is_left_in() {
    let cluster = Cluster::take();
    let exported = "{apiVersion: v1, kind: ConfigMap, metadata: {name: exported, resourceVersion: '1'}}";
    // kubectl drops it when it creates the resource, so this way fails only from the second time on.
    cluster.apply(exported).succeeds();
    for line in ["kubectl apply -f -", "kubectl apply --server-side -f -"] {
        cluster.scratch.pipe(exported, line).refuses("the object has been modified");
    }
    cluster.kubectl("delete configmap exported").succeeds();
    assert_eq!(cluster.scratch.write("exported.yaml", exported).run("render check exported.yaml").code, Some(1));
}
