//! The listeners of a Gateway API Gateway. Its controller makes a Service for them, which git seldom holds.

use super::front::port_key;
use super::istio_service::IstioService;
use super::{Field, GATEWAY_LABEL, PortKey, Proxy};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::clouds::is_marked_internal;
use crate::analysis::exposure::{Reach, Service, Topology};
use crate::k8s::LabelSelector;
use crate::resource::Resource;
use crate::yaml::Node;

const OLD_GATEWAY_LABEL: &str = "istio.io/gateway-name";

/// A Gateway, or a set of listeners for one.
pub struct ListenerHolder<'a> {
    resource: &'a Resource,
    /// Itself, or the parent of a set, if that is in the rendering.
    pub gateway: &'a Resource,
    cluster: &'a ClusterView,
    of_istio: Option<IstioService>,
}

impl<'a> ListenerHolder<'a> {
    pub fn of(resource: &'a Resource, topology: &Topology<'a>) -> Option<Self> {
        let (id, cluster) = (resource.id(), topology.cluster);
        let parent = match id.kind.as_str() {
            _ if !id.group.starts_with("gateway.networking.") => return None,
            "Gateway" => None,
            "ListenerSet" | "XListenerSet" => {
                let reference = Field::spec(resource).get("parentRef");
                let namespace = reference.get("namespace").text_or(id.stored_namespace());
                cluster.find_named("gateway.networking.k8s.io", "Gateway", namespace, reference.get("name").text())
            }
            _ => return None,
        };
        let gateway = parent.unwrap_or(resource);
        Some(Self { resource, gateway, cluster, of_istio: IstioService::of(gateway, topology) })
    }

    /// A Gateway takes no set of listeners unless it says so.
    pub fn is_attached(&self) -> bool {
        let allowed = Field::spec(self.gateway).get("allowedListeners");
        std::ptr::eq(self.resource, self.gateway) || lets_in(&allowed, "None", self.resource, self.cluster)
    }

    /// None for a set that is not attached.
    pub fn listeners(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        Field::spec(self.resource).get("listeners").only_if(self.is_attached()).items()
    }

    /// A Gateway gets a load balancer, unless Istio is told otherwise.
    pub fn reach(&self) -> Reach {
        self.of_istio.as_ref().map_or(Reach::LoadBalancer, |service| service.reach)
    }

    /// Istio gives the Service the Gateway's own annotations, unless `infrastructure` has some.
    pub fn is_marked_internal(&self) -> bool {
        let body = self.gateway.body();
        let given = body.dig(&["spec", "infrastructure", "annotations"]).or(body.dig(&["metadata", "annotations"]));
        let of_parameters = |key: &str| self.of_istio.as_ref()?.annotation(key);
        self.reach() == Reach::LoadBalancer && is_marked_internal(|key| of_parameters(key).or(given?.get(key)))
    }

    pub fn proxy(&self) -> Proxy {
        match self.of_istio {
            Some(_) if self.reach() != Reach::Host => Proxy::BesideGateway(self.gateway.id().namespace.to_string()),
            _ => Proxy::Unknown,
        }
    }

    /// For a Gateway that stays inside the cluster: the ports of Services that lead to this port of its pods.
    pub fn behind(&self, number: i64, topology: &Topology<'a>) -> Option<Vec<PortKey>> {
        let (own, id) = (self.of_istio.as_ref().filter(|own| own.reach == Reach::Cluster)?, self.gateway.id());
        let mut keys = vec![(id.stored_namespace().to_owned(), own.name.clone(), number)];
        let body = self.gateway.body();
        let given = body.dig(&["spec", "infrastructure", "labels"]).or(body.dig(&["metadata", "labels"]));
        let given = given.into_iter().flat_map(Node::entries).map(|(key, value)| (key.as_str(), value.text()));
        let added =
            [(GATEWAY_LABEL, &*id.name), (OLD_GATEWAY_LABEL, &id.name), ("service.istio.io/canonical-name", &own.name)];
        let labels: Vec<_> = given.chain(added).collect();
        for service in topology.gateway_index().selecting(id.stored_namespace(), &labels) {
            let ports =
                service.ports().filter(|port| port.target().and_then(Node::as_integer).is_none_or(|own| own == number));
            keys.extend(ports.map(|port| port_key(service, port.number())));
        }
        Some(keys)
    }

    /// Whether git holds a Service for all its listeners after all, whose own rows then say how open they are.
    pub fn has_its_service(&self, topology: &Topology<'a>) -> bool {
        let id = self.gateway.id();
        let usual_name = || format!("{}-{}", id.name, self.gateway.body().text_at(&["spec", "gatewayClassName"]));
        let name = self.of_istio.as_ref().map_or_else(usual_name, |own| own.name.clone());
        let named = self.cluster.find_built_in("Service", id.stored_namespace(), &name).and_then(Service::of);
        let own = topology.gateway_index().services_of(self.gateway).into_iter().chain(named);
        let ports = own.flat_map(|service| service.items("ports"));
        let numbers: Vec<_> = ports.map(|port| port.text_at(&["port"])).collect();
        self.listeners().all(|listener| numbers.contains(&listener.get("port").text()))
    }
}

/// Whether `allowedRoutes` or `allowedListeners` takes in the namespace of `guest`, or may.
pub fn lets_in(allowed: &Field<'_>, default: &'static str, guest: &Resource, cluster: &ClusterView) -> bool {
    let (namespace, rule) = (guest.id().stored_namespace(), allowed.get("namespaces"));
    let is_let_in = match rule.get("from").text_or(default) {
        "Same" => namespace == allowed.namespace(),
        "Selector" => rule
            .get("selector")
            .node()
            .is_none_or(|selector| LabelSelector::of(selector).matches(|key| cluster.namespace_label(namespace, key))),
        "None" => false,
        _ => true,
    };
    is_let_in || allowed.is_unknown() || guest.is_unknown_text(namespace)
}
