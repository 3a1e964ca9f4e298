//! Which routes are open, and which ports of which Services they lead to.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::routes::{Backend, Gate, PortKey, PortName, Proxy, Reader, Refusal, Route, Way, port_key, service_named};
use super::{Reach, Service, ServiceType, Topology};
use crate::resource::Resource;
use crate::resource::service::ServicePort;
use crate::yaml::Node;

/// A cluster's routes, with the open ones indexed by the Service port that they lead to.
pub struct Routing<'a> {
    routes: Vec<Route<'a>>,
    services: Services<'a>,
    /// For a Service, by its address in memory, and a port's position in it: the open ways to that port.
    open: FxHashMap<(*const Resource, usize), Vec<(usize, usize)>>,
    /// The open ways to Services that are not in the rendering, in the order of the routes.
    absent: Vec<(usize, usize)>,
    /// What may open something and was not followed, each with the reason.
    pub not_followed: Vec<(&'a Resource, String)>,
    /// Backends in another namespace than their route, which no ReferenceGrant there allows.
    pub not_granted: Vec<Backend<'a>>,
    pub refusals: Vec<Refusal<'a>>,
}

/// By namespace and name. One that names no namespace is under an empty one too, since it may be applied to any.
#[derive(Default)]
struct Services<'a>(FxHashMap<(&'a str, &'a str), Vec<Service<'a>>>);

fn is_named(port: &ServicePort<'_>, wanted: PortName<'_>) -> bool {
    match wanted {
        PortName::Any => true,
        // Zero is a number that is not known.
        PortName::Number(number) => port.number() == number || port.number() == 0,
        PortName::Name(name) => port.name() == name,
        PortName::Target(number) => {
            port.target().is_none_or(|target| target.as_integer().is_none_or(|own| own == number))
        }
    }
}

impl<'a> Services<'a> {
    fn named(&self, namespace: &'a str, name: &'a str) -> &[Service<'a>] {
        self.0.get(&(namespace, name)).or_else(|| self.0.get(&("", name))).map_or(&[], Vec::as_slice)
    }

    /// The Services that a backend leads to, each with the position of a port.
    fn ports(&self, backend: &Backend<'a>) -> Vec<(Service<'a>, usize)> {
        let named = self.named(backend.namespace, backend.name);
        let aliases = named.iter().filter(|service| service.service_type() == ServiceType::ExternalName);
        let aliased = aliases.filter_map(|alias| service_named(alias.text("externalName"), backend.namespace));
        let mut found = vec![];
        for &service in named.iter().chain(aliased.flat_map(|(namespace, name)| self.named(namespace, name))) {
            let fitting = |wanted| {
                service
                    .ports()
                    .enumerate()
                    .filter(move |(_, port)| is_named(port, wanted) && port.protocol() == backend.protocol)
            };
            let mut ports: Vec<_> = fitting(backend.port).collect();
            // A named target may be any number, but a port that says the number is surely the one.
            if let PortName::Target(number) = backend.port
                && ports.iter().any(|(_, port)| port.target().and_then(Node::as_integer) == Some(number))
            {
                ports.retain(|(_, port)| port.target().and_then(Node::as_integer) == Some(number));
            }
            found.extend(ports.into_iter().map(|(at, _)| (service, at)));
        }
        found
    }
}

fn key(service: Service<'_>, at: usize) -> PortKey {
    port_key(service, service.items("ports")[at].get("port").and_then(Node::as_integer).unwrap_or_default())
}

impl<'a> Routing<'a> {
    pub fn new(topology: &Topology<'a>) -> Self {
        let Reader { routes, not_followed, not_granted, refusals } = Reader::read(topology);
        let (services, open, absent) = Default::default();
        let mut routing = Self { routes, services, open, absent, not_followed, not_granted, refusals };
        if routing.routes.is_empty() {
            return routing;
        }
        for &service in &topology.services {
            let id = service.resource.id();
            for namespace in [id.stored_namespace()].into_iter().chain(id.namespace.is_empty().then_some("")) {
                routing.services.0.entry((namespace, &id.name)).or_default().push(service);
            }
        }
        routing.spread(topology);
        routing
    }

