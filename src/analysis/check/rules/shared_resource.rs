//! One object that two builds apply.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::cluster_view::AppliedBuild;
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::yaml::FieldPath;
use rustc_hash::FxHashMap;

pub const RULE: Rule = Rule {
    name: RuleName::SharedResource.as_str(),
    severity: Severity::Warning,
    description: "A resource that two builds of one cluster apply. They overwrite each other, and either may prune it.",
    traits: &[Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let mut first_copies = FxHashMap::default();
    for AppliedBuild { owner, resources } in context.cluster.builds() {
        for resource in resources {
            if !resource.has_one_keeper() {
                continue;
            }
            let (first, first_owner) = *first_copies.entry(context.cluster.key(resource)).or_insert((resource, owner));
            if first_owner.build == owner.build {
                continue;
            }
            let problem = format!("both {} and {} apply it", first_owner.build, owner.build);
            findings.add_with(resource, &FieldPath::of(&["metadata", "name"]), problem, |finding| {
                let finding = finding.hint("leave it to one of them");
                if first.span() == resource.span() { finding } else { finding.related(first.span(), "the other copy") }
            });
        }
    }
}
