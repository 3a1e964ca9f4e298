//! A Service's cluster IPs, IP families and external IPs.

use std::net::IpAddr;

use super::syntax::address;
use super::{Judge, in_spec};
use crate::analysis::exposure::ServiceType;

const ADDRESS_FIX: &str = "use an IP address, such as 192.0.2.10";

fn family(ip: IpAddr) -> &'static str {
    if ip.is_ipv4() { "IPv4" } else { "IPv6" }
}

/// Unspecified, loopback and link-local addresses would capture a node's own traffic.
fn is_special(ip: IpAddr) -> bool {
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    ip.is_unspecified() || ip.is_loopback() || is_link_local
}

impl Judge<'_, '_> {
    pub(super) fn addresses(&mut self) {
        for (path, item) in self.items(&in_spec("externalIPs")) {
            match address(item.text()) {
                None => self.refuse_value(&path, ADDRESS_FIX),
                Some(ip) if is_special(ip) => {
                    self.refuse_value(&path, "use an address that is not loopback, link-local or all zeros")
                }
                Some(_) => {}
            }
        }
        let service = self.service;
        if service.service_type() != ServiceType::ExternalName {
            self.families();
            return self.cluster_ips();
        }
        let set = [
            ("clusterIP", !service.text("clusterIP").is_empty()),
            ("clusterIPs", !service.items("clusterIPs").is_empty()),
            ("ipFamilies", !service.items("ipFamilies").is_empty()),
            ("ipFamilyPolicy", service.field("ipFamilyPolicy").is_some()),
        ];
        set.into_iter().filter(|(_, is_set)| *is_set).for_each(|(key, _)| self.forbid(&in_spec(key), "remove it"));
    }

    fn families(&mut self) {
        let (service, policy) = (self.service, in_spec("ipFamilyPolicy"));
        self.expect_choice(&policy, &["SingleStack", "PreferDualStack", "RequireDualStack"]);
        let families = self.items(&in_spec("ipFamilies"));
        for (index, (path, item)) in families.iter().enumerate() {
            self.expect_choice(path, &["IPv4", "IPv6"]);
            if families.iter().take(index.min(2)).any(|(_, earlier)| earlier == item) {
                self.refuse(path, "repeats a family", "list each once");
            }
        }
        // Only a headless Service without a selector is dual-stack by default.
        let is_single = match service.text("ipFamilyPolicy") {
            "" => {
                !(service.is_headless()
                    && service.field("selector").is_none_or(|selector| selector.is_empty_collection()))
            }
            written => written == "SingleStack",
        };
        if is_single && (families.len() == 2 || service.items("clusterIPs").len() == 2 && !service.is_headless()) {
            self.refuse(
                &policy,
                "must allow two families when two are listed",
                "use PreferDualStack or RequireDualStack",
            );
        }
    }

    fn cluster_ips(&mut self) {
        let (service, single, several) = (self.service, in_spec("clusterIP"), in_spec("clusterIPs"));
        let mut ips = self.items(&several);
        if ips.first().is_some_and(|(_, first)| first.text() != service.text("clusterIP") || first.text().is_empty()) {
            self.refuse_for(
                &several,
                "must start with the value of clusterIP",
                "set both alike, or remove it",
                Some("clusterIP"),
            );
        } else if service.is_headless() && ips.len() > 1 {
            self.refuse(&several, "cannot hold addresses after None", "remove them");
        }
        if service.is_headless() {
            if service.has_node_ports() {
                let problem = format!("cannot be None when the type is {}", service.type_name());
                self.refuse_for(&single, &problem, "remove it, or make the type ClusterIP", Some("type"));
            }
            return;
        }
        if let Some(first) = service.field("clusterIP").filter(|first| !first.text().is_empty()) {
            ips.splice(..ips.len().min(1), [(single, first)]);
        }
        let mut seen = vec![];
        for (index, (path, item)) in ips.iter().enumerate() {
            match address(item.text()).map(family) {
                None => self.refuse_value(path, format!("{ADDRESS_FIX}, or None")),
                Some(own) if seen.contains(&own) => {
                    self.refuse(path, "is a second address of one family", "keep one of each")
                }
                Some(own) if service.items("ipFamilies").get(index).is_some_and(|wanted| wanted.text() != own) => {
                    self.refuse_for(
                        path,
                        &format!("is {own}, unlike its entry in ipFamilies"),
                        "change one of them",
                        Some("ipFamilies"),
                    );
                }
                Some(own) => seen.push(own),
            }
        }
    }
}
