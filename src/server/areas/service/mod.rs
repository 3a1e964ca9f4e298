//! A Service: its type, and the fields that belong to one type.
//!
//! The type decides which other fields are allowed. Nothing here knows the cluster's networks, or which node ports
//! other Services have taken.

mod addresses;
mod ports;

use super::common;
use crate::k8s::syntax::{HOST_NAME, QUALIFIED_NAME, RANGE, RANGES};
use crate::resource::service::{Reach, Service, ServiceType};
use crate::server::field::Field;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS: &str = "service.kubernetes.io/topology-aware-hints";
const ONLY_FOR_BALANCERS: &str = "remove it, or make the type LoadBalancer";
const LONGEST_AFFINITY_SECONDS: i64 = 86_400;

/// A Service's `spec`, and the same with the server's defaults.
#[derive(Clone, Copy)]
struct Spec<'a> {
    field: Field<'a>,
    service: Service<'a>,
}

impl<'a> Spec<'a> {
    fn get(self, keys: &str) -> Field<'a> {
        self.field.get(keys)
    }

    /// Refuses a field that this type of Service may not have.
    fn forbid(self, field: Field<'a>, fix: &str) {
        if field.is_set() {
            field.refuse_for(
                self.get("type"),
                format!("is not allowed when the type is {}", self.service.type_name()),
                fix,
            );
        }
    }
}

pub fn check(resource: Field<'_>) {
    let spec = Spec { field: resource.get("spec"), service: Service { resource: resource.judge().resource } };
    let annotations = resource.get("metadata.annotations");
    let (mode, hints) = (annotations.key(TOPOLOGY_MODE), annotations.key(TOPOLOGY_HINTS));
    if mode.exists() && hints.exists() && mode.text() != hints.text() {
        mode.refuse(format!("differs from {TOPOLOGY_HINTS}"), "remove the older annotation");
    }
    spec.get("type").one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    common::labels(spec.get("selector"));
    if spec.service.service_type() == ServiceType::ExternalName && spec.get("externalName").is(&HOST_NAME).is_empty() {
        spec.get("externalName").refuse_for(spec.get("type"), "is required", "give the DNS name to point to");
    }
    if spec.get("sessionAffinity").one_of(&["None", "ClientIP"]).text() == "ClientIP" {
        spec.get("sessionAffinityConfig.clientIP.timeoutSeconds").within(1..=LONGEST_AFFINITY_SECONDS);
    }
    traffic_policies(spec);
    let has_annotation = annotations.entries().find(|(key, _)| *key == SOURCE_RANGES);
    load_balancer(spec, has_annotation.map_or(annotations.key(SOURCE_RANGES), |(_, value)| value));
    ports::check(spec);
    addresses::check(spec);
}

fn traffic_policies(spec: Spec<'_>) {
    let external = spec.get("externalTrafficPolicy");
    if spec.service.reach() == Reach::Cluster {
        spec.forbid(external, "remove it; the overlay clusterip does that");
    }
    external.one_of(&["Cluster", "Local"]);
    spec.get("internalTrafficPolicy").even_if_empty().one_of(&["Cluster", "Local"]);
    let distribution = spec.get("trafficDistribution").even_if_empty();
    if !distribution.releases().are_all_before(31) {
        let has_newer_names = !distribution.releases().are_all_before(34);
        distribution.one_of(if has_newer_names {
            &["PreferClose", "PreferSameZone", "PreferSameNode"]
        } else {
            &["PreferClose"]
        });
    }
    if spec.service.health_check_port().is_some() && !spec.service.needs_health_check() {
        let problem = "is allowed only on a LoadBalancer with externalTrafficPolicy: Local";
        spec.get("healthCheckNodePort").refuse_for(spec.get("type"), problem, "remove it");
    }
}

fn load_balancer<'a>(spec: Spec<'a>, annotation: Field<'a>) {
    let (ranges, class) = (spec.get("loadBalancerSourceRanges"), spec.get("loadBalancerClass").even_if_empty());
    // The server reads the annotation only if the field is empty.
    let annotation = annotation.only_if(ranges.is_empty());
    if spec.service.service_type() != ServiceType::LoadBalancer {
        for field in [spec.get("allocateLoadBalancerNodePorts"), class, ranges, annotation] {
            spec.forbid(field, ONLY_FOR_BALANCERS);
        }
    }
    class.is(&QUALIFIED_NAME);
    annotation.is(&RANGES);
    for range in ranges.all_are(&RANGE).items().filter(|range| range.text().trim() == range.text()) {
        common::range(range);
    }
}
