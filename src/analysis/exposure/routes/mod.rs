//! Reads routes. Each family has a file, which tells a [`Reader`] what its resources lead to.
//!
//! A family reports backends and ways in, or gives up on a resource with a reason. Whether a gate is open is
//! decided later, in `routing`.

mod field;
mod front;
mod gateway_api;
mod gateway_index;
mod hosts;
mod ingress;
mod istio;
mod istio_service;
mod listeners;
mod nginx;
mod openshift;
mod refusal;
mod traefik;

use std::sync::Arc;

use super::Topology;
use crate::resource::Resource;
use crate::yaml::Node;
pub use field::Field;
pub use front::port_key;
pub use gateway_index::{GATEWAY_LABEL, GatewayIndex};
use hosts::common_hosts;
pub use hosts::{covers_host, service_named};
pub use istio::servers::{Server as IstioServer, gateway_named};
pub use listeners::ListenerHolder;
pub use refusal::{Cause, Refusal};

/// Groups, and those of their kinds that expose something which we do not follow.
const NOT_FOLLOWED: [(&str, &str); 11] = [
    ("apisix.apache.org", "ApisixRoute"),
    ("configuration.konghq.com", "TCPIngress UDPIngress"),
    ("elbv2.k8s.aws", "TargetGroupBinding"),
    ("gateway.solo.io", "VirtualService"),
    ("getambassador.io", "Mapping TCPMapping"),
    ("k8s.nginx.org", "TransportServer VirtualServer"),
    ("networking.gke.io", "MultiClusterIngress"),
    ("projectcontour.io", "HTTPProxy"),
    ("serving.knative.dev", "DomainMapping Route Service"),
    ("serving.kserve.io", "InferenceGraph InferenceService"),
    ("zalando.org", "RouteGroup"),
];
/// Hosts, paths, listeners and backends multiply. A resource with more combinations is counted as not followed.
const MOST_WAYS: usize = 20_000;

/// The namespace, name and number of a Service's port, which need not be in the rendering.
pub type PortKey = (String, String, i64);

/// Where callers enter. Routes that share a listener share one of these.
pub struct Gate {
    pub name: Option<String>,
    /// `None` if it is open, or may be. Otherwise it is as open as the most open of these.
    pub behind: Option<Vec<PortKey>>,
    /// Its listeners, which would say whether callers speak TLS, are not in the rendering.
    pub is_absent: bool,
    pub proxy: Proxy,
}

/// The pods that take a gate's callers, and connect to its backends.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Proxy {
    /// Positions among the workloads.
    Workloads(Arc<[usize]>),
    /// A controller makes them in the namespace that the Gateway names, which may be none.
    BesideGateway(String),
    Unknown,
}

impl Gate {
    fn open(name: Option<String>, proxy: Proxy) -> Arc<Self> {
        Arc::new(Self { name, behind: None, is_absent: false, proxy })
    }

    fn absent(name: String) -> Arc<Self> {
        Arc::new(Self { name: Some(name), behind: None, is_absent: true, proxy: Proxy::Unknown })
    }

    fn of(gateway: &Resource, behind: Option<Vec<PortKey>>, proxy: Proxy) -> Arc<Self> {
        let name = format!("{}/{}", gateway.id().stored_namespace(), gateway.id().name);
        Arc::new(Self { name: Some(name), behind, is_absent: false, proxy })
    }
}

/// How a route compares the path of a request with its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Matching {
    #[default]
    Prefix,
    Exact,
    Pattern,
}

/// What a caller asks for, and where.
#[derive(Clone)]
pub struct Way<'a> {
    pub gate: Arc<Gate>,
    /// `None` is any host.
    pub host: Option<String>,
    /// `None` for what is not HTTP.
    pub path: Option<(&'a str, Matching)>,
    pub tls: bool,
}

impl Way<'_> {
    fn for_each(hosts: Vec<Option<String>>, gate: &Arc<Gate>, tls: bool) -> impl Iterator<Item = Self> {
        hosts.into_iter().map(move |host| Way { gate: gate.clone(), host, path: None, tls })
    }
}

/// How a route names the port of a Service.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PortName<'a> {
    Any,
    Number(i64),
    Name(&'a str),
    /// The number on the pods' side.
    Target(i64),
}

impl<'a> PortName<'a> {
    fn parse(text: &'a str) -> Self {
        match text.parse() {
            _ if text.is_empty() => Self::Any,
            Ok(0) => Self::Any,
            Ok(number) => Self::Number(number),
            Err(_) => Self::Name(text),
        }
    }
}

