//! Finds the names of other resources in a kind whose schema we do not know, by the API's conventions.

use crate::yaml::{FieldPath, Node, Step};

/// A field that seems to name another resource, and what it names.
pub struct NamedThing<'a> {
    pub path: FieldPath,
    pub kind: &'a str,
    /// `None` if the reference does not say.
    pub group: Option<&'a str>,
    pub name: &'a str,
    /// Empty for the holder's own.
    pub namespace: &'a str,
}

/// The kind of a map with a `name` and no `kind`, by the key that it or its list stands under.
fn kind_under(key: &str) -> Option<&'static str> {
    match key {
        "backendRef" | "backendRefs" => Some("Service"),
        "parentRefs" => Some("Gateway"),
        "certificateRefs" | "imagePullSecrets" | "secretKeyRef" | "secretRef" => Some("Secret"),
        "configMap" | "configMapKeyRef" | "configMapRef" => Some("ConfigMap"),
        "scaleTargetRef" => Some("Deployment"),
        _ => None,
    }
}

/// The kind that a string names, by its key.
fn kind_of_key(key: &str) -> Option<&'static str> {
    match key {
        "secretName" | "credentialName" => Some("Secret"),
        "configMapName" => Some("ConfigMap"),
        "serviceAccountName" => Some("ServiceAccount"),
        "claimName" => Some("PersistentVolumeClaim"),
        _ => None,
    }
}

pub fn in_spec(body: &Node) -> Vec<NamedThing<'_>> {
    let mut found = vec![];
    if let Some(spec) = body.get("spec") {
        descend(spec, "spec", &mut FieldPath::of(&["spec"]), &mut found);
    }
    found
}

fn descend<'a>(node: &'a Node, key: &str, path: &mut FieldPath, found: &mut Vec<NamedThing<'a>>) {
    let text = node.text();
    if let Some(kind) = kind_of_key(key)
        && !text.is_empty()
    {
        found.push(NamedThing { path: path.clone(), kind, group: None, name: text, namespace: "" });
    } else if key == "gateways" && !text.is_empty() {
        let (namespace, name) = text.split_once('/').unwrap_or(("", text));
        found.push(NamedThing { path: path.clone(), kind: "Gateway", group: None, name, namespace });
    } else if let Some(host) = node.get("host")
        && key == "destination"
    {
        let mut labels = host.text().split('.');
        let (name, namespace) = (labels.next().unwrap_or_default(), labels.next().unwrap_or_default());
        if labels.next().is_none_or(|label| label == "svc") {
            found.push(NamedThing { path: path.key("host"), kind: "Service", group: None, name, namespace });
        }
    } else if let Some(name) = node.get("name").and_then(Node::as_scalar)
        && let Some(kind) = node.get("kind").and_then(Node::as_scalar).or(kind_under(key))
    {
        let of_version = node.get("apiVersion").map(|version| version.text().split_once('/').unwrap_or_default().0);
        let group = of_version.or_else(|| node.get("group").or(node.get("apiGroup")).map(Node::text));
        found.push(NamedThing { path: path.key("name"), kind, group, name, namespace: node.text_at(&["namespace"]) });
    }
    for (step, child) in node.steps() {
        path.push(step.clone());
        descend(child, if let Step::Key(own) = &step { own } else { key }, path, found);
        path.pop();
    }
}
