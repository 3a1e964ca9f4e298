//! Names and selectors that lead to nothing. Much is rightly supplied from outside a build, so each finding needs evidence.
//!
//! `names` looks for near misses, `parts` for a key or port that a present resource lacks, and `selectors` for a
//! label that nearly fits. None of them may report what is merely absent.

mod names;
mod parts;
mod selectors;

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "broken-reference",
    severity: Severity::Warning,
    description: "A name or selector that leads to nothing, where the build shows that it should: it nearly matches a resource that nothing else uses, or names a key or port that its target lacks. What is `optional`, or merely absent, is no finding.",
    traits: &[Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    names::check(context, findings);
    parts::check(context, findings);
    selectors::check(context, findings);
}

/// One slip of the keyboard apart. Names that differ in a digit, such as `db-1` and `db-2`, are meant to.
fn is_near_miss(written: &str, known: &str) -> bool {
    let without_digits = |name: &'_ str| name.replace(|c: char| c.is_ascii_digit(), "");
    written.len().abs_diff(known.len()) <= 1
        && known.len() >= 3
        && strsim::osa_distance(&written.to_lowercase(), &known.to_lowercase()) <= 1
        && without_digits(written) != without_digits(known)
        && !has_other_letter_as_a_part(written, known)
}

/// As in `zone-a` and `zone-b`.
fn has_other_letter_as_a_part(written: &str, known: &str) -> bool {
    written
        .split(['-', '.'])
        .zip(known.split(['-', '.']))
        .any(|(own, other)| own != other && own.len() <= 2 && other.len() <= 2)
}
