//! The ways from outside the cluster to a pod.

use rustc_hash::{FxHashMap, FxHashSet};

use super::topology::has_labels;
use super::{Reach, Topology};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step, json};

/// A way in from outside.
#[derive(Clone)]
pub struct Entrance<'a> {
    /// The resource and field that open it.
    pub resource: &'a Resource,
    pub opening: FieldPath,
    /// Whether it leads through a gateway, which may end TLS.
    pub is_routed: bool,
}

/// By the namespace and name of a Service, the routes to it and the port that each names, if any.
type Routes<'a> = FxHashMap<(&'a str, String), Vec<(Entrance<'a>, Option<i64>)>>;

pub struct Entrances<'t, 'a> {
    topology: &'t Topology<'a>,
    /// For each selection, the ways in through its Services, by the name or number of the pods' port.
    by_target: Vec<FxHashMap<String, Vec<Entrance<'a>>>>,
}

/// The selections and target ports whose entrances a rule has been given already.
pub type Reported = FxHashSet<(usize, String)>;

impl<'t, 'a> Entrances<'t, 'a> {
    pub fn new(topology: &'t Topology<'a>) -> Self {
        let routes = routes(topology);
        let mut by_target = vec![FxHashMap::<_, Vec<_>>::default(); topology.selections.len()];
        for (selection, found) in topology.selections.iter().zip(&mut by_target) {
            for service in &selection.services {
                let id = service.resource.id();
                let routes =
                    routes.get(&(id.effective_namespace(), id.name.to_string())).map_or(&[][..], Vec::as_slice);
                for port in service.ports() {
                    let direct = service.opening().map(|opening| Entrance {
                        resource: service.resource,
                        opening,
                        is_routed: false,
                    });
                    let routed =
                        routes.iter().filter(|(_, wanted)| wanted.is_none_or(|wanted| wanted == port.number()));
                    for entrance in direct.into_iter().chain(routed.map(|(entrance, _)| entrance.clone())) {
                        found.entry(port.target().map(json::compact).unwrap_or_default()).or_default().push(entrance);
                    }
                }
            }
        }
        Self { topology, by_target }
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
        let own = |opening| Entrance { resource: workload.resource, opening, is_routed: false };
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

fn istio<'a>(topology: &Topology<'a>, kind: &'static str) -> impl Iterator<Item = &'a Resource> {
    let resources = topology.resources.iter().map(|resource| &**resource);
    resources.filter(move |resource| resource.id().kind == kind && resource.id().group == "networking.istio.io")
}

/// The names of the Gateways whose pods an open Service selects.
fn open_gateways<'a>(topology: &Topology<'a>) -> FxHashSet<&'a str> {
    let open = topology
        .selections
        .iter()
        .filter(|selection| selection.services.iter().any(|service| service.reach() != Reach::Cluster));
    let mut is_open = FxHashMap::default();
    let selects_an_open_pod = |gateway: &&Resource| {
        gateway.body().dig(&["spec", "selector"]).is_some_and(|selector| {
            let mut pods = open.clone().flat_map(|selection| topology.selected_by(selection));
            *is_open
                .entry(json::compact(selector))
                .or_insert_with(|| pods.any(|workload| has_labels(workload.pod.labels(), selector)))
        })
    };
    istio(topology, "Gateway").filter(selects_an_open_pod).map(|gateway| gateway.id().name.as_str()).collect()
}

/// The destinations of the VirtualServices that are bound to an open gateway.
fn routes<'a>(topology: &Topology<'a>) -> Routes<'a> {
    let (gateways, mut found) = (open_gateways(topology), Routes::default());
    let is_open = |name: &Node| name.text().rsplit('/').next().is_some_and(|name| gateways.contains(name));
    for route in istio(topology, "VirtualService")
        .filter(|route| route.body().items_at(&["spec", "gateways"]).iter().any(is_open))
    {
        route.body().for_each_scalar(&mut FieldPath::default(), &mut |path, _| {
            if path.ends_with(&[Step::key("destination"), Step::key("host")]) {
                let destination = route.body().closest(&path[..path.len() - 1]);
                let mut host = destination.text_at(&["host"]).split('.');
                let (name, namespace) =
                    (host.next().unwrap_or_default(), host.next().unwrap_or(route.id().effective_namespace()));
                let port = destination.dig(&["port", "number"]).and_then(Node::as_integer);
                let entrance = Entrance { resource: route, opening: path.clone(), is_routed: true };
                found.entry((namespace, name.to_owned())).or_default().push((entrance, port));
            }
        });
    }
    found
}
