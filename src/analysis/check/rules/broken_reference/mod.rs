//! Names and selectors that lead to nothing. Much is rightly supplied from outside a build, so each finding needs evidence.
//!
//! `names` and `namespaces` look for near misses, `backends` and `custom` for a target that is in another namespace,
//! `parts` for a key or port that a present resource lacks, and `selectors` for a label that nearly fits.
//! None of them may report what is merely absent.

mod backends;
mod custom;
mod names;
mod namespaces;
mod parts;
mod selectors;

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::base::suggest::is_near_miss;

pub const RULE: Rule = Rule {
    name: "broken-reference",
    severity: Severity::Warning,
    description: "A name or selector that leads to nothing, where the build shows that it should: it nearly matches a namespace or a resource that nothing else uses, leads a route or a monitor to a Service, a gateway or pods that are in another namespace, or names a key or port that its target lacks. What is `optional`, or merely absent, is no finding.",
    traits: &[Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    names::check(context, findings);
    namespaces::check(context, findings);
    backends::check(context, findings);
    custom::check(context, findings);
    parts::check(context, findings);
    selectors::check(context, findings);
}