/// The Service and port to which a route sends callers.
#[derive(Clone)]
pub struct Backend<'a> {
    /// The value that names the Service.
    pub written: Field<'a>,
    pub namespace: &'a str,
    pub name: &'a str,
    pub port: PortName<'a>,
    pub protocol: &'static str,
}

/// One backend, with every way by which callers come to it.
pub struct Route<'a> {
    pub backend: Backend<'a>,
    pub ways: Vec<Way<'a>>,
}

/// The routes of a cluster, as its resources are read one after another.
#[derive(Default)]
pub struct Reader<'a> {
    pub routes: Vec<Route<'a>>,
    /// What may open something and was not followed, each with the reason.
    pub not_followed: Vec<(&'a Resource, String)>,
    /// Backends in another namespace than their route, which no ReferenceGrant there allows.
    pub not_granted: Vec<Backend<'a>>,
    pub refusals: Vec<Refusal<'a>>,
}

impl<'a> Reader<'a> {
    pub fn read(topology: &Topology<'a>) -> Self {
        let (mut reader, resources) = (Self::default(), topology.cluster.resources.iter().map(|resource| &**resource));
        let in_group =
            |group: &'static str| resources.clone().filter(move |resource| resource.id().group.starts_with(group));
        let controllers = std::cell::LazyCell::new(|| nginx::controllers(topology));
        for resource in resources.clone() {
            match (resource.id().group.as_str(), resource.id().kind.as_str()) {
                ("networking.k8s.io" | "extensions", "Ingress") => ingress::read(&mut reader, resource, &controllers),
                ("traefik.io" | "traefik.containo.us", "IngressRoute" | "IngressRouteTCP" | "IngressRouteUDP") => {
                    traefik::read(&mut reader, resource, topology.cluster);
                }
                ("traefik.io" | "traefik.containo.us", "Middleware")
                    if Field::spec(resource).get("errors").exists() =>
                {
                    reader.give_up(resource, "the Service of its error pages is not followed");
                }
                ("route.openshift.io" | "", "Route") => openshift::read(&mut reader, resource),
                (group, kind)
                    if NOT_FOLLOWED
                        .iter()
                        .any(|known| known.0 == group && known.1.split(' ').any(|name| name == kind)) =>
                {
                    reader.give_up(resource, "routes of this kind are not followed");
                }
                _ => {}
            }
        }
        gateway_api::read(&mut reader, in_group("gateway.networking.").collect(), topology);
        istio::read(&mut reader, in_group("networking.istio.io").collect(), topology);
        nginx::read(&mut reader, topology);
        reader
    }

    fn give_up(&mut self, resource: &'a Resource, reason: impl Into<String>) {
        self.not_followed.push((resource, reason.into()));
    }

    /// Gives up on a resource unless it has a `spec`, and a list of maps or of text at each of these paths in it
    /// that it uses. A path goes through the items of the lists on its way.
    fn has_lists(&mut self, spec: &Field<'a>, paths: &str) -> bool {
        fn is_sound(node: &Node, keys: &[&str]) -> bool {
            match keys.split_first() {
                _ if node.is_null() => true,
                None => node.is_list(),
                Some(_) if node.is_list() => node.items().iter().all(|item| !item.is_list() && is_sound(item, keys)),
                Some((key, rest)) => node.is_map() && node.get(key).is_none_or(|inner| is_sound(inner, rest)),
            }
        }
        let is_wrong = |path: &&str| {
            !spec.node().is_some_and(|spec| spec.is_map() && is_sound(spec, &path.split('.').collect::<Vec<_>>()))
        };
        let wrong = paths.split(' ').find(is_wrong);
        wrong.inspect(|path| self.give_up(spec.resource(), format!("spec.{path} cannot be read"))).is_none()
    }

    /// Each way leads to each backend, with each of `paths` unless there is none.
    fn add(&mut self, backends: Vec<Backend<'a>>, ways: &[Way<'a>], paths: &[(&'a str, Matching)]) {
        if ways.is_empty() {
            return;
        }
        for backend in &backends {
            if ways.len().saturating_mul(paths.len().max(1)).saturating_mul(backends.len()) > MOST_WAYS {
                return self.give_up(backend.written.resource(), format!("one rule has more than {MOST_WAYS} ways in"));
            }
            let with_paths =
                ways.iter().flat_map(|way| paths.iter().map(|path| Way { path: Some(*path), ..way.clone() }));
            let ways = if paths.is_empty() { ways.to_vec() } else { with_paths.collect() };
            self.routes.push(Route { backend: backend.clone(), ways });
        }
    }
}
