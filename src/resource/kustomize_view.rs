//! Identity as kustomize sees it. Only the steps of a build may use this; all else asks `k8s::Scope`.
//!
//! kustomize knows the scopes of Kubernetes 1.21, and gives every later kind a namespace. The API server
//! ignores a namespace on an object that has none, so a build keeps those bytes.

use crate::k8s::Id;
use crate::yaml::Text;

/// The effective namespace of a cluster-scoped resource. Patch targets can match this text.
pub const NO_NAMESPACE: &str = "_non_namespaceable_";

/// A kind, name and effective namespace that a resource had before a step changed one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EarlierId {
    pub kind: Text,
    pub name: Text,
    pub namespace: Text,
}

/// What kustomize makes of an [`Id`].
pub trait KustomizeView {
    fn is_cluster_scoped(&self) -> bool;

    /// The one that is written, or `default`, or [`NO_NAMESPACE`].
    fn effective_namespace(&self) -> &str;

    /// Whether both name one object, though only one may spell out the default namespace.
    fn same_object(&self, other: &Self) -> bool;

    fn as_earlier(&self) -> EarlierId;
}

impl KustomizeView for Id {
    fn is_cluster_scoped(&self) -> bool {
        was_cluster_scoped_in_1_21(&self.group, &self.version, &self.kind)
    }

    fn effective_namespace(&self) -> &str {
        match self.namespace.as_str() {
            _ if self.is_cluster_scoped() => NO_NAMESPACE,
            "" => "default",
            namespace => namespace,
        }
    }

    fn same_object(&self, other: &Self) -> bool {
        (&self.name, &self.kind, &self.group, &self.version) == (&other.name, &other.kind, &other.group, &other.version)
            && self.effective_namespace() == other.effective_namespace()
    }

    fn as_earlier(&self) -> EarlierId {
        EarlierId { kind: self.kind.clone(), name: self.name.clone(), namespace: self.effective_namespace().into() }
    }
}

fn was_cluster_scoped_in_1_21(group: &str, version: &str, kind: &str) -> bool {
    let (home, versions): (&str, &[&str]) = match kind {
        "ComponentStatus" | "Namespace" | "Node" | "PersistentVolume" => ("", &["v1"]),
        "FlowSchema" | "PriorityLevelConfiguration" => ("flowcontrol.apiserver.k8s.io", &["v1beta1"]),
        "PodSecurityPolicy" => ("policy", &["v1beta1"]),
        _ => {
            let home = match kind {
                "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => "admissionregistration.k8s.io",
                "CustomResourceDefinition" => "apiextensions.k8s.io",
                "APIService" => "apiregistration.k8s.io",
                "CertificateSigningRequest" => "certificates.k8s.io",
                "IngressClass" => "networking.k8s.io",
                "RuntimeClass" => "node.k8s.io",
                "ClusterRole" | "ClusterRoleBinding" => "rbac.authorization.k8s.io",
                "PriorityClass" => "scheduling.k8s.io",
                "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment" => "storage.k8s.io",
                _ => return false,
            };
            (home, &["v1", "v1beta1"])
        }
    };
    group == home && versions.contains(&version)
}
