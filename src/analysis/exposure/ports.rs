//! The table behind `render ports`.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::routes::ListenerHolder;
use super::rows::Rows;
use super::{Port, Routing, Service, Topology, Workload};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::unseen::Unseen;
use crate::base::groups::grouped;
use crate::base::secrets::Conceal;
use crate::build::rendering::Rendering;
use crate::server::custom::Definitions;

const MOST_PODS: usize = 4;

/// The ports of a rendering, and what may open others and was not followed.
#[derive(Default)]
pub struct Survey {
    pub ports: Vec<Port>,
    pub not_followed: BTreeSet<(String, String)>,
}

/// What `render ports` shows: the ports, and what was not looked at.
pub fn table(rendering: &Rendering) -> (Vec<Port>, Unseen) {
    let (Survey { ports, not_followed }, secrets) = (survey(rendering), &rendering.sources.secrets);
    (ports.concealed(secrets), rendering.unseen().with_routes(&not_followed.concealed(secrets)))
}

/// Every port of a rendering, in its order, and then the backends whose Services it lacks.
pub fn survey(rendering: &Rendering) -> Survey {
    let mut survey = Survey::default();
    for cluster in ClusterView::all_of(rendering, &Definitions::default()) {
        let topology = Topology::new(&cluster);
        let routing = Routing::new(&topology);
        let mut pods = FxHashMap::default();
        for selection in &topology.selections {
            let names: Vec<_> = topology
                .selected_by(selection)
                .take(MOST_PODS)
                .map(|workload| workload.resource.id().to_string())
                .collect();
            pods.extend(selection.services.iter().map(|service| (std::ptr::from_ref(service.resource), names.clone())));
        }
        for resource in &cluster.resources {
            let rows = Rows { rendering, resource };
            if let Some(service) = Service::of(resource) {
                survey.ports.extend(rows.of_service(service, &routing, &pods[&Arc::as_ptr(resource)]));
            }
            survey.ports.extend(Workload::of(resource).iter().flat_map(|workload| rows.of_host_ports(workload)));
            if let Some(holder) = ListenerHolder::of(resource, &topology).filter(|own| !own.has_its_service()) {
                survey.ports.extend(rows.of_listeners(&holder));
            }
        }
        let by_port = grouped(routing.to_absent_services(), |(to, _)| (to.namespace, to.name, to.port, to.protocol));
        for ways in by_port {
            survey.ports.push(Rows { rendering, resource: ways[0].0.written.resource() }.of_absent_backend(&ways));
        }
        survey
            .not_followed
            .extend(routing.not_followed.into_iter().map(|(resource, reason)| (resource.id().in_full(), reason)));
    }
    survey
}
