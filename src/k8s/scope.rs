//! Which kinds have no namespace, and the order in which kinds are printed.

/// Kinds printed before all others, so that what is needed exists before what needs it.
pub const DEFAULT_FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub const DEFAULT_LAST: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// Negative for a kind in `first`, positive for one in `last`.
pub fn kind_rank<K: AsRef<str>>(kind: &str, first: &[K], last: &[K]) -> isize {
    let place = |kinds: &[K]| kinds.iter().rposition(|known| known.as_ref() == kind).map(|at| at as isize);
    place(last).map(|at| at + 1).or_else(|| Some(place(first)? - first.len() as isize)).unwrap_or(0)
}

/// kustomize knows the scopes of Kubernetes 1.21, and gives every later kind a namespace. The API
/// server ignores a namespace on a cluster-scoped object, so we keep those bytes.
pub fn is_cluster_scoped(group: &str, version: &str, kind: &str) -> bool {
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