    /// Starts from the gates and ports that are open, and opens what lies behind each.
    fn spread(&mut self, topology: &Topology<'a>) {
        let services = &self.services;
        let (mut ways_of, mut gates_behind) =
            (FxHashMap::<*const Gate, Vec<_>>::default(), FxHashMap::<&PortKey, Vec<_>>::default());
        let mut open_gates = vec![];
        for (route, Route { ways, .. }) in self.routes.iter().enumerate() {
            for (way, Way { gate, .. }) in ways.iter().enumerate() {
                let known = ways_of.entry(Arc::as_ptr(gate)).or_default();
                match &gate.behind {
                    _ if !known.is_empty() => {}
                    Some(ports) => {
                        for port in ports {
                            gates_behind.entry(port).or_default().push(Arc::as_ptr(gate));
                        }
                    }
                    None => open_gates.push(Arc::as_ptr(gate)),
                }
                known.push((route, way));
            }
        }
        for &service in topology.services.iter().filter(|service| service.reach() != Reach::Cluster) {
            open_gates.extend(
                (0..service.items("ports").len()).filter_map(|at| gates_behind.remove(&key(service, at))).flatten(),
            );
        }
        let (mut targets, mut given_up) = (FxHashMap::default(), FxHashSet::default());
        while let Some(gate) = open_gates.pop() {
            for (route, way) in ways_of.remove(&gate).unwrap_or_default() {
                let backend = &self.routes[route].backend;
                let ports = targets.entry(route).or_insert_with(|| services.ports(backend));
                for &(service, at) in &*ports {
                    self.open.entry((service.resource, at)).or_default().push((route, way));
                    open_gates.extend(gates_behind.remove(&key(service, at)).unwrap_or_default());
                }
                // Istio makes the Service of a Gateway, so a route can lead to one that no file holds.
                let number = if let PortName::Number(number) = backend.port { number } else { 0 };
                open_gates.extend(
                    gates_behind
                        .remove(&(backend.namespace.to_owned(), backend.name.to_owned(), number))
                        .unwrap_or_default(),
                );
                if services.named(backend.namespace, backend.name).is_empty() {
                    self.absent.push((route, way));
                } else if ports.is_empty() && given_up.insert(route) {
                    let reason = "it leads to a port that is not in the rendering";
                    self.not_followed.push((backend.written.resource(), reason.to_owned()));
                }
            }
        }
        for ways in self.open.values_mut() {
            ways.sort_unstable();
        }
        self.absent.sort_unstable();
    }

    /// The open ways to the port at this position of a Service.
    pub fn to(&self, service: Service<'a>, at: usize) -> impl Iterator<Item = (&Backend<'a>, &Way<'a>)> {
        let ways = self.open.get(&(std::ptr::from_ref(service.resource), at)).into_iter().flatten();
        ways.map(|position| self.way_at(*position))
    }

    /// The open ways to Services that no file holds, such as those of a chart that was not rendered.
    pub fn to_absent_services(&self) -> impl Iterator<Item = (&Backend<'a>, &Way<'a>)> {
        self.absent.iter().map(|position| self.way_at(*position))
    }

    /// For every route, open or not: the pods that connect, and the Service and position of each port that it leads to.
    pub fn connections(&self) -> impl Iterator<Item = (&Backend<'a>, &Proxy, Service<'a>, usize)> {
        self.routes.iter().flat_map(|Route { backend, ways }| {
            let mut proxies: Vec<_> = ways.iter().map(|way| &way.gate.proxy).collect();
            proxies.dedup();
            let ports = self.services.ports(backend);
            let to_each_port = |proxy| ports.iter().map(move |&(service, at)| (backend, proxy, service, at));
            proxies.into_iter().flat_map(to_each_port).collect::<Vec<_>>()
        })
    }

    /// The hosts that routes name.
    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.routes.iter().flat_map(|route| &route.ways).filter_map(|way| way.host.as_deref())
    }

    fn way_at(&self, (route, way): (usize, usize)) -> (&Backend<'a>, &Way<'a>) {
        (&self.routes[route].backend, &self.routes[route].ways[way])
    }
}
