//! URLs that depend on a node port which nothing pins.

use super::{Context, Findings, Rule};
use crate::analysis::check::urls::Mention;
use crate::base::diagnostic::Severity;
use crate::resource::Resource;
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub const RULE: Rule = Rule {
    name: "unpinned-url",
    severity: Severity::Warning,
    description: "A URL, such as dex's issuer, whose port is in the node port range while no Service pins it. The cluster will choose another number.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let is_unrendered = |resource: &Arc<Resource>| resource.is_helm_release() && !resource.deployed.chart_is_rendered;
    // The Service may be in what was not built.
    if context.cluster.lacks_builds || context.cluster.resources.iter().any(is_unrendered) {
        return;
    }
    let mut served = FxHashSet::default();
    for service in &context.topology.services {
        served.extend(service.pins().iter().map(|pin| pin.number));
        served.extend(service.ports().map(|port| port.number()));
    }
    for workload in &context.topology.workloads {
        served.extend(workload.host_ports().iter().map(|port| port.number));
    }
    for Mention { resource, path, port } in context.mentions() {
        if !served.contains(port) && !resource.conceals(path, resource.body().closest(path)) {
            let problem = format!("a URL names port {port}, but no Service pins that node port");
            findings.add(resource, path, problem, "pin it as a nodePort, or use a URL that does not depend on one");
        }
    }
}
