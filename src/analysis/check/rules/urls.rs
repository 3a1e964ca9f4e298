//! URLs that depend on a node port.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, parse};
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub const RULE: Rule = Rule::new(
    RuleName::UnpinnedUrl,
    Severity::Warning,
    "A URL, such as dex's issuer, whose port is in the node port range while no Service pins it. The cluster will choose another number.",
    run,
);

pub struct Mention<'a> {
    resource: &'a Resource,
    path: FieldPath,
    pub port: i64,
}

/// The port after a Service's name is its own, and no node port.
fn is_in_cluster(host: &str) -> bool {
    host.split('.').skip(2).any(|label| label == "svc")
}

fn ports_in(text: &str) -> impl Iterator<Item = i64> {
    memchr::memchr_iter(b':', text.as_bytes()).filter_map(|at| {
        let rest = text[at..].strip_prefix("://")?;
        let authority = rest.split(|c: char| c.is_whitespace() || "/?#\"',;)".contains(c)).next()?;
        let (host, port) = authority.rsplit_once(':')?;
        port.parse().ok().filter(|_| !is_in_cluster(host.rsplit('@').next().unwrap_or(host)))
    })
}

pub fn mentions<'a>(context: &Context<'a>) -> Vec<Mention<'a>> {
    let node_ports = |node: &Node| -> Vec<i64> {
        ports_in(node.as_scalar().unwrap_or_default()).filter(|&port| context.is_node_port(port)).collect()
    };
    let mut found = vec![];
    // A definition's text is documentation, and is most of a large rendering.
    for resource in context.cluster.resources.iter().filter(|resource| resource.id().kind != "CustomResourceDefinition")
    {
        if !resource.body().any(&|node| !node_ports(node).is_empty()) {
            continue;
        }
        let mut note = |path: &FieldPath, node: &Node| {
            found.extend(node_ports(node).into_iter().map(|port| Mention { resource, path: path.clone(), port }));
        };
        resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
            let is_file = node.text().contains('\n') && !node_ports(node).is_empty();
            match is_file.then(|| parse::embedded(node.text())).flatten() {
                Some(inner) => inner.for_each_scalar(&mut path.clone(), &mut note),
                None => note(path, node),
            }
        });
    }
    found
}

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
