//! Changes that a live cluster refuses, or accepts without carrying them out.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::exposure::{Service, ServiceType};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::resource::{Resource, labelled};
use crate::yaml::{FieldPath, Node, Step};

const RECREATE: &str = "delete the resource before you apply this";

const IMMUTABLE_FIELDS: [(&str, &[&str]); 13] = [
    ("ClusterRoleBinding", &["roleRef"]),
    ("DaemonSet", &["spec", "selector"]),
    ("Deployment", &["spec", "selector"]),
    ("Job", &["spec", "template", "spec"]),
    ("PersistentVolumeClaim", &["spec", "accessModes"]),
    ("PersistentVolumeClaim", &["spec", "storageClassName"]),
    ("ReplicaSet", &["spec", "selector"]),
    ("RoleBinding", &["roleRef"]),
    ("Secret", &["type"]),
    ("StatefulSet", &["spec", "podManagementPolicy"]),
    ("StatefulSet", &["spec", "selector"]),
    ("StatefulSet", &["spec", "serviceName"]),
    ("StatefulSet", &["spec", "volumeClaimTemplates"]),
];

struct Hazards<'a> {
    resource: &'a Resource,
    found: &'a mut Vec<Diagnostic>,
}

pub fn find(old: &Resource, new: &Resource, found: &mut Vec<Diagnostic>) {
    if old.id().name != new.id().name {
        return;
    }
    let mut hazards = Hazards { resource: new, found };
    let listed = IMMUTABLE_FIELDS.iter().filter(|(kind, _)| new.id().kind == *kind).map(|(_, keys)| *keys);
    let frozen = old.body().get("immutable").is_some_and(Node::is_true).then_some([
        &["data"][..],
        &["binaryData"],
        &["stringData"],
    ]);
    for keys in listed.chain(frozen.into_iter().flatten()) {
        if old.body().dig(keys).zip(new.body().dig(keys)).is_some_and(|(before, after)| before != after) {
            hazards.immutable(keys);
        }
    }
    if let Some((old, new)) = Service::of(old).zip(Service::of(new)) {
        hazards.service_fields(old, new);
        hazards.node_ports(old, new);
        hazards.protocols(old, new);
    }
}

impl Hazards<'_> {
    fn warn(&mut self, rule: RuleName, path: &[Step], problem: &str, fix: &str) {
        let (resource, id) = (self.resource, self.resource.id());
        let warning = Diagnostic::warning(rule, resource.span_of(path), format!("{id}: {problem}"));
        self.found.push(warning.hint(fix).about(id, labelled(resource.body(), path)));
    }

    fn immutable(&mut self, keys: &[&str]) {
        let path = FieldPath::of(keys);
        self.warn(RuleName::RefusedChange, &path, &format!("a live cluster refuses a change to {path}"), RECREATE);
    }

    fn service_fields(&mut self, old: Service<'_>, new: Service<'_>) {
        if [old, new].iter().any(|service| service.service_type() == ServiceType::ExternalName) {
            return;
        }
        let (address, cluster_ip) = (new.text("clusterIP"), FieldPath::of(&["spec", "clusterIP"]));
        if old.is_headless() && new.has_node_ports() {
            self.warn(
                RuleName::RefusedChange,
                &cluster_ip,
                &format!("a live headless Service cannot become a {}", new.type_name()),
                RECREATE,
            );
        } else if old.is_headless() && address.is_empty() {
            self.warn(
                RuleName::IgnoredChange,
                &cluster_ip,
                "a live Service stays headless when `clusterIP: None` is dropped",
                RECREATE,
            );
        } else if !address.is_empty() && address != old.text("clusterIP") {
            self.immutable(&["spec", "clusterIP"]);
        }
        let stays_balancer =
            old.service_type() == ServiceType::LoadBalancer && new.service_type() == ServiceType::LoadBalancer;
        if stays_balancer && old.field("loadBalancerClass") != new.field("loadBalancerClass") {
            self.immutable(&["spec", "loadBalancerClass"]);
        }
        if old.needs_health_check() && new.needs_health_check() && old.health_check_port() != new.health_check_port() {
            match new.health_check_port() {
                Some(_) => self.immutable(&["spec", "healthCheckNodePort"]),
                None => {
                    let path = FieldPath::of(&["spec", "healthCheckNodePort"]);
                    self.warn(
                        RuleName::IgnoredChange,
                        &path,
                        "a live Service keeps its healthCheckNodePort when the pin is removed",
                        RECREATE,
                    );
                }
            }
        }
        let keeps_open_fields =
            new.ports().any(|port| port.node_port().is_some()) || !new.text("externalTrafficPolicy").is_empty();
        if old.has_node_ports() && new.opening().is_none() && keeps_open_fields {
            let problem = "a ClusterIP with a nodePort or externalTrafficPolicy is accepted once, and refused by every later apply";
            self.warn(
                RuleName::RefusedChange,
                &FieldPath::of(&["spec", "type"]),
                problem,
                "remove them too, as the overlay clusterip does",
            );
        }
    }

    fn node_ports(&mut self, old: Service<'_>, new: Service<'_>) {
        if !(old.has_node_ports() && new.has_node_ports()) {
            return;
        }
        let allocates = |service: Service<'_>| service.field("allocateLoadBalancerNodePorts").is_none_or(Node::is_true);
        let fix = "apply the overlay clusterip once in between, which frees them";
        // The server remembers a node port by the name of its port.
        let before: FxHashMap<_, _> = old.ports().map(|port| (port.name(), port.node_port())).collect();
        for port in new.ports().filter(|port| port.node_port().is_none()) {
            match before.get(port.name()) {
                Some(Some(pin)) if allocates(new) => {
                    let problem = format!("a live Service silently keeps node port {pin} when the pin is removed");
                    self.warn(RuleName::IgnoredChange, &port.path, &problem, fix);
                }
                Some(None) if allocates(old) && !allocates(new) => {
                    let problem = format!(
                        "port {} keeps the node port that it has, in spite of allocateLoadBalancerNodePorts: false",
                        port.number()
                    );
                    self.warn(RuleName::IgnoredChange, &port.path, &problem, fix);
                }
                _ => {}
            }
        }
    }

    /// Client-side apply pairs ports by number alone.
    fn protocols(&mut self, old: Service<'_>, new: Service<'_>) {
        let [before, after] = [old, new]
            .map(|service| service.ports().map(|port| (port.number(), port.protocol())).collect::<FxHashSet<_>>());
        let kept: FxHashSet<_> = before.intersection(&after).map(|(number, _)| *number).collect();
        for (service, other, what) in [(new, &before, "adds nothing for"), (old, &after, "removes every protocol of")] {
            for port in service
                .ports()
                .filter(|port| kept.contains(&port.number()) && !other.contains(&(port.number(), port.protocol())))
            {
                let problem =
                    format!("client-side apply {what} port {} when only {} changes", port.number(), port.protocol());
                self.warn(
                    RuleName::IgnoredChange,
                    &FieldPath::of(&["spec", "ports"]),
                    &problem,
                    "use kubectl apply --server-side",
                );
            }
        }
    }
}
