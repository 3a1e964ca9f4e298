//! Which Services select which pods.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Service, ServiceType, Workload};
use crate::resource::Resource;
use crate::yaml::Node;

/// The Services and workloads of a rendering, joined by their selectors.
pub struct Topology<'a> {
    pub resources: &'a [Arc<Resource>],
    pub services: Vec<Service<'a>>,
    pub workloads: Vec<Workload<'a>>,
    pub selections: Vec<Selection<'a>>,
    /// For each workload, the selections that hold it.
    pub selections_of: Vec<Vec<usize>>,
}

/// The Services that have one selector, and what it selects. Tenants with equal labels all select
/// each other's pods, so whatever is worked out for each pair of them takes too long.
pub struct Selection<'a> {
    pub services: Vec<Service<'a>>,
    /// Positions in `Topology::workloads`.
    pub workloads: Vec<usize>,
}

pub fn has_labels(labels: Option<&Node>, selector: &Node) -> bool {
    let has =
        |key, value: &Node| labels.and_then(|labels| labels.get(key)).is_some_and(|own| own.text() == value.text());
    selector.entries().iter().all(|(key, value)| has(key, value))
}

impl<'a> Topology<'a> {
    pub fn new(resources: &'a [Arc<Resource>]) -> Self {
        let services: Vec<_> = resources.iter().filter_map(|resource| Service::of(resource)).collect();
        let workloads: Vec<_> = resources.iter().filter_map(|resource| Workload::of(resource)).collect();
        let mut by_label = FxHashMap::<_, Vec<usize>>::default();
        for (at, workload) in workloads.iter().enumerate() {
            for (key, value) in workload.pod.labels().map_or(&[][..], Node::entries) {
                by_label.entry((workload.resource.id().effective_namespace(), key, value.text())).or_default().push(at);
            }
        }
        let select = |namespace, selector: &'a Node| {
            let holders = selector.entries().iter().map(|(key, value)| by_label.get(&(namespace, key, value.text())));
            let fewest = holders.min_by_key(|holders| holders.map_or(0, Vec::len))??;
            Some(fewest.iter().copied().filter(|&at| has_labels(workloads[at].pod.labels(), selector)).collect())
        };
        let (mut selections, mut by_selector) = (Vec::<Selection<'a>>::new(), FxHashMap::default());
        for &service in &services {
            let namespace = service.resource.id().effective_namespace();
            let selector = service.field("selector").filter(|_| service.service_type() != ServiceType::ExternalName);
            let mut pairs: Vec<_> =
                selector.iter().flat_map(|map| map.entries()).map(|(key, value)| (key, value.text())).collect();
            pairs.sort_unstable();
            let at = *by_selector.entry((namespace, pairs)).or_insert(selections.len());
            if at == selections.len() {
                let workloads = selector.and_then(|selector| select(namespace, selector)).unwrap_or_default();
                selections.push(Selection { services: vec![], workloads });
            }
            selections[at].services.push(service);
        }
        let mut selections_of = vec![vec![]; workloads.len()];
        for (at, selection) in selections.iter().enumerate() {
            selection.workloads.iter().for_each(|&workload| selections_of[workload].push(at));
        }
        Self { resources, services, workloads, selections, selections_of }
    }

    pub fn selected_by(&self, selection: &Selection<'a>) -> impl Iterator<Item = &Workload<'a>> {
        selection.workloads.iter().map(|&at| &self.workloads[at])
    }
}
