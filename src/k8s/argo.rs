//! Names that Argo CD has fixed.

use super::Id;

/// The cluster that Argo CD runs in, unless a Secret gives it another name.
pub const LOCAL_NAME: &str = "in-cluster";
pub const LOCAL_SERVER: &str = "https://kubernetes.default.svc";
/// The label that makes a Secret the record of a cluster or of a repository.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";
/// Where it is installed, unless its resources say otherwise.
pub const USUAL_NAMESPACE: &str = "argocd";
/// An Application with this, or with this and a `/` and more, takes its resources along when it is deleted.
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// The namespace of one of Argo CD's own resources.
pub fn namespace_of(id: &Id) -> &str {
    if id.namespace.is_empty() { USUAL_NAMESPACE } else { &id.namespace }
}
