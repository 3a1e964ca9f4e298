//! What the API server stores and warns of.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::repeated_keys::{self, Repeat};
use crate::base::diagnostic::Severity;
use crate::k8s::api::Releases;
use crate::resource::labelled;
use crate::server;

pub const RULE: Rule = Rule {
    name: "server-warning",
    severity: Severity::Warning,
    description: "What the API server [stores and warns of](admission.md#the-servers-warnings), because it will not work as it is written: a size such as `memory: 256m`, a variable that hides an earlier one, a label, annotation or volume that no longer does anything, or an API that the next release removes.",
    traits: &[Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for resource in context.cluster.resources.iter().filter(|resource| resource.is_applied()) {
        let name_of = |path| labelled(resource.body(), path);
        let warnings = server::warnings(resource, Releases::of(context.options.kube_version));
        for warning in &warnings {
            findings.add(
                resource,
                &warning.path,
                format!("{} {}", name_of(&warning.path), warning.problem),
                &warning.fix,
            );
        }
        for repeat in repeated_keys::find(resource).iter().filter(|repeat| repeat.is_in_pod && !extends_earlier(repeat))
        {
            let problem = format!(
                "{} repeats an earlier one, and an apply may drop either",
                labelled(resource.body(), &repeat.path)
            );
            findings.add_with(resource, &repeat.path, problem, |finding| {
                finding.related(repeat.earlier.span, "the earlier one").hint("remove one of them")
            });
        }
    }
}

/// As in `PATH: $(PATH):/opt/bin`.
fn extends_earlier(Repeat { item, .. }: &Repeat<'_>) -> bool {
    let (reference, value) = (format!("$({})", item.text_at(&["name"])), item.text_at(&["value"]));
    value.contains(&reference) && value != reference
}
