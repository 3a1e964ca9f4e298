//! Traefik's IngressRoutes. Its entry points are set outside them, so each may be open, and may have TLS.
//!
//! `rule` reads the expression that says which requests a route takes.

mod rule;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Backend, Field, Gate, Matching, Proxy, Reader, Way};
use crate::analysis::cluster_view::ClusterView;
use crate::resource::Resource;

/// Where a TraefikService names other services.
const INNER_SERVICES: [&[&str]; 6] = [
    &["weighted", "services"],
    &["highestRandomWeight", "services"],
    &["mirroring"],
    &["mirroring", "mirrors"],
    &["failover", "service"],
    &["failover", "fallback"],
];

pub fn read<'a>(reader: &mut Reader<'a>, route: &'a Resource, cluster: &'a ClusterView) {
    let (spec, kind) = (Field::spec(route), route.id().kind.as_str());
    if !reader.has_lists(&spec, "entryPoints routes routes.services") {
        return;
    } else if spec.reach(&["routes", "services"]).is_empty() {
        return reader.give_up(route, "it names no backend");
    }
    let (tls, entry_points) = (spec.get("tls").exists(), spec.get("entryPoints").shown_texts());
    let name = Some(entry_points.join(",")).filter(|name| !name.is_empty());
    let is_http = kind == "IngressRoute";
    let gate = Arc::new(Gate { name, behind: None, is_absent: is_http && !tls, proxy: Proxy::Unknown });
    let protocol = if kind == "IngressRouteUDP" { "UDP" } else { "TCP" };
    for entry in spec.get("routes").items() {
        let way = |request: rule::Request<'a>| Way {
            gate: gate.clone(),
            host: request.host.map(str::to_owned),
            path: is_http.then(|| request.path.unwrap_or(("/", Matching::Prefix))),
            tls,
        };
        let ways: Vec<_> =
            rule::requests(entry.get("match").shown_text().unwrap_or_default()).into_iter().map(way).collect();
        let backends = backends(reader, &entry, protocol, cluster);
        reader.add(backends, &ways, &[]);
    }
}

/// Whether Traefik allows one in another namespace is among its own settings, so it counts.
fn backends<'a>(
    reader: &mut Reader<'a>,
    entry: &Field<'a>,
    protocol: &'static str,
    cluster: &'a ClusterView,
) -> Vec<Backend<'a>> {
    let route = entry.resource();
    let mut unread: VecDeque<_> = entry.get("services").items().collect();
    let (mut backends, mut seen) = (vec![], FxHashSet::default());
    while let Some(reference) = unread.pop_front() {
        let (written, namespace) = (reference.get("name"), reference.get("namespace").text_or(reference.namespace()));
        let name = written.text();
        if name == "noop@internal" {
            continue;
        } else if name.contains('@') {
            reader.give_up(route, "a backend is no Service");
        } else if reference.get("kind").text() != "TraefikService" {
            let port = reference.get("port").port_name();
            backends.push(Backend { written, namespace, name, port, protocol });
        } else if seen.insert((namespace, name)) {
            let Some(inner) = cluster.find_named(&route.id().group, "TraefikService", namespace, name) else {
                reader.give_up(route, "its TraefikService is not in the rendering");
                continue;
            };
            let named: Vec<_> = INNER_SERVICES.iter().flat_map(|keys| Field::spec(inner).reach(keys)).collect();
            if named.is_empty() {
                reader.give_up(route, "its TraefikService cannot be read");
            }
            unread.extend(named);
        }
    }
    backends
}
