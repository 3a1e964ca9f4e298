//! A name in one of Flux's resources that leads nowhere. Those of `dependsOn` have a rule of their own.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::flux::{Purpose, report_missing};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "unresolved-reference",
    severity: Severity::Error,
    description: "A source, chart, health check, provider, image repository, ConfigMap or Secret that one of Flux's resources names, and that the cluster lacks. [An error where that is certain](flux.md#references).",
    traits: &[Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    if let Some(targets) = context.flux_targets() {
        report_missing(targets, findings, |purpose| purpose != Purpose::Dependency);
    }
}
