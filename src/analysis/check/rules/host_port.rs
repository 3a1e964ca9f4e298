//! Ports that a pod opens on its node, past every Service.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "host-port",
    severity: Severity::Warning,
    description: "`hostPort` or `hostNetwork`. Either opens ports on the node that no Service shows and the overlay `clusterip` does not close.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    const FIX: &str = "remove it and use a Service";
    for workload in &context.topology.workloads {
        if let Some(path) = workload.host_network() {
            findings.add(workload.resource, &path, "hostNetwork opens every port of the pod on its node", FIX);
            continue;
        }
        for port in workload.host_ports() {
            findings.add(
                workload.resource,
                &port.opening,
                format!("hostPort opens {} on the pod's node", port.number),
                FIX,
            );
        }
    }
}
