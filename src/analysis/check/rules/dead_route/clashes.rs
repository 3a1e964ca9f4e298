//! Servers or listeners of which only one can have a host and port.
//!
//! Istio merges the servers of plain HTTP on one port, so those may share a host.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings};
use crate::analysis::exposure::{Field, IstioServer};
use crate::base::groups::grouped;
use crate::resource::{MASK, Resource};

const KEEPS_ONE: &str = "Istio keeps the older one, and drops the other with all its hosts";

pub fn of_servers(gateways: &[&Resource], context: &Context<'_>, findings: &mut Findings) {
    // Selectors that are written differently may take the same pods.
    let mut pods_of = FxHashMap::default();
    let mut servers = vec![];
    for spec in gateways.iter().map(|gateway| Field::spec(gateway)).filter(|spec| !spec.get("selector").is_unknown()) {
        let mut pairs: Vec<_> = spec.get("selector").entries().map(|(key, value)| (key, value.text())).collect();
        pairs.sort_unstable();
        let first_pod = *pods_of.entry(pairs.clone()).or_insert_with(|| {
            spec.get("selector").node().and_then(|labels| context.topology.with_labels(None, labels).first().copied())
        });
        for server in spec.get("servers").items().map(|settings| IstioServer { settings }) {
            if let Some(number) = server.number().filter(|_| !server.has_unknown_protocol()) {
                let place = (first_pod.ok_or(pairs.clone()), number, server.settings.get("bind").text());
                servers.push((place, server));
            }
        }
    }
    for on_one_port in grouped(servers, |(place, _)| place.clone()) {
        let servers: Vec<_> = on_one_port.iter().map(|(_, server)| server).collect();
        check_port(&servers, on_one_port[0].0.1, findings);
    }
}

fn check_port(servers: &[&IstioServer<'_>], number: i64, findings: &mut Findings) {
    let is_tls = |server: &IstioServer<'_>| server.has_tls_settings() && !server.is_plain_http();
    let (first, mut claimed) = (servers[0], FxHashMap::<_, &IstioServer<'_>>::default());
    for (at, &server) in servers.iter().enumerate() {
        let can_share = (first.is_plain_http() && server.is_plain_http()) || (is_tls(first) && is_tls(server));
        if at > 0 && !can_share {
            let problem =
                format!("another server has port {number}, and only two of plain HTTP or two with TLS can share one");
            report(&server.settings.get("port"), &first.settings, problem, KEEPS_ONE, findings);
        } else if server.has_tls_settings() {
            let hosts = server.hosts();
            let taken = hosts.iter().find_map(|host| Some((host.1, *claimed.get(host)?)));
            match taken.filter(|(host, _)| *host != MASK) {
                // The one that is left redirects all the same.
                Some((_, other)) if server.is_plain_http() && other.hosts() == hosts => {}
                Some((host, other)) => {
                    let problem = format!("another server with TLS settings has the host {host} on port {number}");
                    report(&server.settings.get("hosts"), &other.settings, problem, KEEPS_ONE, findings);
                }
                None => claimed.extend(hosts.into_iter().map(|host| (host, server))),
            }
        }
    }
}

pub fn of_listeners(gateway: &Resource, findings: &mut Findings) {
    let (listeners, mut seen) = (Field::spec(gateway).get("listeners"), FxHashSet::default());
    let claim = |listener: &Field<'_>| ["port", "protocol", "hostname"].map(|key| listener.get(key).text().to_owned());
    for listener in listeners.items().filter(|listener| !seen.insert(claim(listener))) {
        let problem = "an earlier listener has this port, protocol and host";
        findings.add(gateway, &listener.path(), problem, "the Gateway API allows one; remove the other");
    }
}

fn report(at: &Field<'_>, other: &Field<'_>, problem: String, hint: &str, findings: &mut Findings) {
    let span = other.node().map_or(other.resource().span(), |node| node.span);
    findings.add_with(at.resource(), &at.path(), problem, |finding| {
        finding.related(span, format!("the other is in {}", other.resource().id())).hint(hint)
    });
}
