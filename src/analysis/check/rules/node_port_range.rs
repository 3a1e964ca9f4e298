//! Pinned node ports that the cluster does not have.

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "node-port-range",
    severity: Severity::Error,
    description: "A pin outside `--node-port-range`, which is 30000-32767 unless you say otherwise.",
    traits: &[Trait::Conclusive, Trait::StopsMainCommand],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let range = context.options.node_ports();
    for (resource, pin) in context.topology.pins().filter(|(_, pin)| !context.is_node_port(pin.number)) {
        let problem = format!("node port {} is outside {}-{}", pin.number, range.start(), range.end());
        findings.add(
            resource,
            &pin.path,
            problem,
            "pin one in the range, or pass the cluster's own as --node-port-range",
        );
    }
}
