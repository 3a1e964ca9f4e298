//! Istio's VirtualServices, followed through a Gateway's servers to its pods and their Services.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Backend, Field, Gate, Matching, PortKey, PortName, Reader, Way, common_hosts, service_named};
use crate::analysis::exposure::{Service, Topology};
use crate::resource::Resource;
use crate::yaml::{Node, json};

const SECTIONS: [&str; 3] = ["http", "tls", "tcp"];
const LISTS: &str = "hosts gateways http http.match http.match.gateways http.route http.mirrors tls tls.match tls.route tcp tcp.match tcp.route";

struct Server<'a> {
    settings: Field<'a>,
    gate: Arc<Gate>,
}

struct Known<'a> {
    /// Both by namespace and name.
    gateways: FxHashMap<(&'a str, &'a str), Vec<Server<'a>>>,
    virtual_services: FxHashMap<(&'a str, &'a str), Field<'a>>,
}

pub fn read<'a>(reader: &mut Reader<'a>, resources: Vec<&'a Resource>, topology: &Topology<'a>) {
    let mut known = Known { gateways: FxHashMap::default(), virtual_services: FxHashMap::default() };
    let (mut fronts, mut in_order) = (FxHashMap::default(), vec![]);
    for resource in resources {
        let spec = Field::spec(resource);
        let key = (spec.namespace(), resource.id().name.as_str());
        match resource.id().kind.as_str() {
            "Gateway" if reader.has_lists(&spec, "servers servers.hosts") && spec.get("servers").exists() => {
                let selector = spec.get("selector");
                let front = fronts
                    .entry(selector.node().map(json::compact))
                    .or_insert_with(|| if selector.is_unknown() { None } else { front_of(selector.node()?, topology) });
                let servers = servers(&spec, front.as_ref());
                if servers.iter().any(|server| server.settings.get("tls.mode").text() == "AUTO_PASSTHROUGH") {
                    reader.give_up(resource, "with AUTO_PASSTHROUGH it leads to any Service of the mesh");
                }
                known.gateways.insert(key, servers);
            }
            "VirtualService" if reader.has_lists(&spec, LISTS) => {
                known.virtual_services.insert(key, spec.clone());
                in_order.push(spec);
            }
            _ => {}
        }
    }
    // One without hosts is a delegate, and is read as part of those that name it.
    for spec in in_order.iter().filter(|spec| spec.get("hosts").exists()) {
        for (section, rule) in
            SECTIONS.into_iter().flat_map(|section| spec.get(section).items().map(move |rule| (section, rule)))
        {
            known.rule(reader, spec, section, &rule);
        }
    }
}

/// By the number that a server may give, the ports of the Services in front of a gateway's pods.
type Front = FxHashMap<i64, Vec<PortKey>>;

/// `None` if the pods may be reached in a way that the rendering does not show. A Gateway selects in every namespace.
fn front_of(selector: &Node, topology: &Topology<'_>) -> Option<Front> {
    let pods = topology.with_labels(None, selector);
    if pods.iter().any(|&at| !topology.workloads[at].host_ports().is_empty() || topology.selections_of[at].is_empty()) {
        return None;
    }
    let mut selections: Vec<_> = pods.iter().flat_map(|&at| &topology.selections_of[at]).collect();
    selections.sort_unstable();
    selections.dedup();
    let services: Vec<&Service<'_>> =
        selections.into_iter().flat_map(|&at| &topology.selections[at].services).collect();
    let mut front = Front::default();
    for (service, port) in services.iter().flat_map(|service| service.ports().map(move |port| (service.resource, port)))
    {
        let key = (service.id().stored_namespace().to_owned(), service.id().name.to_string(), port.number());
        let target = port.target().and_then(Node::as_integer).filter(|target| *target != port.number());
        for number in [port.number()].into_iter().chain(target) {
            front.entry(number).or_default().push(key.clone());
        }
    }
    // Zero is a port whose number is not known.
    Some(front).filter(|front| !services.is_empty() && !front.contains_key(&0))
}

fn servers<'a>(spec: &Field<'a>, front: Option<&Front>) -> Vec<Server<'a>> {
    let server = |settings: Field<'a>| {
        let behind = front
            .zip(settings.get("port.number").port_number())
            .map(|(front, number)| front.get(&number).cloned().unwrap_or_default());
        Server { settings, gate: Gate::of(spec.resource(), behind) }
    };
    spec.get("servers").items().map(server).collect()
}

