//! Flux's variables that nothing can define.

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::resource::deployed::VariableState;
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    name: "undefined-variable",
    severity: Severity::Error,
    description: "A `${NAME}` with no default that nothing in its Flux Kustomization's `postBuild` can define. Flux 1.9 and later refuse the build, and earlier releases put in empty text.",
    traits: &[Trait::DespiteUnknowns, Trait::AcrossBuilds, Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for resource in &context.cluster.resources {
        let mut seen = FxHashSet::default();
        for used in resource.deployed.variables.iter().filter(|used| used.state == VariableState::Undefined) {
            if !seen.insert(&used.name) {
                continue;
            }
            let name = resource.shown_name(used).unwrap_or("...");
            findings.add_with(resource, &used.path, format!("nothing defines the variable ${{{name}}}"), |finding| {
                let fix = format!("define it under postBuild, give it a default as in ${{{name}:=value}}, or write $${{{name}}} to keep the text");
                finding.hint(fix)
            });
        }
    }
}
