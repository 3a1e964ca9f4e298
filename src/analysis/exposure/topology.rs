//! Which Services select which pods.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::routes::{GatewayIndex, service_named};
use super::workloads::label_family;
use super::{Pin, Service, ServiceType, Workload};
use crate::analysis::cluster_view::ClusterView;
use crate::resource::Resource;
use crate::yaml::Node;

/// The Services and workloads of a rendering, joined by their selectors.
pub struct Topology<'a> {
    pub cluster: &'a ClusterView,
    pub services: Vec<Service<'a>>,
    pub workloads: Vec<Workload<'a>>,
    pub selections: Vec<Selection<'a>>,
    /// For each workload, the selections that hold it.
    pub selections_of: Vec<Vec<usize>>,
    /// The workloads by namespace, by a label's key and by what tells its values apart. Each is under `None` too.
    by_label: FxHashMap<(Option<&'a str>, &'a str, &'a str), Vec<usize>>,
    gateway_index: OnceCell<GatewayIndex<'a>>,
}

/// The Services that have one selector, and what it selects. Tenants with equal labels all select
/// each other's pods, so whatever is worked out for each pair of them takes too long.
pub struct Selection<'a> {
    pub services: Vec<Service<'a>>,
    /// Positions in `Topology::workloads`.
    pub workloads: Vec<usize>,
}

impl<'a> Topology<'a> {
    pub fn new(cluster: &'a ClusterView) -> Self {
        let resources = &cluster.resources;
        let services: Vec<_> = resources.iter().filter_map(|resource| Service::of(resource)).collect();
        let workloads: Vec<_> = resources.iter().filter_map(|resource| Workload::of(resource)).collect();
        let mut by_label = FxHashMap::<_, Vec<usize>>::default();
        for (at, workload) in workloads.iter().enumerate() {
            for (key, value) in workload.labels() {
                for namespace in [Some(workload.resource.id().stored_namespace()), None] {
                    by_label.entry((namespace, key, value)).or_default().push(at);
                }
            }
        }
        let (selections, selections_of, gateway_index) = Default::default();
        let mut topology = Self { cluster, services, workloads, selections, selections_of, by_label, gateway_index };
        let (mut selections, mut by_selector) = (Vec::<Selection<'a>>::new(), FxHashMap::default());
        for &service in &topology.services {
            let namespace = service.resource.id().stored_namespace();
            let selector =
                if service.service_type() == ServiceType::ExternalName { None } else { service.field("selector") };
            let mut pairs: Vec<_> =
                selector.iter().flat_map(|map| map.entries()).map(|(key, value)| (key, value.text())).collect();
            pairs.sort_unstable();
            let at = *by_selector.entry((namespace, pairs)).or_insert(selections.len());
            if at == selections.len() {
                let workloads =
                    selector.map(|selector| topology.with_labels(Some(namespace), selector)).unwrap_or_default();
                selections.push(Selection { services: vec![], workloads });
            }
            selections[at].services.push(service);
        }
        let mut selections_of = vec![vec![]; topology.workloads.len()];
        for (at, selection) in selections.iter().enumerate() {
            for &workload in selection.workloads.iter() {
                selections_of[workload].push(at);
            }
        }
        (topology.selections, topology.selections_of) = (selections, selections_of);
        topology
    }

    /// The positions of the workloads whose pods a selector takes, in one namespace or in all.
    pub fn with_labels(&self, namespace: Option<&str>, selector: &Node) -> Vec<usize> {
        let holders = selector
            .entries()
            .iter()
            .map(|(key, value)| self.by_label.get(&(namespace, key, label_family(key, value.text()))));
        let fewest = holders.min_by_key(|holders| holders.map_or(0, Vec::len)).flatten();
        let is_taken =
            |at: &usize| selector.entries().iter().all(|(key, value)| self.workloads[*at].has_label(key, value.text()));
        let mut taken: Vec<_> = fewest.into_iter().flatten().copied().filter(is_taken).collect();
        taken.dedup();
        taken
    }

    /// The workloads that a Service selects.
    pub fn behind(&self, service: Service<'_>) -> impl Iterator<Item = &Workload<'a>> {
        let selector = service.field("selector").filter(|_| service.service_type() != ServiceType::ExternalName);
        let namespace = service.resource.id().stored_namespace();
        let positions = selector.map(|selector| self.with_labels(Some(namespace), selector)).unwrap_or_default();
        positions.into_iter().map(|at| &self.workloads[at])
    }

    /// The Service that a host name means from `namespace`.
    pub fn service_at(&self, host: &str, namespace: &str) -> Option<Service<'a>> {
        let (namespace, name) = service_named(host, namespace)?;
        Service::of(self.cluster.find_built_in("Service", namespace, name)?)
    }

    pub(super) fn gateway_index(&self) -> &GatewayIndex<'a> {
        self.gateway_index.get_or_init(|| GatewayIndex::new(self))
    }

    /// Every pinned node port, with its Service.
    pub fn pins(&self) -> impl Iterator<Item = (&'a Resource, Pin)> {
        self.services.iter().flat_map(|service| service.pins().into_iter().map(|pin| (service.resource, pin)))
    }

    pub fn selected_by(&self, selection: &Selection<'a>) -> impl Iterator<Item = &Workload<'a>> {
        selection.workloads.iter().map(|&at| &self.workloads[at])
    }
}
