//! The table behind `render ports`.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::network_policies::{NetworkPolicies, Target};
use super::routes::ListenerHolder;
use super::rows::Rows;
use super::{Port, Routing, Topology, Workload};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::unseen::{BlindSpot, SpotKind, Unseen};
use crate::base::groups::grouped;
use crate::base::secrets::Conceal;
use crate::build::rendering::Rendering;
use crate::resource::Resource;
use crate::resource::service::ServicePort;
use crate::server::custom::Definitions;
use crate::yaml::Node;

const MOST_PODS: usize = 4;

/// The ports of a rendering, and what may open others and was not followed.
#[derive(Default)]
pub struct Survey {
    pub ports: Vec<Port>,
    pub not_followed: BTreeSet<BlindSpot>,
}

/// What `render ports` shows: the ports, and what was not looked at.
pub fn table(rendering: &Rendering) -> (Vec<Port>, Unseen) {
    let (Survey { ports, not_followed }, secrets) = (survey(rendering), &rendering.sources.secrets);
    (ports.concealed(secrets), rendering.unseen().with_spots(&not_followed.concealed(secrets)))
}

/// Every port of a rendering, in its order, and then the backends whose Services it lacks.
pub fn survey(rendering: &Rendering) -> Survey {
    let mut survey = Survey::default();
    for cluster in ClusterView::all_of(rendering, &Definitions::default()) {
        let topology = Topology::new(&cluster);
        let routing = Routing::new(&topology);
        let policies = NetworkPolicies::new(&cluster);
        let mut of_services = rows_of_services(rendering, &topology, &routing, &policies);
        for resource in &cluster.resources {
            let rows = Rows { rendering, resource };
            survey.ports.extend(of_services.remove(&Arc::as_ptr(resource)).unwrap_or_default());
            survey.ports.extend(Workload::of(resource).iter().flat_map(|workload| rows.of_host_ports(workload)));
            if let Some(holder) = ListenerHolder::of(resource, &topology).filter(|own| !own.has_its_service(&topology))
            {
                survey.ports.extend(rows.of_listeners(&holder));
            }
        }
        let by_port = grouped(routing.to_absent_services(), |(to, _)| (to.namespace, to.name, to.port, to.protocol));
        for ways in by_port {
            survey.ports.push(Rows { rendering, resource: ways[0].0.written.resource() }.of_absent_backend(&ways));
        }
        let spot = |(route, reason): (&Resource, String)| BlindSpot::new(SpotKind::Route, route.id().in_full(), reason);
        survey.not_followed.extend(routing.not_followed.into_iter().map(spot).chain(policies.not_read));
    }
    survey
}

/// By each Service's address in memory. What depends on the pods is worked out once for all that select them.
fn rows_of_services<'a>(
    rendering: &'a Rendering,
    topology: &Topology<'a>,
    routing: &Routing<'a>,
    policies: &NetworkPolicies<'_>,
) -> FxHashMap<*const Resource, Vec<Port>> {
    let mut all = FxHashMap::default();
    for selection in &topology.selections {
        let selected: Vec<_> = topology.selected_by(selection).collect();
        let names: Vec<_> =
            selected.iter().take(MOST_PODS).map(|workload| workload.resource.id().to_string()).collect();
        let mut limits = FxHashMap::default();
        for &service in &selection.services {
            let mut rows = Rows { rendering, resource: service.resource }.of_service(service, routing, &names);
            for (row, port) in rows.iter_mut().zip(service.ports()).filter(|(row, _)| row.is_open()) {
                let known = limits.entry((port.target().map(Node::text), port.protocol()));
                row.network_policies.clone_from(known.or_insert_with(|| limiting(policies, &selected, &port)));
            }
            all.insert(std::ptr::from_ref(service.resource), rows);
        }
    }
    all
}

/// The names of the policies that limit who may call a port. None unless they do so for all the pods behind it.
fn limiting(policies: &NetworkPolicies<'_>, behind: &[&Workload<'_>], port: &ServicePort<'_>) -> Vec<String> {
    let of_workload = |workload: &&Workload<'_>| {
        let target = Target { number: workload.port_number(port.target()?)?, protocol: port.protocol() };
        Some(policies.limiting(workload, target)).filter(|found| !found.is_empty())
    };
    let all: Option<Vec<_>> = behind.iter().map(of_workload).collect();
    let names: BTreeSet<_> = all.into_iter().flatten().flatten().map(|policy| policy.id().name.to_string()).collect();
    names.into_iter().collect()
}
