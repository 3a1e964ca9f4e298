//! A Service's type, and the fields that belong to one type.

use super::syntax::{HOST_NAME, QUALIFIED_NAME, RANGE, RANGES};
use super::{Judge, in_spec};
use crate::analysis::exposure::{Reach, ServiceType};
use crate::yaml::{FieldPath, Node};

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const ONLY_FOR_BALANCERS: &str = "remove it, or make the type LoadBalancer";
const LONGEST_AFFINITY_SECONDS: i64 = 86_400;

impl Judge<'_, '_> {
    pub(super) fn spec(&mut self) {
        let service = self.service;
        self.expect_choice(&in_spec("type"), &["", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
        self.labels(&in_spec("selector"));
        if service.service_type() == ServiceType::ExternalName {
            if service.text("externalName").is_empty() {
                self.refuse_for(&in_spec("externalName"), "is required", "give the DNS name to point to", Some("type"));
            }
            self.expect(&in_spec("externalName"), &HOST_NAME);
        }
        self.affinity();
        self.traffic_policies();
        self.load_balancer();
    }

    fn affinity(&mut self) {
        self.expect_choice(&in_spec("sessionAffinity"), &["", "None", "ClientIP"]);
        let timeout = FieldPath::of(&["spec", "sessionAffinityConfig", "clientIP", "timeoutSeconds"]);
        let seconds = self.value(&timeout).and_then(Node::as_integer);
        if self.service.text("sessionAffinity") == "ClientIP"
            && seconds.is_some_and(|seconds| !(1..=LONGEST_AFFINITY_SECONDS).contains(&seconds))
        {
            self.refuse_value(&timeout, format!("use 1 to {LONGEST_AFFINITY_SECONDS}"));
        }
    }

    fn traffic_policies(&mut self) {
        let (service, external) = (self.service, in_spec("externalTrafficPolicy"));
        if service.reach() == Reach::Cluster && !service.text("externalTrafficPolicy").is_empty() {
            self.forbid(&external, "remove it; the overlay clusterip does that");
        }
        self.expect_choice(&external, &["", "Cluster", "Local"]);
        self.expect_choice(&in_spec("internalTrafficPolicy"), &["Cluster", "Local"]);
        self.expect_choice(&in_spec("trafficDistribution"), &["PreferClose", "PreferSameZone", "PreferSameNode"]);
        if service.health_check_port().is_some() && !service.needs_health_check() {
            let problem = "is allowed only on a LoadBalancer with externalTrafficPolicy: Local";
            self.refuse_for(&in_spec("healthCheckNodePort"), problem, "remove it", Some("type"));
        }
    }

    fn load_balancer(&mut self) {
        let (ranges, annotation) =
            (in_spec("loadBalancerSourceRanges"), FieldPath::of(&["metadata", "annotations", SOURCE_RANGES]));
        let listed = self.items(&ranges);
        if self.service.service_type() != ServiceType::LoadBalancer {
            for key in ["allocateLoadBalancerNodePorts", "loadBalancerClass"] {
                if self.service.field(key).is_some() {
                    self.forbid(&in_spec(key), ONLY_FOR_BALANCERS);
                }
            }
            if !listed.is_empty() {
                self.forbid(&ranges, ONLY_FOR_BALANCERS);
            } else if self.service.resource.annotation(SOURCE_RANGES).is_some() {
                self.forbid(&annotation, ONLY_FOR_BALANCERS);
            }
        }
        self.expect(&in_spec("loadBalancerClass"), &QUALIFIED_NAME);
        // The server reads the annotation only if the field is empty.
        if listed.is_empty() {
            self.expect(&annotation, &RANGES);
        }
        listed.iter().for_each(|(path, _)| self.expect(path, &RANGE));
    }
}
