//! URLs that depend on a node port which nothing pins.

use std::cell::LazyCell;
use std::net::IpAddr;

use rustc_hash::FxHashSet;

use super::{Context, Findings, Rule};
use crate::analysis::check::urls::Mention;
use crate::analysis::exposure::{Field, HOSTNAME_ANNOTATIONS};
use crate::base::diagnostic::Severity;

pub const RULE: Rule = Rule {
    name: "unpinned-url",
    severity: Severity::Warning,
    description: "A URL of [our own host](components.md#our-hosts), such as dex's issuer, whose port is in the node port range while no Service pins it. The cluster will choose another number.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    // The Service may be in what was not built.
    if context.cluster.may_lack_resources() {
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
    let own_hosts = LazyCell::new(|| own_hosts(context));
    let draws_node_ports = LazyCell::new(|| {
        let mut services = context.topology.services.iter().filter(|service| service.has_node_ports());
        services.any(|service| service.ports().any(|port| port.node_port().is_none()))
    });
    for Mention { resource, path, host, port } in context.mentions().iter().filter(|one| !served.contains(&one.port)) {
        let is_ours = own_hosts.contains(host) || (may_be_a_node(host) && *draws_node_ports);
        if is_ours && !resource.conceals(path, resource.body().closest(path)) {
            let problem = format!("a URL names port {port}, but no Service pins that node port");
            findings.add(resource, path, problem, "pin it as a nodePort, or use a URL that does not depend on one");
        }
    }
}

/// The hosts that the rendering serves, publishes or certifies, in lower case.
fn own_hosts(context: &Context<'_>) -> FxHashSet<String> {
    let mut hosts: Vec<_> = context.entrances().routing().hosts().collect();
    hosts.extend(context.dex_instances().iter().filter_map(|instance| Some(instance.likely()?.issuer_host())));
    for resource in &context.cluster.resources {
        let published = HOSTNAME_ANNOTATIONS.iter().filter_map(|key| resource.annotation(key));
        hosts.extend(published.flat_map(|names| names.text().split(',')));
        let listed = |key| Field::spec(resource).get(key).items().map(|name| name.text());
        match resource.id().kind.as_str() {
            "Certificate" => hosts.extend(listed("dnsNames")),
            "Service" => hosts.extend(listed("externalIPs")),
            "Node" => hosts.push(&resource.id().name),
            _ => {}
        }
    }
    hosts.into_iter().map(|host| host.trim().trim_end_matches('.').to_ascii_lowercase()).collect()
}

/// A private address, this machine, or a variable that may hold either.
fn may_be_a_node(host: &str) -> bool {
    match host.trim_matches(['[', ']']).parse() {
        Ok(IpAddr::V4(address)) => address.is_private() || address.is_loopback(),
        Ok(IpAddr::V6(address)) => address.is_unique_local() || address.is_loopback(),
        Err(_) => host == "localhost" || (host.starts_with('$') && (host.contains("node") || host.contains("host_ip"))),
    }
}
