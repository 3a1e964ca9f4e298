//! Encrypted Secrets that reach Flux without a key to them.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::cluster_view::AppliedBuild;
use crate::base::diagnostic::Severity;
use crate::resource::deployed::Applier;
use crate::yaml::FieldPath;

/// With this off, Flux applies the Secret as it stands.
const SWITCH: &str = "kustomize.toolkit.fluxcd.io/decrypt";

pub const RULE: Rule = Rule {
    name: "not-decrypted",
    severity: Severity::Error,
    description: "A Secret that SOPS has encrypted, in a Flux Kustomization without `decryption`. Flux refuses to apply it.",
    traits: &[Trait::DespiteUnknowns],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for AppliedBuild { owner, resources } in context.cluster.builds() {
        let Applier::Flux { spec, decrypts: false } = owner.applier else { continue };
        for secret in resources.iter().filter(|resource| resource.id().is_core("Secret") && resource.is_encrypted()) {
            if secret.annotation(SWITCH).is_some_and(|switch| switch.text().eq_ignore_ascii_case("Disabled")) {
                continue;
            }
            let problem = "is encrypted, and its Kustomization does not decrypt";
            findings.add_with(secret, &FieldPath::of(&["sops"]), problem, |finding| {
                finding.related(spec, "this has no `decryption`").hint("add `decryption: {provider: sops}` there")
            });
        }
    }
}
