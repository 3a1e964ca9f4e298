//! The server's own rules, which no schema holds. Each runs after the defaults that it depends on.
//!
//! There is a file for each part of the API, and this one says which kind goes where. A rule sees one resource
//! through a `Field`, and asks for what it needs with the methods in `demands`. It must not look at another
//! resource.

mod admission;
mod autoscaling;
mod certificates;
mod cluster;
mod common;
mod config;
mod definitions;
mod devices;
mod endpoints;
mod expressions;
mod flow_control;
mod jobs;
pub mod metadata;
mod networking;
mod pod;
mod quotas;
mod rbac;
mod service;
mod storage;
mod workloads;

pub use expressions::POLICY_NAMES;

use super::Gap;
use super::field::Field;
use crate::k8s::api::Kind;

pub fn check(resource: Field<'_>, kind: &Kind) -> Option<Gap> {
    metadata::of_built_in(resource, kind);
    if kind.version().contains("alpha") || kind.version().contains("beta") {
        return Some(Gap::OnlyStructure);
    }
    let spec = resource.get("spec");
    match kind.name {
        "APIService" => definitions::api_service(resource),
        "CSIDriver" => storage::driver(spec),
        "CSINode" => storage::node(spec),
        "CSIStorageCapacity" => storage::capacity(resource),
        "CertificateSigningRequest" => certificates::request(spec),
        "ClusterRole" | "Role" => rbac::role(resource, kind.is_namespaced()),
        "ClusterRoleBinding" | "RoleBinding" => rbac::binding(resource, kind.is_namespaced()),
        "ClusterTrustBundle" => certificates::bundle(spec),
        "ConfigMap" => config::config_map(resource),
        "ControllerRevision" => workloads::revision(resource),
        "CronJob" => jobs::cron_job(resource),
        "CustomResourceDefinition" => definitions::custom_resource(resource),
        "DaemonSet" => workloads::daemon_set(spec),
        "Deployment" => workloads::deployment(spec),
        "DeviceClass" => devices::class(spec),
        "EndpointSlice" => endpoints::slice(resource),
        "Endpoints" => endpoints::endpoints(resource),
        "Event" => cluster::event(resource, kind.group()),
        "FlowSchema" => flow_control::schema(spec),
        "HorizontalPodAutoscaler" => autoscaling::autoscaler(spec),
        "IPAddress" => networking::address(resource),
        "Ingress" => networking::ingress(resource),
        "IngressClass" => networking::ingress_class(spec),
        "Job" => jobs::job(resource),
        "Lease" => cluster::lease(spec),
        "LimitRange" => quotas::limit_range(spec),
        "MutatingAdmissionPolicy" | "ValidatingAdmissionPolicy" => admission::policy(spec, kind.name),
        "MutatingAdmissionPolicyBinding" | "ValidatingAdmissionPolicyBinding" => admission::binding(spec, kind.name),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => admission::webhooks(resource),
        "Namespace" => cluster::namespace(spec),
        "NetworkPolicy" => networking::policy(spec),
        "Node" => cluster::node(spec),
        "PersistentVolume" => storage::volume(spec),
        "PersistentVolumeClaim" => storage::claim(spec),
        "Pod" => pod::pod(resource),
        "PodDisruptionBudget" => autoscaling::disruption_budget(spec),
        "PodTemplate" => pod::template(resource.get("template"), &[]),
        "PriorityClass" => cluster::priority_class(resource),
        "PriorityLevelConfiguration" => flow_control::level(resource),
        "ReplicaSet" => workloads::replica_set(spec),
        "ReplicationController" => workloads::replication_controller(spec),
        "ResourceClaim" => devices::claim(spec),
        "ResourceClaimTemplate" => devices::claim_template(spec),
        "ResourceQuota" => quotas::quota(spec),
        "ResourceSlice" => devices::slice(spec),
        "RuntimeClass" => cluster::runtime_class(resource),
        "Secret" => config::secret(resource),
        "Service" => service::check(resource),
        "ServiceAccount" => {}
        "ServiceCIDR" => networking::service_range(spec),
        "StatefulSet" => workloads::stateful_set(spec),
        "StorageClass" => storage::class(resource),
        "VolumeAttachment" => storage::attachment(spec),
        "VolumeAttributesClass" => storage::attributes_class(resource),
        _ => return Some(Gap::OnlyStructure),
    }
    None
}
