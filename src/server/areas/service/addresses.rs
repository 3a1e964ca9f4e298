//! A Service's cluster IPs, IP families and external IPs.

use rustc_hash::FxHashSet;

use super::{Spec, common};
use crate::k8s::syntax;
use crate::resource::service::ServiceType;
use crate::server::field::Field;

pub fn check(spec: Spec<'_>) {
    spec.get("externalIPs").each(common::routable_address);
    if spec.service.service_type() != ServiceType::ExternalName {
        families(spec);
        return cluster_ips(spec);
    }
    for field in [
        spec.get("clusterIP"),
        spec.get("clusterIPs"),
        spec.get("ipFamilies"),
        spec.get("ipFamilyPolicy").even_if_empty(),
    ] {
        spec.forbid(field, "remove it");
    }
}

fn families(spec: Spec<'_>) {
    let (service, families) = (spec.service, spec.get("ipFamilies"));
    let policy =
        spec.get("ipFamilyPolicy").even_if_empty().one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
    let mut seen = FxHashSet::default();
    for family in families.items() {
        if !seen.insert(family.one_of(&["IPv4", "IPv6"]).text()) {
            family.refuse("repeats a family", "list each once");
        }
    }
    // Only a headless Service without a selector is dual-stack by default.
    let is_single = match policy.text() {
        "" => !(service.is_headless() && spec.get("selector").count() == 0),
        written => written == "SingleStack",
    };
    let has_two_addresses = spec.get("clusterIPs").count() == 2 && !service.is_headless();
    if is_single && (families.count() == 2 || has_two_addresses) {
        policy.refuse("must allow two families when two are listed", "use PreferDualStack or RequireDualStack");
    }
}

fn cluster_ips(spec: Spec<'_>) {
    let (service, single, several) = (spec.service, spec.get("clusterIP"), spec.get("clusterIPs"));
    if several.items().next().is_some_and(|first| first.text() != single.text() || first.is_empty()) {
        several.refuse_for(single, "must start with the value of clusterIP", "set both alike, or remove it");
    } else if service.is_headless() && several.count() > 1 {
        several.refuse("cannot hold addresses after None", "remove them");
    }
    if service.is_headless() {
        if service.has_node_ports() {
            let problem = format!("cannot be None when the type is {}", service.type_name());
            single.refuse_for(spec.get("type"), problem, "remove it, or make the type ClusterIP");
        }
        return;
    }
    let first = single.is_set().then_some(single);
    let addresses = first.into_iter().chain(several.items().skip(usize::from(single.is_set())));
    let (mut seen, mut wanted) = (vec![], spec.get("ipFamilies").items());
    for ip in addresses {
        same_family(ip, spec.get("ipFamilies"), wanted.next(), &mut seen);
    }
}

fn same_family<'a>(ip: Field<'a>, families: Field<'a>, wanted: Option<Field<'a>>, seen: &mut Vec<&str>) {
    match syntax::address(ip.text()).map(|ip| if ip.is_ipv4() { "IPv4" } else { "IPv6" }) {
        None => ip.refuse_value("use an IP address, such as 192.0.2.10, or None"),
        Some(own) if seen.contains(&own) => ip.refuse("is a second address of one family", "keep one of each"),
        Some(own) if wanted.is_some_and(|wanted| wanted.text() != own) => {
            ip.refuse_for(families, format!("is {own}, unlike its entry in ipFamilies"), "change one of them");
        }
        Some(own) => seen.push(own),
    }
    common::address(ip);
}
