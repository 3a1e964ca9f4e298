//! What Flux and Argo CD would deploy. `cluster` starts at one directory and follows what each build holds.

mod argo;
mod cluster;
mod editing;
mod flux;
mod helm;
mod index;
mod member;
mod repositories;
mod start;

pub use cluster::{Cluster, Request};
pub use member::{Member, Role};
pub use repositories::Repositories;

/// Whether a file with this text could hold something that deploys other builds.
pub fn may_deploy(text: &str) -> bool {
    let has = |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
    (has("fluxcd.") && (has("kustomize.toolkit.fluxcd.io/v1") || has("fluxcd.controlplane.io/v1")))
        || (has("argoproj.io/v1alpha1") && has("Application"))
}
