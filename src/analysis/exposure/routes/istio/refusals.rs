//! The Gateways that a VirtualService names and cannot serve through, and its hosts that none of them has.

use super::super::refusal::{Cause, Refusal};
use super::super::{Field, Proxy, service_named};
use super::{Gateway, Known, conditions, gateway_named, gateways_of, rules};
use crate::analysis::exposure::Topology;

pub fn find<'a>(known: &Known<'a>, spec: &Field<'a>, topology: &Topology<'a>) -> Vec<Refusal<'a>> {
    let (mut refusals, mut serving) = (vec![], vec![]);
    // The mesh, a Gateway that is not here, or one that only a condition names may have any host.
    let mut may_serve_elsewhere = !spec.reach(&["http", "match", "gateways"]).is_empty();
    for written in spec.get("gateways").items() {
        let key = gateway_named(written.text(), spec.namespace());
        match known.gateways.get(&key).filter(|_| written.text() != "mesh") {
            None => may_serve_elsewhere = true,
            Some(gateway) => match cause(gateway, key, spec, topology) {
                Some(cause) => refusals.push(Refusal { written, gateway: gateway.resource, cause }),
                None => serving.push(gateway),
            },
        }
    }
    // Only HTTP is routed by each of the hosts.
    let is_http = spec.get("tls").is_empty() && spec.get("tcp").is_empty();
    if let Some(first) = serving.first().filter(|_| is_http && !may_serve_elsewhere) {
        for written in spec.get("hosts").items() {
            let Some(host) = written.shown_text() else { continue };
            // People list a Service's own name beside the public ones.
            let is_own_name = service_named(host, "").is_some_and(|(namespace, _)| {
                namespace.is_empty() || namespace == spec.namespace() || host.contains(".svc")
            });
            if !is_own_name && !serving.iter().any(|gateway| gateway.has_any(&[host], Some(spec.namespace()))) {
                refusals.push(Refusal { written, gateway: first.resource, cause: Cause::OneHost });
            }
        }
    }
    refusals
}

fn cause<'a>(gateway: &Gateway<'a>, key: (&str, &str), spec: &Field<'a>, topology: &Topology<'a>) -> Option<Cause> {
    let hosts = spec.get("hosts").shown_texts();
    if !gateway.has_any(&hosts, Some(spec.namespace())) {
        return Some(if gateway.has_any(&hosts, None) { Cause::Namespace } else { Cause::Hosts });
    }
    let all = rules(spec).flat_map(|(section, rule)| conditions(&rule).into_iter().map(move |one| (section, one)));
    let mut meant = all.filter(|(_, condition)| gateways_of(spec, condition).any(|own| own == key)).peekable();
    if meant.peek().is_some() && meant.all(|(section, condition)| gateway.ways(spec, section, &condition).is_empty()) {
        return Some(Cause::Protocol);
    }
    let (exported, Proxy::Workloads(pods)) = (spec.get("exportTo"), &gateway.proxy) else { return None };
    let may_see_it = |&at: &usize| {
        let namespace = topology.workloads[at].resource.id().namespace.as_str();
        namespace.is_empty() || exported.lists(namespace) || (exported.lists(".") && namespace == spec.namespace())
    };
    let is_for_all = exported.is_empty() || exported.lists("*") || exported.is_unknown();
    (!is_for_all && !pods.iter().any(may_see_it)).then_some(Cause::NotExported)
}

impl Gateway<'_> {
    fn has_any(&self, hosts: &[&str], namespace: Option<&str>) -> bool {
        self.servers.iter().any(|(server, _)| !server.admitted(hosts, namespace).is_empty())
    }
}