impl Server<'_> {
    /// The section of a VirtualService that its traffic goes by, and whether that has TLS.
    fn carries(&self) -> Option<(&'static str, bool)> {
        let (protocol, mode) =
            (self.settings.get("port.protocol").text().to_uppercase(), self.settings.get("tls.mode").text());
        Some(match protocol.as_str() {
            "HTTPS" | "TLS" if mode.ends_with("PASSTHROUGH") => ("tls", true),
            "HTTPS" => ("http", true),
            "TLS" => ("tcp", true),
            "HTTP" | "HTTP2" | "GRPC" | "GRPC-WEB" if self.settings.get("tls.httpsRedirect").text() == "true" => {
                return None;
            }
            "HTTP" | "HTTP2" | "GRPC" | "GRPC-WEB" => ("http", !mode.is_empty()),
            _ => ("tcp", false),
        })
    }

    /// A host may be written `NAMESPACE/HOST`, and is then only for the VirtualServices there.
    fn hosts_for(&self, namespace: &str) -> Vec<&str> {
        let own = |host| match str::split_once(host, '/') {
            Some((".", host)) => (namespace == self.settings.namespace()).then_some(host),
            Some((only, host)) => (only == "*" || only == namespace || only.contains("${")).then_some(host),
            None => Some(host),
        };
        self.settings.get("hosts").shown_texts().into_iter().filter_map(own).collect()
    }
}

impl<'a> Known<'a> {
    fn rule(&self, reader: &mut Reader<'a>, spec: &Field<'a>, section: &str, rule: &Field<'a>) {
        if !["route", "delegate", "redirect", "directResponse"].iter().any(|key| rule.get(key).exists()) {
            reader.give_up(spec.resource(), "a rule has no destination");
        }
        for condition in conditions(rule) {
            let (ways, delegate) = (self.ways(spec, section, &condition), rule.get("delegate"));
            let own_path =
                if section == "http" { Some(path_of(&condition).unwrap_or(("/", Matching::Prefix))) } else { None };
            reader.add(destinations(rule), &ways, own_path.as_slice());
            if !delegate.exists() || ways.is_empty() {
                continue;
            }
            let Some(other) = self
                .virtual_services
                .get(&(delegate.get("namespace").text_or(spec.namespace()), delegate.get("name").text()))
            else {
                return reader.give_up(spec.resource(), "its delegate is not in the rendering");
            };
            for inner in other.get("http").items() {
                let paths: Vec<_> =
                    conditions(&inner).iter().filter_map(|condition| path_of(condition).or(own_path)).collect();
                reader.add(destinations(&inner), &ways, &paths);
            }
        }
    }

    fn ways(&self, spec: &Field<'a>, section: &str, condition: &Field<'a>) -> Vec<Way<'a>> {
        let either = |own: &str, general: &str| {
            Some(condition.get(own).shown_texts())
                .filter(|own| !own.is_empty())
                .unwrap_or_else(|| spec.get(general).shown_texts())
        };
        let (hosts, mut ways) = (either("sniHosts", "hosts"), vec![]);
        let mut add = |gate: &Arc<Gate>, own: &[&str], tls| {
            ways.extend(common_hosts(own, &hosts).into_iter().map(|host| Way {
                gate: gate.clone(),
                host,
                path: None,
                tls,
            }));
        };
        for written in either("gateways", "gateways").into_iter().filter(|name| *name != "mesh") {
            let (namespace, name) = match written.split_once('/') {
                Some((".", name)) => (spec.namespace(), name),
                Some(both) => both,
                None => service_named(written, spec.namespace()).unwrap_or((spec.namespace(), written)),
            };
            let Some(servers) = self.gateways.get(&(namespace, name)) else {
                add(&Gate::absent(namespace, name), &[], section == "tls");
                continue;
            };
            for server in servers {
                let has_port = condition
                    .get("port")
                    .port_number()
                    .zip(server.settings.get("port.number").port_number())
                    .is_none_or(|(wanted, own)| wanted == own);
                let carried = if server.settings.get("port.protocol").is_unknown() {
                    Some((section, false))
                } else {
                    server.carries()
                };
                let own_hosts = server.hosts_for(spec.namespace());
                if let Some((_, tls)) =
                    carried.filter(|(carried, _)| *carried == section && has_port && !own_hosts.is_empty())
                {
                    add(&server.gate, &own_hosts, tls);
                }
            }
        }
        ways
    }
}

/// A rule without `match` has one condition, which is empty.
fn conditions<'a>(rule: &Field<'a>) -> Vec<Field<'a>> {
    let matches = rule.get("match");
    if matches.is_empty() { vec![matches] } else { matches.items().collect() }
}

fn path_of<'a>(condition: &Field<'a>) -> Option<(&'a str, Matching)> {
    let forms = [("uri.prefix", Matching::Prefix), ("uri.exact", Matching::Exact), ("uri.regex", Matching::Pattern)];
    forms.into_iter().find_map(|(key, matching)| Some((condition.get(key).shown_text()?, matching)))
}

/// A host outside the cluster is none of them.
fn destinations<'a>(rule: &Field<'a>) -> Vec<Backend<'a>> {
    let listed =
        ["route", "mirrors"].into_iter().flat_map(|key| rule.get(key).items()).map(|entry| entry.get("destination"));
    let backend = |destination: Field<'a>| {
        let written = destination.get("host");
        let (namespace, name) = service_named(written.text(), written.namespace())?;
        Some(Backend {
            written,
            namespace,
            name,
            port: destination.get("port.number").port_number().map_or(PortName::Any, PortName::Number),
            protocol: "TCP",
        })
    };
    listed.chain(Some(rule.get("mirror")).filter(Field::exists)).filter_map(backend).collect()
}
