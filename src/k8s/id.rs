//! What makes two documents the same object.

use super::Scope;
use crate::base::diagnostic::ResourceName;
use crate::yaml::{Node, Text};
use std::fmt;

/// The type, name and namespace of a resource, as they are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    pub name: Text,
    /// As written; empty if there is none.
    pub namespace: Text,
}

/// What makes two resources one object to the API server. The version is no part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKey {
    pub group: Text,
    pub kind: Text,
    /// Empty for a kind that has none.
    pub namespace: Text,
    pub name: Text,
}

impl Id {
    pub fn new(api_version: &str, kind: &str, name: &str, namespace: &str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self {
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

    /// The namespace that the server stores it in, which is empty for a kind that has none by our tables.
    pub fn stored_namespace(&self) -> &str {
        self.namespace_under(Scope::of(self, || None))
    }

    /// Its key by our tables, for where the cluster's own definitions are not at hand.
    pub fn stored_key(&self) -> ObjectKey {
        self.key(Scope::of(self, || None))
    }

    /// A kind whose `scope` is not known is taken to have a namespace.
    pub fn key(&self, scope: Option<Scope>) -> ObjectKey {
        let (group, kind, name) = (self.group.clone(), self.kind.clone(), self.name.clone());
        ObjectKey { group, kind, namespace: self.namespace_under(scope).into(), name }
    }

    fn namespace_under(&self, scope: Option<Scope>) -> &str {
        match (scope, self.namespace.as_str()) {
            (Some(Scope::Cluster), _) => "",
            (_, "") => "default",
            (_, written) => written,
        }
    }

    /// Whether this is the built-in kind of that name in the core group, and not a custom one.
    pub fn is_core(&self, kind: &str) -> bool {
        self.kind == kind && self.group.is_empty()
    }

    /// `Kind/name`, with the namespace if there is one.
    pub fn in_full(&self) -> String {
        if self.namespace.is_empty() { self.to_string() } else { format!("{self} in namespace {}", self.namespace) }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

impl From<&Id> for ResourceName {
    fn from(id: &Id) -> Self {
        let [group, kind, namespace, name] = [&id.group, &id.kind, id.stored_namespace(), &id.name].map(str::to_owned);
        Self { group, kind, namespace, name }
    }
}
