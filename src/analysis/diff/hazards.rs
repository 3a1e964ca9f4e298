//! Changes that a live cluster refuses, or accepts without carrying them out.

use super::immutable;
use super::lifecycle::{self, Update};
use crate::k8s::Id;
use crate::k8s::api::{self, Releases};
use crate::server::custom::Schemas;
use crate::server::{self, Refusal};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::exposure::{Service, ServiceType};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::resource::{Resource, labelled};
use crate::yaml::{FieldPath, Node, Step};

const RECREATE: &str = "delete the resource before you apply this";

struct Hazards<'a> {
    resource: &'a Resource,
    found: &'a mut Vec<Diagnostic>,
}

/// What to do about a change that cannot be made in place.
fn remedy(id: &Id) -> &'static str {
    match id.kind.as_str() {
        _ if !api::is_built_in_group(&id.group) => {
            "undo the change; deleting the resource to make it anew may also delete what its operator made for it"
        }
        "PersistentVolumeClaim" => {
            "deleting the claim can delete its data; make a claim with a new name, and copy the data over"
        }
        "PersistentVolume" => {
            "deleting the volume can delete its data; set its reclaim policy to Retain before you make it anew"
        }
        "CustomResourceDefinition" => {
            "deleting the definition deletes every resource of its kind; undo the change, or migrate those first"
        }
        "Node" => "deleting the Node evicts its pods; drain it, and let it register again",
        "StatefulSet" => "delete it with --cascade=orphan before you apply this, which keeps its pods and their claims",
        "ConfigMap" | "Secret" => "give it a new name, as a generator's hash does, or delete it before you apply this",
        _ => RECREATE,
    }
}

pub fn find(old: &Resource, new: &Resource, (releases, schemas): (Releases, &Schemas), found: &mut Vec<Diagnostic>) {
    if old.id().name != new.id().name {
        return;
    }
    let mut own = vec![];
    let mut hazards = Hazards { resource: new, found: &mut own };
    for (path, words) in immutable::find(old, new, schemas) {
        let problem = format!("a live cluster refuses {words} {}", labelled(new.body(), &path));
        hazards.warn(RuleName::RefusedChange, &path, &problem, remedy(new.id()));
    }
    for Refusal { path, problem, .. } in server::judge_custom_update(old, new, releases, schemas) {
        let problem = format!("a live cluster refuses this change, since {} {problem}", labelled(new.body(), &path));
        hazards.warn(RuleName::RefusedChange, &path, &problem, remedy(new.id()));
    }
    if let Some((old, new)) = Service::of(old).zip(Service::of(new)) {
        hazards.service_fields(old, new);
        hazards.node_ports(old, new);
        hazards.protocols(old, new);
    }
    found.extend(as_applied(new, own));
}

/// `warnings` are those of an update in place, which is not how every controller applies a change.
fn as_applied(resource: &Resource, mut warnings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let Some(refusal) = warnings.iter().find(|warning| warning.is(RuleName::RefusedChange)) else { return warnings };
    let (id, field) = (resource.id(), refusal.field.clone().unwrap_or_default());
    let warning =
        |rule, problem: String| Diagnostic::warning(rule, refusal.span, format!("{id}: {problem}")).about(id, &field);
    match lifecycle::update(resource) {
        Update::InPlace => warnings,
        Update::Recreated if lifecycle::holds_data(&id.kind) => {
            let problem = format!(
                "{field} cannot change, so its controller deletes it with all that it holds, and makes it anew"
            );
            vec![warning(RuleName::RecreatedData, problem).hint(remedy(id))]
        }
        Update::Recreated | Update::Never => vec![],
        Update::Replaced => {
            let problem = format!("{field} cannot change, and Replace=true deletes nothing unless the sync is forced");
            let advice =
                warning(RuleName::NeedsForce, problem).hint("add the sync option Force=true, or force this sync");
            warnings.retain(|warning| !warning.is(RuleName::RefusedChange));
            warnings.push(advice);
            warnings
        }
    }
}

/// A pin that another Service held. `pairs` are in the order in which they are applied, and the `removed` stay until they are deleted.
pub fn moved_pins(pairs: &[(Option<&Resource>, &Resource)], removed: &[&Resource], found: &mut Vec<Diagnostic>) {
    let pins = |resource| Service::of(resource).map(Service::pins).unwrap_or_default();
    let old = pairs.iter().filter_map(|(old, _)| *old).chain(removed.iter().copied());
    let mut holders: FxHashMap<_, _> =
        old.flat_map(|holder| pins(holder).into_iter().map(move |pin| (pin.number, holder))).collect();
    for &(old, new) in pairs {
        let Some(service) = Service::of(new) else { continue };
        let is_own = |holder: &Resource| old.is_some_and(|old| std::ptr::eq(old, holder));
        for pin in service.pins() {
            if let Some(holder) = holders.get(&pin.number).filter(|holder| !is_own(holder)) {
                let problem = format!(
                    "a live cluster refuses node port {} while {} still holds it",
                    pin.number,
                    holder.id().in_full()
                );
                let fix = "delete or close that Service first, and then apply this";
                Hazards { resource: new, found }.warn(RuleName::RefusedChange, &pin.path, &problem, fix);
            }
        }
        // A port that merely loses its pin keeps its number.
        for port in old.and_then(Service::of).into_iter().flat_map(Service::ports) {
            let is_kept = service.has_node_ports()
                && service.ports().any(|own| own.name() == port.name() && own.node_port().is_none());
            if let Some(number) = port.node_port()
                && !is_kept
            {
                holders.remove(&number);
            }
        }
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
