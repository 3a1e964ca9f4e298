//! Whether the resources of a kind live in namespaces, as the API server sees it.

use super::{Id, ProjectKind, api};
use crate::yaml::Node;

/// Where the names of a kind are unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Namespaced,
    /// The server drops the namespace that such a resource names.
    Cluster,
}

/// The built-in groups whose kinds have no namespace, but for [`NAMESPACED_KINDS`].
const CLUSTER_GROUPS: [&str; 11] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "certificates.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "node.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];

const NAMESPACED_KINDS: [&str; 3] = ["CSIStorageCapacity", "LocalSubjectAccessReview", "PodCertificateRequest"];

/// The kinds of the other built-in groups that have no namespace.
const CLUSTER_KINDS: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "ComponentStatus",
    "DeviceClass",
    "DeviceTaintRule",
    "IPAddress",
    "IngressClass",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "ResourceClass",
    "ResourcePoolStatusRequest",
    "ResourceSlice",
    "ServiceCIDR",
];

impl Scope {
    /// `definition` gives the kind's CRD, and is asked only about a custom kind. It goes before the projects' tables.
    pub fn of<'a>(id: &Id, definition: impl FnOnce() -> Option<&'a Node>) -> Option<Self> {
        Self::of_built_in(&id.group, &id.kind)
            .or_else(|| Some(Self::named(definition()?.text_at(&["spec", "scope"]))))
            .or_else(|| Some(ProjectKind::named(&id.kind).find(|kind| kind.group == id.group)?.scope))
    }

    /// `None` for a custom kind. Every version of a kind has the same scope.
    pub fn of_built_in(group: &str, kind: &str) -> Option<Self> {
        if !api::kinds_named(kind).iter().any(|known| known.group() == group) {
            // It was removed before the first release in the tables.
            return (kind == "PodSecurityPolicy" && api::is_built_in_group(group)).then_some(Self::Cluster);
        }
        let has_no_namespace =
            CLUSTER_KINDS.contains(&kind) || (CLUSTER_GROUPS.contains(&group) && !NAMESPACED_KINDS.contains(&kind));
        Some(if has_no_namespace { Self::Cluster } else { Self::Namespaced })
    }

    /// As a CRD writes it.
    pub(super) fn named(name: &str) -> Self {
        if name == "Cluster" { Self::Cluster } else { Self::Namespaced }
    }

    /// For a caller that must decide all the same. It is no ground for a finding: some `Cluster…` kinds do have a namespace.
    pub fn guess(kind: &str) -> Self {
        if kind.starts_with("Cluster") && kind != "Cluster" { Self::Cluster } else { Self::Namespaced }
    }
}
