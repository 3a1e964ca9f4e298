//! What makes two documents the same object.

use crate::yaml::{Node, Text};
use std::fmt;

/// The effective namespace of a cluster-scoped resource. Patch targets can match this text.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub name: Text,
    /// As written; empty if there is none.
    pub namespace: Text,
    pub cluster_scoped: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierId {
    pub kind: Text,
    pub name: Text,
    /// The effective one.
    pub namespace: Text,
}

impl Id {
    pub fn new(api_version: &str, kind: &str, name: &str, namespace: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
            cluster_scoped: super::is_cluster_scoped(group, version, kind),
            group: group.into(),
            version: version.into(),
            kind: kind.into(),
            name: name.into(),
            namespace: namespace.into(),
        }
    }

    pub fn of(body: &Node) -> Self {
        let metadata = |key| body.text_at(&["metadata", key]);
        Self::new(
            body.text_at(&["apiVersion"]),
            body.text_at(&["kind"]),
            metadata(Self::name_key(body)),
            metadata("namespace"),
        )
    }

    /// The key in `metadata` that tells a resource from others. The API server completes a `generateName`.
    pub fn name_key(body: &Node) -> &'static str {
        let has = |key| !body.text_at(&["metadata", key]).is_empty();
        if !has("name") && has("generateName") { "generateName" } else { "name" }
    }

    pub fn api_version(&self) -> Text {
        if self.group.is_empty() { self.version.clone() } else { self.group.clone() + "/" + &self.version }
    }

    pub fn effective_namespace(&self) -> &str {
        match self.namespace.as_str() {
            _ if self.cluster_scoped => NO_NAMESPACE,
            "" => "default",
            namespace => namespace,
        }
    }

    /// Whether both name one object, though only one may spell out the default namespace.
    pub fn same_object(&self, other: &Self) -> bool {
        (&self.name, &self.kind, &self.group, &self.version) == (&other.name, &other.kind, &other.group, &other.version)
            && self.effective_namespace() == other.effective_namespace()
    }

    /// Whether this is the built-in kind of that name in the core group, and not a custom one.
    pub fn is_core(&self, kind: &str) -> bool {
        self.kind == kind && self.group.is_empty()
    }

    /// `Kind/name`, with the namespace if there is one.
    pub fn in_full(&self) -> String {
        if self.namespace.is_empty() { self.to_string() } else { format!("{self} in namespace {}", self.namespace) }
    }

    pub fn as_earlier(&self) -> EarlierId {
        EarlierId { kind: self.kind.clone(), name: self.name.clone(), namespace: self.effective_namespace().into() }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}
