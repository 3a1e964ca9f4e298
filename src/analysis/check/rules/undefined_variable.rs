//! Flux's variables that nothing can define.

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::resource::deployed::VariableState;
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    name: "undefined-variable",
    severity: Severity::Error,
    description: "A `${NAME}` with no default that nothing in its Flux Kustomization's `postBuild` can define. Flux refuses the build. Only a warning where [git pins a Flux](flux.md#variables) that puts in empty text.",
    traits: &[Trait::DespiteUnknowns, Trait::AcrossBuilds, Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for resource in &context.cluster.resources {
        let mut seen = FxHashSet::default();
        let uses = resource.deployed.variables.iter();
        for used in uses.filter(|used| matches!(used.state, VariableState::Undefined | VariableState::Emptied)) {
            if !seen.insert(&used.name) {
                continue;
            }
            let name = resource.shown_name(used).unwrap_or("...");
            let is_emptied = used.state == VariableState::Emptied;
            let effect = if is_emptied { ", so this cluster's Flux puts in empty text" } else { "" };
            findings.add_with(resource, &used.path, format!("nothing defines the variable ${{{name}}}{effect}"), |finding| {
                let fix = format!("define it under postBuild, give it a default as in ${{{name}:=value}}, or write $${{{name}}} to keep the text");
                if is_emptied { finding.into_warning() } else { finding }.hint(fix)
            });
        }
    }
}
