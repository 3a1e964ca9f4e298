//! The order in which kinds are printed.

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
