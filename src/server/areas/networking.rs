//! Ingress, NetworkPolicy, and the allocation of addresses.

use super::common::{self, PORTS, PROTOCOLS};
use crate::k8s::syntax::{
    self, DNS_LABEL, PATH_SEGMENT, PLAIN_RANGE, PORT_NAME, PREFIXED_NAME, SERVICE_NAME, SUBDOMAIN, WILDCARD_HOST,
};
use crate::server::field::Field;

pub fn ingress(resource: Field<'_>) {
    let spec = resource.get("spec");
    let (rules, class) = (spec.get("rules"), spec.get("ingressClassName").even_if_empty().is(&SUBDOMAIN));
    if !spec.get("defaultBackend").then(backend).exists() {
        rules.required_by(spec.get("defaultBackend"));
    }
    let annotation = resource.get("metadata.annotations").key("kubernetes.io/ingress.class");
    if class.exists() && annotation.exists() && annotation.text() != class.text() {
        annotation.refuse_for(class, "differs from ingressClassName", "remove the annotation");
    }
    for rule in rules.items() {
        let host = rule.get("host").is(&WILDCARD_HOST);
        host.expect(syntax::address(host.text()).is_none(), "use a DNS name, or leave it out to match any host");
        rule.get("http").then(|http| _ = http.get("paths").required().each(route));
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").all_are(&WILDCARD_HOST);
        tls.get("secretName").is(&SUBDOMAIN);
    }
}

fn route(route: Field<'_>) {
    let (kind, path) = (route.get("pathType"), route.get("path"));
    if kind.one_of(&["Exact", "Prefix", "ImplementationSpecific"]).is_empty() {
        kind.refuse("is required", "use Prefix, Exact or ImplementationSpecific");
    }
    path.expect(path.text().starts_with('/'), "start it with /");
    if matches!(kind.text(), "Exact" | "Prefix") {
        let has_detour = ["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| path.text().contains(part));
        let is_plain = !has_detour && !path.text().ends_with("/..") && !path.text().ends_with("/.");
        path.required_by(kind).expect(is_plain, "use a path without //, /./, /../ or %2f");
    }
    backend(route.get("backend").required());
}

fn backend(backend: Field<'_>) {
    backend.exactly_one_of(&["service", "resource"]);
    backend.get("resource").then(typed_object);
    backend.get("service").then(|service| {
        let names = if service.releases().are_all_before(36) { &SERVICE_NAME } else { &DNS_LABEL };
        service.get("name").required().is(names);
        let (name, number) =
            (service.get("port.name").is(&PORT_NAME), service.get("port.number").unless_zero().within(PORTS));
        number.set_exactly_if(name.is_empty(), name);
    });
}

fn typed_object(reference: Field<'_>) {
    reference.get("apiGroup").even_if_empty().is(&SUBDOMAIN);
    common::typed_reference(reference);
}

pub fn ingress_class(spec: Field<'_>) {
    spec.get("controller").required().is(&PREFIXED_NAME).at_most_bytes(250);
    spec.get("parameters").then(|parameters| {
        typed_object(parameters);
        let scope = parameters.get("scope").even_if_empty().one_of(&["Cluster", "Namespace"]);
        parameters.get("namespace").even_if_empty().is(&DNS_LABEL).set_exactly_if(scope.text() == "Namespace", scope);
    });
}

pub fn policy(spec: Field<'_>) {
    common::label_selector(spec.get("podSelector"));
    spec.get("policyTypes").at_most_items(2).each(|kind| _ = kind.one_of(&["Ingress", "Egress"]));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports").each(policy_port);
            rule.get(peers).each(peer);
        }
    }
}

fn policy_port(entry: Field<'_>) {
    entry.get("protocol").even_if_empty().one_of(&PROTOCOLS);
    let (first, last) = (entry.get("port").then(common::port_or_name), entry.get("endPort"));
    match first.number() {
        Some(number) => _ = last.within(number..=*PORTS.end()),
        None => last.forbidden("unless port is a number"),
    }
}

fn peer(peer: Field<'_>) {
    let (selectors, block) = ([peer.get("podSelector"), peer.get("namespaceSelector")], peer.get("ipBlock"));
    selectors.into_iter().for_each(common::label_selector);
    match selectors.into_iter().find(|selector| selector.exists()) {
        Some(selector) => block.forbidden_by(selector),
        None => _ = peer.exactly_one_of(&["podSelector", "namespaceSelector", "ipBlock"]),
    }
    block.then(|block| {
        common::range(block.get("cidr").required());
        let whole = syntax::range(block.get("cidr").text());
        for exception in block.get("except").each(common::range).items() {
            let is_inside = whole
                .zip(syntax::range(exception.text()))
                .is_none_or(|(whole, part)| whole.contains(&part.network()) && whole.prefix_len() < part.prefix_len());
            exception.expect(is_inside, "use a smaller range inside cidr");
        }
    });
}

pub fn address(resource: Field<'_>) {
    let name = resource.get("metadata.name");
    let is_canonical =
        name.text().parse::<std::net::IpAddr>().is_ok_and(|ip| ip.to_canonical().to_string() == name.text());
    name.expect(is_canonical, "use an IP address in its shortest form");
    let parent = resource.get("spec.parentRef").required().requires(&["resource", "name"]);
    parent.get("group").is(&SUBDOMAIN);
    for key in ["resource", "name", "namespace"] {
        parent.get(key).is(&PATH_SEGMENT);
    }
}

pub fn service_range(spec: Field<'_>) {
    let ranges = spec.get("cidrs").required().at_most_items(2).all_are(&PLAIN_RANGE);
    Field::distinct(ranges.items().map(|range| (range.text().contains(':'), range)));
}
