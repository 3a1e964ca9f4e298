//! Endpoints and EndpointSlices.

use super::common::{self, PROTOCOLS};
use crate::k8s::syntax::{self, DNS_LABEL, HOST_NAME, LABEL_VALUE, QUALIFIED_NAME, SUBDOMAIN};
use crate::server::field::Field;

pub fn endpoints(resource: Field<'_>) {
    for subset in resource.get("subsets").items() {
        let (ready, waiting) = (subset.get("addresses"), subset.get("notReadyAddresses"));
        if waiting.is_empty() {
            ready.required_by(waiting);
        }
        for address in ready.items().chain(waiting.items()) {
            common::routable_address(address.get("ip").required());
            address.get("hostname").is(&DNS_LABEL);
            address.get("nodeName").even_if_empty().is(&SUBDOMAIN);
        }
        for port in subset.get("ports").items() {
            if port.get("name").is(&DNS_LABEL).is_empty() && subset.get("ports").count() > 1 {
                port.get("name").refuse("is required when there are several ports", "name each port");
            }
            common::port(port.get("port"));
            port.get("protocol").one_of(&PROTOCOLS);
            port.get("appProtocol").even_if_empty().is(&QUALIFIED_NAME);
        }
    }
}

pub fn slice(resource: Field<'_>) {
    let family = resource.get("addressType").required().one_of(&["IPv4", "IPv6", "FQDN"]);
    for endpoint in resource.get("endpoints").at_most_items(1000).items() {
        for address in endpoint.get("addresses").required().at_most_items(100).items() {
            if family.text() == "FQDN" {
                address
                    .is(&HOST_NAME)
                    .expect(address.text().trim_end_matches('.').contains('.'), "use a name with a dot in it");
            } else {
                common::routable_address(address);
                let is_v4 = syntax::address(address.text()).is_some_and(|ip| ip.is_ipv4());
                address.expect(
                    is_v4 == (family.text() == "IPv4") || family.is_empty(),
                    "use an address of the slice's addressType",
                );
            }
        }
        endpoint.get("hostname").even_if_empty().is(&DNS_LABEL);
        endpoint.get("nodeName").even_if_empty().is(&SUBDOMAIN);
        endpoint
            .get("hints.forZones")
            .at_most_items(8)
            .unique_by("name")
            .each(|zone| _ = zone.get("name").is(&LABEL_VALUE));
    }
    let ports = resource.get("ports").at_most_items(20_000);
    for port in ports.items() {
        port.get("name").is(&DNS_LABEL);
        port.get("protocol").even_if_empty().one_of(&PROTOCOLS);
        port.get("appProtocol").even_if_empty().is(&QUALIFIED_NAME);
    }
    Field::distinct(ports.items().map(|port| (port.get("name").text(), port.get("name"))));
}
