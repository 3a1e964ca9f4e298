//! A Service, read with the defaults that the API server fills in.

use rustc_hash::FxHashMap;

use super::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// Who can connect to a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// Pods only.
    Cluster,
    /// Whoever can reach any node.
    Nodes,
    /// Whoever can reach the load balancer.
    LoadBalancer,
    /// Whoever can reach one of the Service's `externalIPs`.
    ExternalIp,
    /// Whoever can reach a node that runs the pod.
    Host,
    /// Whoever can reach a gateway with a route to it. Nothing else opens the port.
    Route,
}

impl std::fmt::Display for Reach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Cluster => "cluster",
            Self::Nodes => "every node",
            Self::LoadBalancer => "load balancer",
            Self::ExternalIp => "external IP",
            Self::Host => "host",
            Self::Route => "route",
        })
    }
}

/// The `type` of a Service.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServiceType {
    ClusterIp,
    NodePort,
    LoadBalancer,
    ExternalName,
    /// Text that the API server refuses.
    Invalid,
}

/// A resource that is known to be a Service.
#[derive(Clone, Copy)]
pub struct Service<'a> {
    pub resource: &'a Resource,
}

/// A node port that a Service asks for by number.
pub struct Pin {
    pub number: i64,
    pub path: FieldPath,
}

/// An entry of `spec.ports`.
pub struct ServicePort<'a> {
    pub path: FieldPath,
    pub node: &'a Node,
}

/// Zero stands for "not set" in every number of a Service.
fn number(node: Option<&Node>) -> Option<i64> {
    node?.as_integer().filter(|&number| number != 0)
}

impl<'a> ServicePort<'a> {
    pub fn name(&self) -> &'a str {
        self.node.text_at(&["name"])
    }

    pub fn number(&self) -> i64 {
        number(self.node.get("port")).unwrap_or_default()
    }

    pub fn protocol(&self) -> &'a str {
        Some(self.node.text_at(&["protocol"])).filter(|protocol| !protocol.is_empty()).unwrap_or("TCP")
    }

    pub fn node_port(&self) -> Option<i64> {
        number(self.node.get("nodePort"))
    }

    /// The name or number of the pod's port.
    pub fn target(&self) -> Option<&'a Node> {
        let is_set = |target: &&Node| !target.text().is_empty() && target.as_integer() != Some(0);
        self.node.get("targetPort").filter(is_set).or(self.node.get("port"))
    }
}

impl<'a> Service<'a> {
    pub fn of(resource: &'a Resource) -> Option<Self> {
        resource.id().is_core("Service").then_some(Self { resource })
    }

    /// A field of `spec`; a null counts as absent.
    pub fn field(self, key: &str) -> Option<&'a Node> {
        self.resource.body().dig(&["spec", key]).filter(|value| !value.is_null())
    }

    pub fn text(self, key: &str) -> &'a str {
        self.field(key).map_or("", Node::text)
    }

    pub fn items(self, key: &str) -> &'a [Node] {
        self.field(key).map_or(&[], Node::items)
    }

    /// For messages.
    pub fn type_name(self) -> &'a str {
        Some(self.text("type")).filter(|written| !written.is_empty()).unwrap_or("ClusterIP")
    }

    pub fn service_type(self) -> ServiceType {
        match self.text("type") {
            "" | "ClusterIP" => ServiceType::ClusterIp,
            "NodePort" => ServiceType::NodePort,
            "LoadBalancer" => ServiceType::LoadBalancer,
            "ExternalName" => ServiceType::ExternalName,
            _ => ServiceType::Invalid,
        }
    }

    pub fn is_headless(self) -> bool {
        self.text("clusterIP") == "None"
    }

    pub fn has_node_ports(self) -> bool {
        matches!(self.service_type(), ServiceType::NodePort | ServiceType::LoadBalancer)
    }

    pub fn needs_health_check(self) -> bool {
        self.service_type() == ServiceType::LoadBalancer && self.text("externalTrafficPolicy") == "Local"
    }

    pub fn health_check_port(self) -> Option<i64> {
        number(self.field("healthCheckNodePort"))
    }

    fn is_unknown(self, key: &str) -> bool {
        self.field(key).is_some_and(|value| self.resource.is_unknown(value))
    }

    pub fn reach(self) -> Reach {
        match self.service_type() {
            ServiceType::LoadBalancer => Reach::LoadBalancer,
            ServiceType::NodePort => Reach::Nodes,
            // In doubt, a port is open.
            _ if self.is_unknown("type") => Reach::LoadBalancer,
            ServiceType::ClusterIp if !self.items("externalIPs").is_empty() || self.is_unknown("externalIPs") => {
                Reach::ExternalIp
            }
            _ => Reach::Cluster,
        }
    }

    /// The field that makes it reachable from outside, if it is.
    pub fn opening(self) -> Option<FieldPath> {
        match self.reach() {
            Reach::Cluster => None,
            Reach::ExternalIp => Some(FieldPath::of(&["spec", "externalIPs"])),
            _ => Some(FieldPath::of(&["spec", "type"])),
        }
    }

    pub fn ports(self) -> impl Iterator<Item = ServicePort<'a>> {
        let path = |index| FieldPath(vec![Step::key("spec"), Step::key("ports"), Step::Index(index)]);
        self.items("ports").iter().enumerate().map(move |(index, node)| ServicePort { path: path(index), node })
    }

    /// What the server would have to allocate. The protocols of one port number share its first pin.
    pub fn pins(self) -> Vec<Pin> {
        let mut first_pins = FxHashMap::default();
        let mut pins = vec![];
        if !self.has_node_ports() {
            return pins;
        }
        for port in self.ports() {
            let Some(number) = port.node_port() else { continue };
            if first_pins.get(&port.number()) != Some(&number) {
                first_pins.entry(port.number()).or_insert(number);
                pins.push(Pin { number, path: port.path.key("nodePort") });
            }
        }
        let health_check = if self.needs_health_check() { self.health_check_port() } else { None };
        pins.extend(health_check.map(|number| Pin { number, path: FieldPath::of(&["spec", "healthCheckNodePort"]) }));
        pins
    }
}
