//! Waivers that waive nothing.

use super::{Context, Findings, RULES, Rule};
use crate::base::diagnostic::Severity;
use crate::base::suggest;
use crate::resource::waivers::{WAIVER_PREFIX, is_reason};
use crate::yaml::FieldPath;

pub const RULE: Rule = Rule {
    name: "invalid-waiver",
    severity: Severity::Warning,
    description: "A waiver that names no rule or gives no reason. It waives nothing.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let names: Vec<_> = RULES.iter().map(|rule| rule.name).collect();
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
