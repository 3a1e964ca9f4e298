//! Services that the API server refuses.

use super::{Rule, Trait};
use crate::analysis::check::refusals;
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-service",
    severity: Severity::Error,
    description: "Anything that the API server refuses in a new Service, unknown fields and wrong types included. What depends on the cluster's networks, such as a free cluster IP or IPv6, is not judged.",
    traits: &[Trait::Conclusive, Trait::DespiteUnknowns, Trait::StopsMainCommand],
    run: |context, findings| refusals::report_all(context, findings, |id| id.is_core("Service")),
};
