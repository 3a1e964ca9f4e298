//! What the guards of a cluster refuse in a resource, or in what its controller makes of it.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::admission::Guards;
use crate::base::diagnostic::Severity;
use crate::k8s::api::Releases;

pub const RULE: Rule = Rule {
    name: "refused-by-admission",
    severity: Severity::Error,
    description: "What Pod Security, an admission policy, a LimitRange, a quota or another built-in plugin [refuses](admission.md). For a workload, also what they refuse in its Pods and claims. Only a warning where a guard only warns, or a webhook or policy may change the object first.",
    traits: &[Trait::DespiteUnknowns, Trait::AcrossBuilds, Trait::OverlayMayMend],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let options = context.options;
    let verdicts = Guards::new(context.cluster, &options.policies, Releases::of(options.kube_version)).judge_all();
    for objection in &verdicts.objections {
        findings
            .add_with(objection.resource, &objection.path, &objection.problem, |finding| objection.complete(finding));
    }
    context.unseen.borrow_mut().spots.extend(verdicts.unjudged);
}
