//! The listeners of a Gateway API Gateway. Its controller makes a Service for them, which git seldom holds.

use super::Field;
use crate::analysis::cluster_view::ClusterView;
use crate::resource::Resource;
use crate::yaml::Node;

const GATEWAY_LABEL: &str = "gateway.networking.k8s.io/gateway-name";
const ISTIO_SERVICE_TYPE: &str = "networking.istio.io/service-type";

/// A Gateway, or a set of listeners for one.
#[derive(Clone, Copy)]
pub struct ListenerHolder<'a> {
    resource: &'a Resource,
    /// Itself, or the parent of a set, if that is in the rendering.
    gateway: &'a Resource,
}

impl<'a> ListenerHolder<'a> {
    pub fn of(resource: &'a Resource, cluster: &'a ClusterView) -> Option<Self> {
        let id = resource.id();
        let parent = match id.kind.as_str() {
            _ if !id.group.starts_with("gateway.networking.") => return None,
            "Gateway" => None,
            "ListenerSet" | "XListenerSet" => {
                let reference = Field::spec(resource).get("parentRef");
                let namespace = reference.get("namespace").text_or(id.stored_namespace());
                let mut gateways = cluster.all("gateway.networking.k8s.io", "Gateway", namespace);
                gateways.find(|gateway| gateway.id().name == reference.get("name").text())
            }
            _ => return None,
        };
        Some(Self { resource, gateway: parent.unwrap_or(resource) })
    }

    pub fn listeners(self) -> impl Iterator<Item = Field<'a>> {
        Field::spec(self.resource).get("listeners").items()
    }

    /// An annotation that the controller puts on the Service. Istio copies the Gateway's own too.
    pub fn service_annotation(self, key: &str) -> Option<&'a Node> {
        self.gateway.annotation(key).or(self.gateway.body().dig(&["spec", "infrastructure", "annotations", key]))
    }

    fn class(self) -> &'a str {
        self.gateway.body().text_at(&["spec", "gatewayClassName"])
    }

    /// A Gateway gets a load balancer, unless Istio is told to give it a Service inside the cluster.
    pub fn stays_inside(self) -> bool {
        self.service_annotation(ISTIO_SERVICE_TYPE).map(Node::text) == Some("ClusterIP")
            || self.class().ends_with("waypoint")
    }

    /// As Istio names it.
    pub fn service_name(self) -> String {
        format!("{}-{}", self.gateway.id().name, self.class())
    }

    /// Whether git holds a Service for all its listeners after all, whose own rows then say how open they are.
    pub fn has_service_in(self, cluster: &ClusterView) -> bool {
        let (id, name) = (self.gateway.id(), self.service_name());
        let is_its_own =
            |service: &&Resource| service.id().name == name || service.label(GATEWAY_LABEL) == Some(&id.name);
        let services = cluster.all_built_in("Service", id.stored_namespace()).filter(is_its_own);
        let ports = services.flat_map(|service| service.body().items_at(&["spec", "ports"]));
        let numbers: Vec<_> = ports.map(|port| port.text_at(&["port"])).collect();
        self.listeners().all(|listener| numbers.contains(&listener.get("port").text()))
    }
}
