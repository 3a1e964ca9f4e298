//! Which Services select which pods, and the ways from outside the cluster to a pod.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Reach, Service, Workload};
use crate::analysis::exposure::ServiceType;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// The Services and workloads of a rendering, joined by their selectors.
pub struct Topology<'a> {
    resources: &'a [Arc<Resource>],
    pub services: Vec<Service<'a>>,
    pub workloads: Vec<Workload<'a>>,
    /// For each Service, the workloads that it selects.
    selected: Vec<Vec<usize>>,
    /// For each workload, the Services that select it.
    selectors: Vec<Vec<usize>>,
}

/// A way in from outside.
pub struct Entrance<'a> {
    /// The resource and field that open it.
    pub resource: &'a Resource,
    pub opening: FieldPath,
    /// The pod's port; `None` for all of them.
    pub port: Option<i64>,
    /// Whether it leads through a gateway, which may end TLS.
    pub is_routed: bool,
}

impl Entrance<'_> {
    pub fn leads_to(&self, port: i64) -> bool {
        self.port.is_none_or(|own| own == port)
    }
}

fn has_labels(labels: Option<&Node>, selector: &Node) -> bool {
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
        let select = |service: &Service<'a>| {
            let selector = service.field("selector").filter(|_| service.service_type() != ServiceType::ExternalName)?;
            let namespace = service.resource.id().effective_namespace();
            let holders = selector.entries().iter().map(|(key, value)| by_label.get(&(namespace, key, value.text())));
            let fewest = holders.min_by_key(|holders| holders.map_or(0, Vec::len))??;
            Some(fewest.iter().copied().filter(|&at| has_labels(workloads[at].pod.labels(), selector)).collect())
        };
        let selected: Vec<Vec<usize>> = services.iter().map(|service| select(service).unwrap_or_default()).collect();
        let mut selectors = vec![vec![]; workloads.len()];
        for (service, chosen) in selected.iter().enumerate() {
            chosen.iter().for_each(|&workload| selectors[workload].push(service));
        }
        Self { resources, services, workloads, selected, selectors }
    }

    /// Each Service with the workloads that it selects.
    pub fn selections(&self) -> impl Iterator<Item = (Service<'a>, Vec<&Workload<'a>>)> {
        let workloads = |chosen: &Vec<usize>| chosen.iter().map(|&at| &self.workloads[at]).collect();
        self.services.iter().copied().zip(self.selected.iter().map(workloads))
    }

    /// The ways to the workload at this position of `workloads`.
    pub fn entrances(&self, at: usize) -> Vec<Entrance<'a>> {
        let workload = &self.workloads[at];
        let own = |opening, port| Entrance { resource: workload.resource, opening, port, is_routed: false };
        let on_host = |port: super::workloads::HostPort<'_>| {
            own(port.opening, port.declaration.get("containerPort").and_then(Node::as_integer))
        };
        let mut found = match workload.host_network() {
            Some(opening) => vec![own(opening, None)],
            None => workload.host_ports().into_iter().map(on_host).collect(),
        };
        for service in self.selectors[at].iter().map(|&service| self.services[service]) {
            let routes = self.routes_to(service);
            for port in service.ports() {
                let Some(number) = port.target().and_then(|target| workload.port_number(target)) else { continue };
                let entrance =
                    |resource, opening, is_routed| Entrance { resource, opening, port: Some(number), is_routed };
                found.extend(service.opening().map(|opening| entrance(service.resource, opening, false)));
                let to_this_port =
                    routes.iter().filter(|(.., wanted)| wanted.is_none_or(|wanted| wanted == port.number()));
                found.extend(to_this_port.map(|(route, path, _)| entrance(route, path.clone(), true)));
            }
        }
        found
    }

    /// The destinations of VirtualServices that lead from an open gateway to `service`, each with its port.
    fn routes_to(&self, service: Service<'a>) -> Vec<(&'a Resource, FieldPath, Option<i64>)> {
        let id = service.resource.id();
        let mut found = vec![];
        for route in self.istio("VirtualService") {
            let names_it = |host: &str| {
                let mut parts = host.split('.');
                parts.next() == Some(&id.name)
                    && parts.next().unwrap_or(route.id().effective_namespace()) == id.effective_namespace()
            };
            route.body().for_each_scalar(&mut FieldPath::default(), &mut |path, host| {
                let is_destination = path.ends_with(&[Step::key("destination"), Step::key("host")]);
                if is_destination && names_it(host.text()) && self.has_open_gateway(route) {
                    let port = route.body().closest(&path[..path.len() - 1]).dig(&["port", "number"]);
                    found.push((route, path.clone(), port.and_then(Node::as_integer)));
                }
            });
        }
        found
    }

    fn has_open_gateway(&self, route: &Resource) -> bool {
        let names = route.body().items_at(&["spec", "gateways"]);
        let is_named =
            |gateway: &&Resource| names.iter().any(|name| name.text().rsplit('/').next() == Some(&gateway.id().name));
        let mut selectors =
            self.istio("Gateway").filter(is_named).filter_map(|gateway| gateway.body().dig(&["spec", "selector"]));
        selectors.any(|selector| {
            let mut open = self.selections().filter(|(service, _)| service.reach() != Reach::Cluster);
            open.any(|(_, workloads)| workloads.iter().any(|workload| has_labels(workload.pod.labels(), selector)))
        })
    }

    fn istio(&self, kind: &'static str) -> impl Iterator<Item = &'a Resource> {
        let resources = self.resources.iter().map(|resource| &**resource);
        resources.filter(move |resource| resource.id().kind == kind && resource.id().group == "networking.istio.io")
    }
}
