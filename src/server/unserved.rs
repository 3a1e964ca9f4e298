//! An `apiVersion` and `kind` that the server does not have: misspelt, removed or too new.

use super::field::Field;
use crate::base::suggest;
use crate::k8s::Id;
use crate::k8s::api::{self, Kind, Releases};

/// Refuses the resource if its type must be a slip. False if it may be one that we do not know.
pub fn refuse(resource: Field<'_>, id: &Id) -> bool {
    let (version, releases) = (resource.get("apiVersion"), resource.releases());
    let is_served = |kind: &&Kind| kind.releases.overlap(releases);
    if version.is_empty() {
        version.required();
    } else if !api::is_built_in_group(&id.group) {
        return false;
    } else if let Some(best) = best_version(id, releases) {
        let problem = match Kind::of(id) {
            Some(known) => {
                format!("{} has this kind in Kubernetes {}, and not in {releases}", version.shown(), known.releases)
            }
            None if id.version.contains("beta") && !is_later_than_all(id) => {
                format!("{} has been removed", version.shown())
            }
            None => format!("cannot be {}", version.shown()),
        };
        version.refuse(problem, format!("use {}", best.api_version));
    } else if let Some(known) = api::kinds_named(&id.kind).first() {
        let problem = format!("is not served by Kubernetes {releases}");
        resource.get("kind").refuse(problem, format!("{} has it in Kubernetes {}", known.api_version, known.releases));
    } else if id.kind == "PodSecurityPolicy" {
        let fix = "use Pod Security Admission, through the namespace label pod-security.kubernetes.io/enforce";
        resource.get("kind").refuse("was removed in Kubernetes 1.25", fix);
    } else {
        let in_group =
            api::kinds().iter().filter(is_served).filter(|kind| kind.group() == id.group).map(|kind| kind.name);
        let is_close = |meant: &&str| {
            strsim::osa_distance(&meant.to_lowercase(), &id.kind.to_lowercase()) <= meant.len().div_ceil(5)
        };
        let Some(meant) = suggest::nearest(&id.kind, in_group, 1).pop().filter(is_close) else { return false };
        resource.get("kind").refuse_value(format!("did you mean \"{meant}\"?"));
    }
    true
}

/// The one to use in the place of `id`'s, among those that one of `releases` serves.
pub fn best_version(id: &Id, releases: Releases) -> Option<&'static Kind> {
    let served = api::kinds_named(&id.kind).iter().filter(|kind| kind.releases.overlap(releases));
    served.max_by_key(|kind| preference(kind, id))
}

/// Stable before beta before alpha, then the group that was asked for, then the newest.
fn preference(kind: &Kind, asked: &Id) -> (bool, bool, bool, &'static str) {
    let version = kind.version();
    (!version.contains("alpha"), !version.contains("beta"), kind.group() == asked.group, version)
}

/// Such a version was never there, so it is a slip and no leftover.
fn is_later_than_all(id: &Id) -> bool {
    api::kinds_named(&id.kind).iter().all(|kind| kind.version().get(..2) < id.version.get(..2))
}
