//! The fields by which custom kinds refer to resources that may be in another namespace. One more costs a row.

use super::Id;

/// One such field.
pub struct CustomReference {
    group: &'static str,
    /// The kinds that have it, with spaces between.
    kinds: &'static str,
    /// From `spec`, through the items of any list on the way.
    pub path: &'static str,
    pub form: Form,
    /// A group and a kind. `Pod` stands for every workload.
    pub target: (&'static str, &'static str),
    /// What an object with no `kind` means.
    pub usual_kind: &'static str,
}

/// How a reference is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// `NAME` or `NAMESPACE/NAME`.
    IstioName,
    /// A map with a `name`, and perhaps a `namespace`, a `kind` and a `group`.
    Object,
    /// A label selector, for the namespaces that `spec.namespaceSelector` gives as the Prometheus operator reads it.
    Selector,
}

const ISTIO: &str = "networking.istio.io";
const GATEWAY_API: &str = "gateway.networking.k8s.io";
const PROMETHEUS: &str = "monitoring.coreos.com";
const VICTORIA_METRICS: &str = "operator.victoriametrics.com";
const TRAEFIK: &str = "traefik.io";
const ROUTES: &str = "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute";

const REFERENCES: &[CustomReference] = &[
    row(ISTIO, "VirtualService", "gateways", Form::IstioName, (ISTIO, "Gateway")),
    row(ISTIO, "VirtualService", "http.match.gateways", Form::IstioName, (ISTIO, "Gateway")),
    row(ISTIO, "VirtualService", "tls.match.gateways", Form::IstioName, (ISTIO, "Gateway")),
    row(ISTIO, "VirtualService", "tcp.match.gateways", Form::IstioName, (ISTIO, "Gateway")),
    row(ISTIO, "VirtualService", "http.delegate", Form::Object, (ISTIO, "VirtualService")),
    row(GATEWAY_API, ROUTES, "parentRefs", Form::Object, (GATEWAY_API, "Gateway")),
    row(GATEWAY_API, ROUTES, "parentRefs", Form::Object, (GATEWAY_API, "ListenerSet")).usually("Gateway"),
    row(GATEWAY_API, "ListenerSet", "parentRef", Form::Object, (GATEWAY_API, "Gateway")),
    row(TRAEFIK, "IngressRoute", "routes.middlewares", Form::Object, (TRAEFIK, "Middleware")),
    row(TRAEFIK, "IngressRoute", "routes.services", Form::Object, (TRAEFIK, "TraefikService")).usually("Service"),
    row(PROMETHEUS, "ServiceMonitor", "selector", Form::Selector, ("", "Service")),
    row(PROMETHEUS, "PodMonitor", "selector", Form::Selector, ("", "Pod")),
    row(VICTORIA_METRICS, "VMServiceScrape", "selector", Form::Selector, ("", "Service")),
    row(VICTORIA_METRICS, "VMPodScrape", "selector", Form::Selector, ("", "Pod")),
];

const fn row(
    group: &'static str,
    kinds: &'static str,
    path: &'static str,
    form: Form,
    target: (&'static str, &'static str),
) -> CustomReference {
    CustomReference { group, kinds, path, form, target, usual_kind: target.1 }
}

impl CustomReference {
    const fn usually(self, usual_kind: &'static str) -> Self {
        Self { usual_kind, ..self }
    }
}

/// The references that a resource of this kind can have.
pub fn held_by(id: &Id) -> impl Iterator<Item = &'static CustomReference> {
    REFERENCES.iter().filter(|own| id.group == own.group && own.kinds.split(' ').any(|kind| id.kind == kind))
}
