//! Nodes written by hand.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use crate::yaml::FieldPath;

pub const RULE: Rule = Rule {
    name: "phantom-node",
    severity: Severity::Warning,
    description: "A Node with only a name and labels. Applied with a mistyped name it creates a phantom, and `kubectl delete -f` on it deletes the real one.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    for node in context.cluster.resources.iter().filter(|resource| resource.id().is_core("Node")) {
        let has =
            |keys: &[&str]| node.body().dig(keys).is_some_and(|value| !value.is_null() && !value.is_empty_collection());
        if ![&["spec"][..], &["status"], &["metadata", "uid"], &["metadata", "resourceVersion"]].into_iter().any(has) {
            let problem =
                "it holds only a name and labels, so applying it creates a Node if there is none of that name";
            let fix = "pipe in the real ones: kubectl get nodes -o yaml | render --base - --overlay worker-role";
            findings.add(node, &FieldPath::of(&["metadata", "name"]), problem, fix);
        }
    }
}
