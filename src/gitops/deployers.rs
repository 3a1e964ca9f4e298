//! Tells from a file's text alone whether it may matter to a controller.

use crate::yaml::escapes::may_spell;

/// A file that spells none of these deploys nothing.
pub const DEPLOYER_WORDS: [&str; 2] = [FLUX, ARGO];
const FLUX: &str = "fluxcd.";
const ARGO: &str = "argoproj.io/v1alpha1";

/// Whether a file with this text could hold something that deploys other builds.
pub fn may_deploy(text: &str) -> bool {
    may_deploy_by_flux(text) || may_spell(text, &[ARGO, "Application"])
}

pub fn may_deploy_by_flux(text: &str) -> bool {
    let has = |word| may_spell(text, &[word]);
    has(FLUX) && (has("kustomize.toolkit.fluxcd.io/v1") || has("fluxcd.controlplane.io/v1"))
}
