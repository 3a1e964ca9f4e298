//! The annotation by which one resource waives one rule.

use super::{Context, Findings, RULES, Rule};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::resource::{Resource, WAIVER_PREFIX};
use crate::yaml::{FieldPath, Node};

pub const RULE: Rule = Rule::new(
    RuleName::InvalidWaiver,
    Severity::Warning,
    "A waiver that names no rule or gives no reason. It waives nothing.",
    run,
);

fn is_reason(value: &Node) -> bool {
    !["", "true", "false", "yes", "no"].iter().any(|word| value.text().trim().eq_ignore_ascii_case(word))
}

pub fn waives(resource: &Resource, rule: &str) -> bool {
    resource.annotation(&format!("{WAIVER_PREFIX}{rule}")).is_some_and(is_reason)
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    let names = RULES.each_ref().map(|rule| rule.name);
    for resource in &context.cluster.resources {
        for (rule, value) in resource.waivers() {
            let path = FieldPath::of(&["metadata", "annotations", &format!("{WAIVER_PREFIX}{rule}")]);
            if !names.contains(&rule) {
                findings.add(
                    resource,
                    &path,
                    format!("there is no rule \"{rule}\" to waive"),
                    suggest::one_of(rule, &names),
                );
            } else if !is_reason(value) {
                findings.add(
                    resource,
                    &path,
                    format!("the waiver of {rule} gives no reason"),
                    "say why in the annotation's value",
                );
            }
        }
    }
}
