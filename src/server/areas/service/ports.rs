//! A Service's `spec.ports`. Node ports that are out of range or taken have rules of their own.

use rustc_hash::FxHashSet;

use super::Spec;
use super::common::{self, PORTS, PROTOCOLS};
use crate::k8s::syntax::{DNS_LABEL, QUALIFIED_NAME};
use crate::resource::service::ServiceType;
use crate::server::field::Field;

pub fn check(spec: Spec<'_>) {
    let (service, ports) = (spec.service, spec.get("ports"));
    if ports.count() == 0 && !service.is_headless() && service.service_type() != ServiceType::ExternalName {
        ports.refuse("is required", "list a port, or make the Service headless with clusterIP: None");
    }
    let (mut names, mut numbers, mut node_ports) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    for port in ports.items() {
        let (name, number, pin) =
            (port.get("name").is(&DNS_LABEL), port.get("port"), port.get("nodePort").unless_zero());
        if name.is_empty() && ports.count() > 1 {
            name.refuse("is required when there are several ports", "name each port");
        } else if !name.is_empty() && !names.insert(name.text()) {
            name.refuse("is also the name of an earlier port", "rename one");
        }
        port_number(number);
        let protocol = port.get("protocol").one_of(&PROTOCOLS).text_or("TCP");
        port.get("appProtocol").even_if_empty().is(&QUALIFIED_NAME);
        let target = port.get("targetPort").unless_zero();
        if target.is_set() {
            common::port_or_name(target);
        }
        if service.service_type() == ServiceType::ClusterIp {
            spec.forbid(pin, "remove it, as the overlay clusterip does, or make the type NodePort");
        } else if pin.exists() && !node_ports.insert((pin.number(), protocol)) && !service.has_node_ports() {
            pin.refuse("is also that of an earlier port", "remove it");
        }
        if !numbers.insert((number.number(), protocol)) && !port.judge().is_settled(&number.path()) {
            port.refuse("has the number and protocol of an earlier port", "remove one, or change its number");
        }
    }
}

fn port_number(number: Field<'_>) {
    if !number.within(PORTS).exists() {
        number.refuse("is required", "give a number from 1 to 65535");
    }
}
