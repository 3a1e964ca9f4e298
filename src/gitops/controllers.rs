//! Hands each build to the code for its controller.

use std::path::Path;

use super::member::Member;
use super::task::Role;
use super::work::Work;
use super::{argo, flux, start};

/// `start` is the directory or file that the cluster starts from.
pub fn make(mut work: Work<'_>, start: &Path) -> Member {
    let task = work.member.task.clone();
    let attempt = match (&task.declaration, task.role) {
        (None, _) | (_, Role::Start) => start::build(&mut work, start),
        (Some(kustomization), Role::Flux) => flux::build(&mut work, kustomization),
        (Some(instance), Role::FluxInstance) => flux::instance::generate(&mut work, instance),
        (Some(set), Role::ResourceSet) => flux::resource_set::build(&mut work, set),
        (Some(application), Role::Application) => argo::build(&mut work, application),
        (Some(set), Role::ApplicationSet) => argo::sets::generate(&mut work, set),
    };
    work.settle(attempt);
    flux::release::render_all(&mut work);
    work.finish()
}
