//! How the ports of two renderings differ: which open or close, and which more or fewer callers can reach.

use ipnet::IpNet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::routes::covers_host;
use super::{Matching, Port, Reach, Route};
use crate::base::secrets::conceal_fields;

/// A port that is open on both sides, and that more callers can reach than before, or fewer.
#[derive(Clone, Debug)]
pub struct Shift {
    /// As it is now.
    pub port: Port,
    /// What it gains or loses, such as "is no longer internal".
    pub reasons: Vec<String>,
}

conceal_fields!(Shift { port, reasons; });

/// The ports that differ between two renderings, by how they differ.
#[derive(Default)]
pub struct PortChanges {
    pub opened: Vec<Port>,
    pub closed: Vec<Port>,
    pub widened: Vec<Shift>,
    pub narrowed: Vec<Shift>,
}

pub fn compare(before: Vec<Port>, after: Vec<Port>) -> PortChanges {
    let held = [&before, &after].map(|ports| ports.iter().filter(|port| !port.is_absent()).map(owner).collect());
    let (before, after) = (comparable(before, &held[1]), comparable(after, &held[0]));
    let earlier: FxHashMap<_, _> = before.iter().map(|port| (identity(port), port)).collect();
    let is_open: FxHashSet<_> = after.iter().map(identity).collect();
    let mut changes = PortChanges::default();
    for new in after {
        let is_open_as_before = |old: &&&Port| {
            (old.reach == new.reach || new.reach == Reach::Route) && (old.has_node_port || !new.has_node_port)
        };
        let Some(old) = earlier.get(&identity(&new)).filter(is_open_as_before) else {
            changes.opened.push(new);
            continue;
        };
        let shift = |reasons: Vec<String>| (!reasons.is_empty()).then(|| Shift { port: new.clone(), reasons });
        changes.widened.extend(shift(surplus(&new, old).into_iter().map(|what| format!("gains {what}")).collect()));
        changes.narrowed.extend(shift(surplus(old, &new).into_iter().map(|what| format!("loses {what}")).collect()));
    }
    changes.closed = before.iter().filter(|port| !is_open.contains(&identity(port))).cloned().collect();
    changes
}

/// The destination, the namespace and the resource.
type Owner = (String, Option<String>, String);

fn owner(port: &Port) -> Owner {
    (port.destination.clone(), port.namespace.clone(), port.owner())
}

fn identity(port: &Port) -> (Owner, i64, String, Option<String>) {
    let name = if port.port == 0 && port.is_absent() { port.name.clone() } else { None };
    (owner(port), port.port, port.protocol.clone(), name)
}

/// The open ports, with the listeners that share a number as one. A Service that only the other side holds is
/// deleted or new, so a route to it opens nothing on this side.
fn comparable(mut ports: Vec<Port>, held_by_other_side: &FxHashSet<Owner>) -> Vec<Port> {
    ports.retain(|port| port.is_open() && !(port.is_absent() && held_by_other_side.contains(&owner(port))));
    let mut merged = Vec::<Port>::new();
    let mut listeners = FxHashMap::default();
    for port in ports {
        let at = if port.listener_hosts.is_empty() {
            merged.len()
        } else {
            *listeners.entry(identity(&port)).or_insert(merged.len())
        };
        match merged.get_mut(at) {
            Some(first) => {
                first.name = None;
                first.listener_hosts.extend(port.listener_hosts);
            }
            None => merged.push(port),
        }
    }
    merged
}

/// The callers that can reach `port` and not `other`.
fn surplus(port: &Port, other: &Port) -> Vec<String> {
    let mut found = vec![];
    if port.reach != other.reach && port.reach != Reach::Route {
        found.push(format!("callers by {}", port.reach));
    } else if port.has_node_port && !other.has_node_port {
        found.push("callers by every node".to_owned());
    }
    if port.reach == other.reach {
        found.extend((other.internal && !port.internal).then(|| "callers from the internet".to_owned()));
        found.extend(
            ranges_beyond(&port.source_ranges, &other.source_ranges)
                .into_iter()
                .map(|range| format!("callers from {range}")),
        );
    }
    // One whose pods are not in the rendering may be limited as before.
    if port.network_policies.is_empty() && !other.network_policies.is_empty() && !port.pods.is_empty() {
        found.push(format!("the callers that NetworkPolicy {} keeps out", other.network_policies.join(", ")));
    }
    for host in &port.listener_hosts {
        if !other.listener_hosts.iter().any(|known| covers_host(known, host)) {
            found.push(if host == "*" { "any host".to_owned() } else { format!("the host {host}") });
        }
    }
    let addresses: FxHashSet<_> = other.external_ips.iter().collect();
    found.extend(
        port.external_ips
            .iter()
            .filter(|address| !addresses.contains(address))
            .map(|address| format!("the address {address}")),
    );
    let known: FxHashSet<_> = other
        .routes
        .iter()
        .map(|route| (route.gateway.as_deref(), host_of(route), route.path.as_deref(), route.matching, route.tls))
        .collect();
    found.extend(port.routes.iter().filter(|route| !is_covered(route, &known)).map(Route::with_gateway));
    found.dedup();
    found
}

/// An empty list is every address.
fn ranges_beyond<'a>(ranges: &'a [String], others: &[String]) -> Vec<&'a str> {
    let parse = |range: &str| range.parse::<IpNet>().ok();
    let merged = IpNet::aggregate(&others.iter().filter_map(|range| parse(range)).collect());
    let is_within = |range: &str| {
        others.iter().any(|other| other == range)
            || parse(range).is_some_and(|range| merged.iter().any(|other| other.contains(&range)))
    };
    match ranges {
        _ if others.is_empty() => vec![],
        [] if is_within("0.0.0.0/0") => vec![],
        [] => vec!["any address"],
        _ => ranges.iter().map(String::as_str).filter(|range| !is_within(range)).collect(),
    }
}

fn host_of(route: &Route) -> String {
    route.shown_host().to_ascii_lowercase()
}

type Known<'a> = FxHashSet<(Option<&'a str>, String, Option<&'a str>, Matching, bool)>;

/// Whether one of `known` lets in all that `route` does. Each wider form of it is looked up, so that many routes cost no more each.
fn is_covered(route: &Route, known: &Known<'_>) -> bool {
    let own = host_of(route);
    let hosts: Vec<_> =
        own.match_indices('.').map(|(at, _)| format!("*{}", &own[at..])).chain([own.clone(), "*".to_owned()]).collect();
    let mut paths = vec![(route.path.as_deref(), route.matching)];
    if let Some(path) = route.path.as_deref() {
        if route.matching != Matching::Pattern {
            let ends = path.match_indices('/').flat_map(|(at, _)| [at, at + 1]).chain([path.len()]);
            paths.extend(ends.map(|end| (Some(&path[..end]), Matching::Prefix)));
        }
        paths.push((Some("/"), Matching::Prefix));
    }
    // Whoever could call without TLS could call.
    let has = |host: &String, (path, matching)| {
        [false, route.tls]
            .into_iter()
            .any(|tls| known.contains(&(route.gateway.as_deref(), host.clone(), path, matching, tls)))
    };
    hosts.iter().any(|host| paths.iter().any(|path| has(host, *path)))
}
