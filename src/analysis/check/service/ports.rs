//! A Service's `spec.ports`. Node ports that are out of range or taken have rules of their own.

use rustc_hash::FxHashSet;

use super::syntax::{DNS_LABEL, PORT_NAME, QUALIFIED_NAME};
use super::{Judge, in_spec};
use crate::analysis::exposure::ServiceType;
use crate::yaml::FieldPath;

impl Judge<'_, '_> {
    pub(super) fn ports(&mut self) {
        let service = self.service;
        let count = service.items("ports").len();
        if count == 0 && !service.is_headless() && service.service_type() != ServiceType::ExternalName {
            self.refuse(
                &in_spec("ports"),
                "is required",
                "list a port, or make the Service headless with clusterIP: None",
            );
        }
        let (mut names, mut numbers, mut node_ports) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for port in service.ports() {
            let (name, node_port) = (port.path.key("name"), port.path.key("nodePort"));
            if port.name().is_empty() && count > 1 {
                self.refuse(&name, "is required when there are several ports", "name each port");
            } else if !port.name().is_empty() {
                self.expect(&name, &DNS_LABEL);
                if !names.insert(port.name()) {
                    self.refuse(&name, "is also the name of an earlier port", "rename one");
                }
            }
            self.port_number(&port.path.key("port"), port.number());
            self.expect_choice(&port.path.key("protocol"), &["", "TCP", "UDP", "SCTP"]);
            self.expect(&port.path.key("appProtocol"), &QUALIFIED_NAME);
            let target = port.path.key("targetPort");
            match self.value(&target).map(|target| (target.as_integer(), target.text())) {
                None | Some((Some(0), _) | (_, "")) => {}
                Some((Some(number), _)) => self.port_number(&target, number),
                Some(_) => self.expect(&target, &PORT_NAME),
            }
            if let Some(pin) = port.node_port() {
                if service.service_type() == ServiceType::ClusterIp {
                    self.forbid(&node_port, "remove it, as the overlay clusterip does, or make the type NodePort");
                } else if !node_ports.insert((pin, port.protocol())) && !service.has_node_ports() {
                    self.refuse(&node_port, "is also that of an earlier port", "remove it");
                }
            }
            if !numbers.insert((port.number(), port.protocol())) && !self.is_refused(&port.path.key("port")) {
                self.refuse(
                    &port.path,
                    "has the number and protocol of an earlier port",
                    "remove one, or change its number",
                );
            }
        }
    }

    fn port_number(&mut self, path: &FieldPath, number: i64) {
        if self.value(path).is_none() {
            self.refuse(path, "is required", "give a number from 1 to 65535");
        } else if !(1..=65535).contains(&number) {
            self.refuse_value(path, "use a number from 1 to 65535");
        }
    }
}
