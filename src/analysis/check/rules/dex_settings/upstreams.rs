//! Plain HTTP sent to a port that speaks TLS: by Istio to dex, or by dex to etcd.

use super::pod::{listeners, port_number};
use crate::analysis::check::dex::Dex;
use crate::analysis::check::etcd::Settings;
use crate::analysis::check::{Context, Findings};
use crate::analysis::exposure::Service;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

pub fn check<'a>(dex: &Dex<'a>, context: &Context<'a>, findings: &mut Findings) {
    check_routes(dex, context, findings);
    check_etcd(dex, context, findings);
}

/// Whether `host`, written in the namespace of `holder`, is this Service.
fn names(host: &str, holder: &Resource, service: Service<'_>) -> bool {
    let (id, mut parts) = (service.resource.id(), host.split('.'));
    parts.next() == Some(&id.name) && parts.next().unwrap_or(holder.id().stored_namespace()) == id.stored_namespace()
}

fn istio<'a>(context: &Context<'a>, kind: &'static str) -> impl Iterator<Item = &'a Resource> {
    let all = context.cluster.resources.iter().map(|resource| &**resource);
    all.filter(move |resource| resource.id().kind == kind && resource.id().group == "networking.istio.io")
}

fn check_routes<'a>(dex: &Dex<'a>, context: &Context<'a>, findings: &mut Findings) {
    let Some(https) = listeners(dex).iter().find(|listener| listener.is_https).and_then(|own| own.port) else { return };
    let topology = context.topology;
    for &service in topology.selections_of[dex.at].iter().flat_map(|&at| &topology.selections[at].services) {
        let starts_tls = |rule: &Resource| {
            let host = rule.body().text_at(&["spec", "host"]);
            let is_tls = |node: &Node| matches!(node.text_at(&["tls", "mode"]), "SIMPLE" | "MUTUAL");
            (host.starts_with('*') || names(host, rule, service)) && rule.body().any(&is_tls)
        };
        if istio(context, "DestinationRule").any(starts_tls) {
            continue;
        }
        let leads_to_https = |number: Option<i64>| {
            service.ports().filter(|port| number.is_none_or(|number| number == port.number())).any(|port| {
                port.target().map_or(Some(port.number()), |target| port_number(dex.container.node, target))
                    == Some(https)
            })
        };
        for route in istio(context, "VirtualService") {
            for (index, rule) in route.body().items_at(&["spec", "http"]).iter().enumerate() {
                let mut destinations = rule.items_at(&["route"]).iter().filter_map(|way| way.get("destination"));
                if destinations.any(|destination| {
                    names(destination.text_at(&["host"]), route, service)
                        && leads_to_https(destination.dig(&["port", "number"]).and_then(Node::as_integer))
                }) {
                    let path = FieldPath::of(&["spec", "http"]).join(Step::Index(index));
                    let fix =
                        "add a DestinationRule for dex with `trafficPolicy.tls.mode: SIMPLE`, or have dex serve HTTP";
                    findings.add(route, &path, "this sends plain HTTP to a port where dex serves HTTPS", fix);
                }
            }
        }
    }
}

fn check_etcd<'a>(dex: &Dex<'a>, context: &Context<'a>, findings: &mut Findings) {
    for endpoint in dex.etcd_endpoints(context.topology).iter().filter(|endpoint| !endpoint.url.scheme.is_empty()) {
        let speaks_otherwise = |settings: Settings| {
            let urls = settings.urls("listen-client-urls").unwrap_or_default();
            !urls.is_empty() && urls.iter().all(|url| url.scheme != endpoint.url.scheme)
        };
        let mut containers =
            context.topology.behind(endpoint.service).flat_map(|workload| context.containers_of(workload));
        if containers.any(|container| Settings::of(&container).into_iter().any(speaks_otherwise)) {
            let fix = "an etcd with TLS needs https, and a client certificate under `ssl`";
            dex.report(findings, &endpoint.setting, "has a scheme that this etcd does not speak", fix);
        }
    }
}
