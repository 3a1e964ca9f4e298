//! What belongs to a Gateway API Gateway by a label, so that many Gateways cost no more each.

use rustc_hash::FxHashMap;

use crate::analysis::exposure::{Service, Topology};
use crate::resource::Resource;

/// Controllers put this on the pods and the Service that they make for a Gateway.
pub const GATEWAY_LABEL: &str = "gateway.networking.k8s.io/gateway-name";
pub const CLASS_DEFAULTS: &str = "gateway.istio.io/defaults-for-class";

/// The Services and ConfigMaps of one cluster.
#[derive(Default)]
pub struct GatewayIndex<'a> {
    /// By namespace and the Gateway's name.
    labelled: FxHashMap<(&'a str, &'a str), Vec<Service<'a>>>,
    /// By namespace and one pair of the selector.
    selecting: FxHashMap<(&'a str, &'a str, &'a str), Vec<Service<'a>>>,
    class_defaults: FxHashMap<&'a str, Vec<&'a Resource>>,
}

impl<'a> GatewayIndex<'a> {
    pub fn new(topology: &Topology<'a>) -> Self {
        let mut index = Self::default();
        for &service in &topology.services {
            let namespace = service.resource.id().stored_namespace();
            if let Some(gateway) = service.resource.label(GATEWAY_LABEL) {
                index.labelled.entry((namespace, gateway)).or_default().push(service);
            }
            if let Some((key, value)) = service.field("selector").and_then(|selector| selector.entries().last()) {
                index.selecting.entry((namespace, key, value.text())).or_default().push(service);
            }
        }
        for map in topology.cluster.resources.iter().filter(|resource| resource.id().is_core("ConfigMap")) {
            if let Some(class) = map.label(CLASS_DEFAULTS) {
                index.class_defaults.entry(class).or_default().push(map);
            }
        }
        index
    }

    /// The Services that are labelled as this Gateway's.
    pub fn services_of(&self, gateway: &Resource) -> Vec<Service<'a>> {
        self.labelled.get(&(gateway.id().stored_namespace(), &gateway.id().name)).cloned().unwrap_or_default()
    }

    /// The Services that select pods with these labels.
    pub fn selecting(&self, namespace: &str, labels: &[(&str, &str)]) -> Vec<Service<'a>> {
        let candidates =
            labels.iter().filter_map(|(key, value)| self.selecting.get(&(namespace, key, value))).flatten();
        let selects = |service: &Service<'a>| {
            let pairs = service.resource.body().entries_at(&["spec", "selector"]);
            pairs.iter().all(|(key, value)| labels.contains(&(key, value.text())))
        };
        candidates.copied().filter(selects).collect()
    }

    /// Istio's defaults for a GatewayClass. They count only in istiod's namespace, which git may not show.
    pub fn class_defaults(&self, class: &str) -> Vec<&'a Resource> {
        self.class_defaults.get(class).cloned().unwrap_or_default()
    }
}
