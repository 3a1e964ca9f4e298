//! The ways from outside the cluster to a pod.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Routing, Service, Topology};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, json};

/// A way in from outside.
#[derive(Clone)]
pub struct Entrance<'a> {
    /// The resource and field that open it.
    pub resource: &'a Resource,
    pub opening: FieldPath,
    /// Whether callers speak TLS to a gateway, or may, whatever the pod then gets.
    pub has_tls: bool,
}

/// All ways in, ready to be asked about one pod or port.
pub struct Entrances<'a> {
    topology: &'a Topology<'a>,
    routing: Routing<'a>,
    /// For each selection, the ways in through its Services, by the name or number of the pods' port.
    by_target: Vec<FxHashMap<String, Vec<Entrance<'a>>>>,
}

/// The selections and target ports whose entrances a rule has been given already.
pub type Reported = FxHashSet<(usize, String)>;

impl<'a> Entrances<'a> {
    pub fn new(topology: &'a Topology<'a>) -> Self {
        let mut entrances = Self { topology, routing: Routing::new(topology), by_target: vec![] };
        for selection in &topology.selections {
            let mut found = FxHashMap::<_, Vec<_>>::default();
            for (&service, (at, port)) in selection
                .services
                .iter()
                .flat_map(|service| service.ports().enumerate().map(move |port| (service, port)))
            {
                if let ways @ [_, ..] = &entrances.to_port(service, at)[..] {
                    found
                        .entry(port.target().map(json::compact).unwrap_or_default())
                        .or_default()
                        .extend_from_slice(ways);
                }
            }
            entrances.by_target.push(found);
        }
        entrances
    }

    pub fn routing(&self) -> &Routing<'a> {
        &self.routing
    }

    /// The ways to the port at this position of a Service. Each line that opens it stands once.
    pub fn to_port(&self, service: Service<'a>, at: usize) -> Vec<Entrance<'a>> {
        let mut found = Vec::from_iter(service.opening().map(|opening| Entrance {
            resource: service.resource,
            opening,
            has_tls: false,
        }));
        for (backend, way) in self.routing.to(service, at) {
            let (resource, opening) = (backend.written.resource(), &backend.written.path());
            let has_tls = way.tls || way.gate.is_absent;
            match found.last_mut().filter(|last| std::ptr::eq(last.resource, resource) && last.opening == *opening) {
                Some(last) => last.has_tls &= has_tls,
                None => found.push(Entrance { resource, opening: opening.clone(), has_tls }),
            }
        }
        found
    }

    /// Whether any port of the workload at this position can be reached.
    pub fn is_open(&self, at: usize) -> bool {
        let workload = &self.topology.workloads[at];
        let is_declared = |target: &String| {
            target.parse::<i64>().is_ok()
                || workload.pod.ports().any(|(_, port)| name_of(port).as_ref() == Some(target))
        };
        let mut targets =
            self.topology.selections_of[at].iter().flat_map(|&selection| self.by_target[selection].keys());
        workload.host_network().is_some() || !workload.host_ports().is_empty() || targets.any(is_declared)
    }

    /// The ways to one port of the workload at this position, but for those that are `reported`.
    pub fn to(&self, at: usize, number: i64, reported: &mut Reported) -> Vec<Entrance<'a>> {
        let workload = &self.topology.workloads[at];
        let has_number = |port: &Node| port.get("containerPort").and_then(Node::as_integer) == Some(number);
        let on_host =
            workload.host_ports().into_iter().filter(|port| has_number(port.declaration)).map(|port| port.opening);
        let openings = workload.host_network().map_or_else(|| on_host.collect(), |opening| vec![opening]);
        let own = |opening| Entrance { resource: workload.resource, opening, has_tls: false };
        let mut found: Vec<_> = openings.into_iter().map(own).collect();
        let names = workload.pod.ports().filter(|(_, port)| has_number(port)).filter_map(|(_, port)| name_of(port));
        for target in names.chain([number.to_string()]) {
            for &selection in &self.topology.selections_of[at] {
                if let Some(entrances) = self.by_target[selection].get(&target)
                    && reported.insert((selection, target.clone()))
                {
                    found.extend_from_slice(entrances);
                }
            }
        }
        found
    }
}

fn name_of(port: &Node) -> Option<String> {
    port.get("name").map(json::compact)
}
