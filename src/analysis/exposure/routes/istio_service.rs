//! The Service that Istio makes for a Gateway API Gateway of one of its own classes.

use super::gateway_index::CLASS_DEFAULTS;
use crate::analysis::exposure::{Reach, Topology};
use crate::k8s::data_entries;
use crate::resource::Resource;
use crate::yaml::{Node, parse};

const SERVICE_TYPE: &str = "networking.istio.io/service-type";
const NAME_OVERRIDE: &str = "gateway.istio.io/name-override";

/// A controller of Istio, the class that Istio makes for it, and the type of its Gateways' Services.
const CONTROLLERS: [(&str, &str, &str); 5] = [
    ("istio.io/gateway-controller", "istio", "LoadBalancer"),
    ("istio.io/mesh-controller", "istio-waypoint", "ClusterIP"),
    ("istio.io/eastwest-controller", "istio-east-west", "LoadBalancer"),
    ("istio.io/agentgateway-controller", "istio-agentgateway", "LoadBalancer"),
    ("istio.io/agentgateway-waypoint-controller", "istio-agentgateway-waypoint", "ClusterIP"),
];

/// What Istio's template gives, with the Gateway's parameters merged over it.
pub struct IstioService {
    pub name: String,
    pub reach: Reach,
    /// The patches for the Service, in the order in which Istio applies them.
    patches: Vec<Node>,
}

impl IstioService {
    /// `None` for a Gateway of another controller, and for one whose addresses name Services that people made.
    pub fn of(gateway: &Resource, topology: &Topology<'_>) -> Option<Self> {
        let (body, namespace) = (gateway.body(), gateway.id().stored_namespace());
        let class = body.text_at(&["spec", "gatewayClassName"]);
        let definition = topology.cluster.find_named("gateway.networking.k8s.io", "GatewayClass", "", class);
        let controller = definition.map(|own| own.body().text_at(&["spec", "controllerName"]));
        let (_, own_class, usual_type) = CONTROLLERS.into_iter().find(|(own_controller, own_class, _)| {
            controller.map_or(*own_class == class, |name| name == *own_controller)
        })?;
        match body.items_at(&["spec", "addresses"]) {
            [] => {}
            [only] if matches!(only.text_at(&["type"]), "" | "IPAddress") => {}
            _ => return None,
        }
        let usual_name =
            if own_class == "istio" { format!("{}-{class}", gateway.id().name) } else { gateway.id().name.to_string() };
        let name = gateway.annotation(NAME_OVERRIDE).map_or(usual_name, |name| name.text().to_owned());
        let parameters = body.dig(&["spec", "infrastructure", "parametersRef", "name"]);
        let parameters = parameters.map(|name| topology.cluster.find_built_in("ConfigMap", namespace, name.text()));
        let defaults = topology.gateway_index().class_defaults(class).into_iter().map(Some);
        let (mut patches, mut is_in_doubt, mut is_on_host) = (vec![], false, false);
        for holder in defaults.chain(parameters) {
            let Some(holder) = holder.filter(|holder| !holder.has_unknown_data()) else {
                is_in_doubt = true;
                continue;
            };
            let may_be_unread = holder.label(CLASS_DEFAULTS).is_some() && holder.id().namespace != "istio-system";
            for entry in data_entries(holder.body()) {
                match (entry.key.as_str(), parse::embedded(entry.written.text())) {
                    // Defaults that Istio may not read can open a Gateway, and cannot close one.
                    ("service", Some(patch)) if may_be_unread && patch.text_at(&["spec", "type"]) == "ClusterIP" => {}
                    ("service", Some(patch)) => patches.push(patch),
                    ("service", None) => is_in_doubt = true,
                    ("deployment", Some(patch)) => is_on_host |= patch.any(&takes_a_host_port),
                    _ => {}
                }
            }
        }
        let last = |key| patches.iter().rev().find_map(|patch| patch.dig(&["spec", key]));
        let reach = match last("type").or(gateway.annotation(SERVICE_TYPE)).map_or(usual_type, Node::text) {
            _ if is_in_doubt => Reach::LoadBalancer,
            "NodePort" => Reach::Nodes,
            "ClusterIP" if last("externalIPs").is_some_and(|list| !list.is_empty_collection()) => Reach::ExternalIp,
            "ClusterIP" if is_on_host => Reach::Host,
            "ClusterIP" => Reach::Cluster,
            _ => Reach::LoadBalancer,
        };
        Some(Self { name, reach, patches })
    }

    /// One that the parameters set.
    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.patches.iter().rev().find_map(|patch| patch.dig(&["metadata", "annotations", key]))
    }
}

fn takes_a_host_port(node: &Node) -> bool {
    node.get("hostPort").is_some() || node.is_true_at(&["hostNetwork"])
}
