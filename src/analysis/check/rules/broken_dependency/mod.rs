//! What Flux would wait for, for ever: a `dependsOn` that names nothing, or a circle.
//!
//! Names are judged as all of Flux's references are. `circles` follows every way in which one resource waits for another.

mod circles;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::flux::{Purpose, report_missing};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "broken-dependency",
    severity: Severity::Error,
    description: "A `dependsOn` that [names nothing](flux.md#references) in the cluster, or a circle through `dependsOn`, `wait`, health checks or sources. Flux waits for ever.",
    traits: &[Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    if let Some(targets) = context.flux_targets() {
        report_missing(targets, findings, |purpose| purpose == Purpose::Dependency);
        circles::check(targets, findings);
    }
}
