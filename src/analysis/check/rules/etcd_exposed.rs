//! etcd, reachable from outside by anyone.

use rustc_hash::FxHashMap;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::container::Container;
use crate::analysis::check::etcd::{Guard, LISTENERS, Settings};
use crate::analysis::exposure::Reported;
use crate::base::diagnostic::{Diagnostic, Severity};

pub const RULE: Rule = Rule {
    name: "etcd-exposed",
    severity: Severity::Error,
    description: "etcd's client or peer port is reachable from outside, directly or through a route, without client certificates, which gives anyone all its data. Only a warning where etcd's settings cannot be read.",
    traits: &[Trait::DespiteUnknowns, Trait::StopsMainCommand],
    run,
};

const FIX: &str = "add the overlay etcd-tls, or use expose-etcd, which includes it";

fn unproven(finding: Diagnostic) -> Diagnostic {
    finding.into_warning().hint("make sure that it asks for them, then waive this rule")
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    let mut reported = FxHashMap::<_, Reported>::default();
    for (at, workload) in context.topology.workloads.iter().enumerate() {
        let containers =
            workload.pod.containers().map(|(_, node)| Container { node, workload, cluster: context.cluster });
        for open in containers.flat_map(|container| Settings::of(&container)).flat_map(|settings| settings.open_ports())
        {
            let reported = reported.entry((open.role, open.guard)).or_default();
            let opened = format!("etcd's {} port is reachable from outside", open.role);
            for way in context.entrances().to(at, open.number, reported) {
                if open.guard == Guard::Unreadable || way.resource.is_unknown_at(&way.opening) {
                    findings.add_with(
                        way.resource,
                        &way.opening,
                        format!("{opened}, perhaps without client certificates"),
                        unproven,
                    );
                } else {
                    findings.add(way.resource, &way.opening, format!("{opened} without client certificates"), FIX);
                }
            }
        }
    }
    let without_pods = context.topology.selections.iter().filter(|selection| selection.workloads.is_empty());
    for &service in without_pods
        .flat_map(|selection| &selection.services)
        .filter(|service| service.resource.id().name.contains("etcd"))
    {
        let mut ports = service
            .ports()
            .enumerate()
            .filter(|(_, port)| LISTENERS.iter().any(|listener| listener.usual_port == port.number()));
        if let Some(way) = ports.find_map(|(at, _)| context.entrances().to_port(service, at).into_iter().next()) {
            let problem = "etcd is reachable from outside, and nothing here shows that it asks for client certificates";
            findings.add_with(way.resource, &way.opening, problem, unproven);
        }
    }
}
