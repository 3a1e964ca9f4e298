//! No error may rest on a value that we do not know: a Flux variable, what SOPS has encrypted, or what a patch may set.

use super::Gap;
use super::refusal::{Basis, Problem, Refusal};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Step};

/// Gives the gap that this leaves, if any.
pub fn drop_what_may_be_patched(resource: &Resource, refusals: &mut Vec<Refusal>) -> Option<Gap> {
    let (fields, count) = (resource.deployed.patched_fields.as_ref()?, refusals.len());
    refusals.retain(|one| !(matches!(one.problem, Problem::Missing) && fields.has(&resource.id().kind, &one.path)));
    (refusals.len() < count).then_some(Gap::MayBePatched)
}

/// Those of `refusals` that hold whatever the unknown values turn out to be.
pub fn certain(resource: &Resource, mut refusals: Vec<Refusal>) -> Vec<Refusal> {
    let mut unknown = vec![];
    resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, _| {
        if !refusals.is_empty() && resource.is_unknown_at(path) {
            unknown.push(path.clone());
        }
    });
    refusals.retain(|refusal| {
        // Decrypting removes this key.
        let is_about_sops = resource.is_encrypted() && refusal.path.first() == Some(&Step::key("sops"));
        let is_known = |path: &FieldPath| !resource.is_unknown_at(path);
        let has_known_values = is_known(&refusal.path) && refusal.because.as_ref().is_none_or(is_known);
        !is_about_sops
            && match refusal.basis {
                Basis::Key => !resource.is_unknown_text(&refusal.path.to_string()),
                Basis::Value => has_known_values,
                Basis::Resource => has_known_values && !unknown.iter().any(|path| may_bear_on(path, &refusal.path)),
            }
    });
    refusals
}

/// Whether a rule about the field at `judged` could have read the one at `unknown`.
fn may_bear_on(unknown: &[Step], judged: &[Step]) -> bool {
    let last_key = |path: &[Step]| path.iter().rfind(|step| matches!(step, Step::Key(_))).cloned();
    let holder = &unknown[..unknown.iter().rposition(|step| matches!(step, Step::Key(_))).unwrap_or(0)];
    let has = |path: &[Step], key| path.contains(&Step::key(key));
    let is_free_text = ["annotations", "env", "args", "command", "image"].into_iter().any(|key| has(unknown, key));
    // A type decides about its neighbours, names must agree with names, and a selector with labels.
    let is_related = judged.starts_with(holder)
        || last_key(unknown) == last_key(judged)
        || (has(unknown, "labels") && has(judged, "selector"));
    is_related && !is_free_text
}
