//! Istio's VirtualServices, followed through a Gateway's servers to its pods and their Services.
//!
//! `servers` says what one server takes, and `refusals` why a Gateway takes nothing of a VirtualService.

mod refusals;
pub mod servers;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::front::Front;
use super::{Backend, Field, Gate, Matching, PortName, Proxy, Reader, Way, common_hosts, service_named};
use crate::analysis::exposure::Topology;
use crate::resource::Resource;
use crate::yaml::json;
use servers::{Server, gateway_named};

const SECTIONS: [&str; 3] = ["http", "tls", "tcp"];
const LISTS: &str = "hosts gateways http http.match http.match.gateways http.route http.mirrors tls tls.match tls.route tcp tcp.match tcp.route";

struct Gateway<'a> {
    resource: &'a Resource,
    proxy: Proxy,
    servers: Vec<(Server<'a>, Arc<Gate>)>,
}

struct Known<'a> {
    /// Both by namespace and name.
    gateways: FxHashMap<(&'a str, &'a str), Gateway<'a>>,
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
                // A Gateway selects in every namespace.
                let front = fronts.entry(selector.node().map(json::compact)).or_insert_with(|| {
                    let known = selector.node().filter(|_| !selector.is_unknown());
                    Front::new(known.map(|labels| topology.with_labels(None, labels)).unwrap_or_default(), topology)
                });
                let mut servers = vec![];
                for settings in spec.get("servers").items() {
                    if settings.get("tls.mode").text() == "AUTO_PASSTHROUGH" {
                        reader.give_up(resource, "with AUTO_PASSTHROUGH it leads to any Service of the mesh");
                    }
                    let server = Server { settings };
                    let behind = server.number().and_then(|number| front.of_istio_server(number));
                    servers.push((server, Gate::of(resource, behind, front.proxy())));
                }
                known.gateways.insert(key, Gateway { resource, proxy: front.proxy(), servers });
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
        for (section, rule) in rules(spec) {
            known.rule(reader, spec, section, &rule);
        }
        reader.refusals.extend(refusals::find(&known, spec, topology));
    }
}

/// Each with its section.
fn rules<'a>(spec: &Field<'a>) -> impl Iterator<Item = (&'static str, Field<'a>)> {
    SECTIONS.into_iter().flat_map(|section| spec.get(section).items().map(move |rule| (section, rule)))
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
        let mut ways = vec![];
        for (namespace, name) in gateways_of(spec, condition) {
            match self.gateways.get(&(namespace, name)) {
                Some(gateway) => ways.extend(gateway.ways(spec, section, condition)),
                None => {
                    let gate = Gate::absent(format!("{namespace}/{name}"));
                    let hosts = common_hosts(&[], &own_or(condition.get("sniHosts"), spec.get("hosts")));
                    ways.extend(Way::for_each(hosts, &gate, section == "tls"));
                }
            }
        }
        ways
    }
}

impl<'a> Gateway<'a> {
    fn ways(&self, spec: &Field<'a>, section: &str, condition: &Field<'a>) -> Vec<Way<'a>> {
        let (hosts, sni_hosts) = (spec.get("hosts").shown_texts(), condition.get("sniHosts").shown_texts());
        let mut ways = vec![];
        for (server, gate) in &self.servers {
            let has_port =
                condition.get("port").port_number().zip(server.number()).is_none_or(|(one, other)| one == other);
            if !has_port || !server.carries(section) {
                continue;
            }
            let admitted = server.admitted(&hosts, Some(spec.namespace()));
            // One host in common lets a TLS route in, and then it takes all of its `sniHosts`.
            let served =
                if admitted.is_empty() || sni_hosts.is_empty() { admitted } else { common_hosts(&[], &sni_hosts) };
            ways.extend(Way::for_each(served, gate, server.has_tls()));
        }
        ways
    }
}

/// A condition's own list, or else that of the whole VirtualService.
fn own_or<'a>(own: Field<'a>, general: Field<'a>) -> Vec<&'a str> {
    if own.is_empty() { general } else { own }.shown_texts()
}

/// The namespace and name of each Gateway for which a condition holds.
fn gateways_of<'a>(spec: &Field<'a>, condition: &Field<'a>) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let (written, namespace) = (own_or(condition.get("gateways"), spec.get("gateways")), spec.namespace());
    written.into_iter().filter(|name| *name != "mesh").map(move |name| gateway_named(name, namespace))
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
