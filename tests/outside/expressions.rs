//! The expressions that our CEL holds to be true, as the rules of a CRD in a real server.

use serde_json::json;

use crate::cluster::Cluster;

#[test]
fn the_server_holds_them_true_too() {
    let cluster = Cluster::take();
    let lines = include_str!("../../src/cel/true_expressions.txt").lines();
    let mut rules: Vec<_> = lines.map(|rule| json!({"rule": rule})).collect();
    rules.push(json!({"rule": "self.metadata.name != 'wrong'"}));
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-validations": rules}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "truths.cel.example"},
        "spec": {
            "group": "cel.example", "scope": "Cluster", "names": {"kind": "Truth", "plural": "truths"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    cluster.apply(&definition.to_string()).succeeds();
    cluster.kubectl("wait --for=condition=Established crd/truths.cel.example").succeeds();
    let create =
        |name: &str| cluster.apply(&format!("{{apiVersion: cel.example/v1, kind: Truth, metadata: {{name: {name}}}}}"));
    create("right").succeeds();
    create("wrong").refuses("failed rule: self.metadata.name");
}
