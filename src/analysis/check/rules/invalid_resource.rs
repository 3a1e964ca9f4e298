//! Resources of any other kind than Service that the API server refuses.

use super::{Rule, Trait};
use crate::analysis::check::refusals;
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-resource",
    severity: Severity::Error,
    description: "Anything that the API server refuses in a new resource of another kind, built-in or [custom](custom-resources.md). Only a warning in the main command, and in a base that another checked kustomization includes, and so may complete.",
    traits: &[Trait::Conclusive, Trait::DespiteUnknowns, Trait::AboutTheLine, Trait::OverlayMayMend],
    run: |context, findings| {
        refusals::report_own_policies(context, findings);
        refusals::report_all(context, findings, |id| !id.is_core("Service"));
    },
};
