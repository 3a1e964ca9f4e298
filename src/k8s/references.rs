//! The fields that hold the name of another resource.

use super::{FieldSpec, Gvk, Id, pods};
use crate::base::memo::Once;
use crate::yaml::{Node, Step};
use std::sync::{Arc, LazyLock};

/// A field that holds a name, and the kind of resource that is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// What is named.
    pub target: Gvk,
    /// Where the name is written.
    pub field: FieldSpec,
}

const CONFIG_MAP: &str = "v1/ConfigMap";
const SECRET: &str = "v1/Secret";
const SERVICE: &str = "v1/Service";
const SERVICE_ACCOUNT: &str = "v1/ServiceAccount";
const STORAGE_CLASS: &str = "storage.k8s.io/v1/StorageClass";
const ROLE_BINDING: &str = "rbac.authorization.k8s.io//RoleBinding";
const CLUSTER_ROLE_BINDING: &str = "rbac.authorization.k8s.io//ClusterRoleBinding";
const CLUSTER_ROLE: &str = "rbac.authorization.k8s.io//ClusterRole";

/// A target, and a path inside a container.
const IN_CONTAINER: &[(&str, &str)] = &[
    (CONFIG_MAP, "env/valueFrom/configMapKeyRef/name"),
    (CONFIG_MAP, "envFrom/configMapRef/name"),
    (SECRET, "env/valueFrom/secretKeyRef/name"),
    (SECRET, "envFrom/secretRef/name"),
];

/// A target, and a path inside a Pod's spec.
const IN_POD: &[(&str, &str)] = &[
    (CONFIG_MAP, "volumes/configMap/name"),
    (CONFIG_MAP, "volumes/projected/sources/configMap/name"),
    (SECRET, "imagePullSecrets/name"),
    (SECRET, "volumes/secret/secretName"),
    (SECRET, "volumes/projected/sources/secret/name"),
    (SECRET, "volumes/azureFile/secretName"),
    (SECRET, "volumes/csi/nodePublishSecretRef/name"),
    (SECRET, "volumes/cephfs/secretRef/name"),
    (SECRET, "volumes/cinder/secretRef/name"),
    (SECRET, "volumes/flexVolume/secretRef/name"),
    (SECRET, "volumes/iscsi/secretRef/name"),
    (SECRET, "volumes/rbd/secretRef/name"),
    (SECRET, "volumes/scaleIO/secretRef/name"),
    (SECRET, "volumes/storageos/secretRef/name"),
    (SERVICE_ACCOUNT, "serviceAccountName"),
    (SERVICE_ACCOUNT, "serviceAccount"),
    ("v1/PersistentVolumeClaim", "volumes/persistentVolumeClaim/claimName"),
    ("v1/Endpoints", "volumes/glusterfs/endpoints"),
    (STORAGE_CLASS, "volumes/ephemeral/volumeClaimTemplate/spec/storageClassName"),
    ("scheduling.k8s.io/v1/PriorityClass", "priorityClassName"),
    ("node.k8s.io//RuntimeClass", "runtimeClassName"),
    ("resource.k8s.io//ResourceClaim", "resourceClaims/resourceClaimName"),
    ("resource.k8s.io//ResourceClaimTemplate", "resourceClaims/resourceClaimTemplateName"),
];

/// A target, the kind that refers to it, and the path there.
const ELSEWHERE: &[(&str, &str, &str)] = &[
    ("Deployment", "HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
    ("StatefulSet", "HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
    ("ReplicaSet", "HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
    ("ReplicationController", "HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
    (CONFIG_MAP, "Node", "spec/configSource/configMap"),
    (CONFIG_MAP, "Role", "rules/resourceNames"),
    (CONFIG_MAP, "ClusterRole", "rules/resourceNames"),
    (CONFIG_MAP, "Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap"),
    (SECRET, "Role", "rules/resourceNames"),
    (SECRET, "ClusterRole", "rules/resourceNames"),
    (SECRET, "Ingress", "spec/tls/secretName"),
    (SECRET, "Ingress", r"metadata/annotations/ingress.kubernetes.io\/auth-secret"),
    (SECRET, "Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret"),
    (SECRET, "Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret"),
    (SECRET, "ServiceAccount", "imagePullSecrets/name"),
    (SECRET, "StorageClass", "parameters/secretName"),
    (SECRET, "StorageClass", "parameters/adminSecretName"),
    (SECRET, "StorageClass", "parameters/userSecretName"),
    (SECRET, "StorageClass", "parameters/secretRef"),
    (SECRET, "PersistentVolume", "spec/azureFile/secretName"),
    (SECRET, "serving.knative.dev/v1/Service", "spec/template/spec/containers/env/valueFrom/secretKeyRef/name"),
    (SERVICE, "apps//StatefulSet", "spec/serviceName"),
    (SERVICE, "Ingress", "spec/rules/http/paths/backend/serviceName"),
    (SERVICE, "Ingress", "spec/rules/http/paths/backend/service/name"),
    (SERVICE, "Ingress", "spec/backend/serviceName"),
    (SERVICE, "Ingress", "spec/defaultBackend/service/name"),
    (SERVICE, "apiextensions.k8s.io//CustomResourceDefinition", "spec/conversion/webhook/clientConfig/service"),
    (SERVICE, "apiextensions.k8s.io//CustomResourceDefinition", "spec/conversion/webhookClientConfig/service"),
    (SERVICE, "apiregistration.k8s.io//APIService", "spec/service/name"),
    (SERVICE, "admissionregistration.k8s.io//ValidatingWebhookConfiguration", "webhooks/clientConfig/service"),
    (SERVICE, "admissionregistration.k8s.io//MutatingWebhookConfiguration", "webhooks/clientConfig/service"),
    ("rbac.authorization.k8s.io//Role", ROLE_BINDING, "roleRef/name"),
    (CLUSTER_ROLE, ROLE_BINDING, "roleRef/name"),
    (CLUSTER_ROLE, CLUSTER_ROLE_BINDING, "roleRef/name"),
    (SERVICE_ACCOUNT, ROLE_BINDING, "subjects"),
    (SERVICE_ACCOUNT, CLUSTER_ROLE_BINDING, "subjects"),
    ("v1/PersistentVolume", "PersistentVolumeClaim", "spec/volumeName"),
    ("v1/PersistentVolume", "ClusterRole", "rules/resourceNames"),
    (STORAGE_CLASS, "PersistentVolume", "spec/storageClassName"),
    (STORAGE_CLASS, "PersistentVolumeClaim", "spec/storageClassName"),
    (STORAGE_CLASS, "StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
    (
        "admissionregistration.k8s.io//ValidatingAdmissionPolicy",
        "admissionregistration.k8s.io//ValidatingAdmissionPolicyBinding",
        "spec/policyName",
    ),
];

/// The references that a resource of this kind can hold.
pub fn held_by(kind: &str) -> Arc<[Reference]> {
    static BY_KIND: LazyLock<Once<String, Arc<[Reference]>>> = LazyLock::new(Once::default);
    BY_KIND.get_or_make(kind.to_owned(), || from_tables(kind).into())
}

fn from_tables(kind: &str) -> Vec<Reference> {
    let reference = |target, holder, path: &str| Reference {
        target: Gvk::parse(target),
        field: FieldSpec::new(Gvk::parse(holder), path, false),
    };
    let own =
        ELSEWHERE.iter().filter(|(_, holder, _)| holder.ends_with(kind) && holder.rsplit('/').next() == Some(kind));
    let mut references: Vec<_> = own.map(|&(target, holder, path)| reference(target, holder, path)).collect();
    if let Some(template) = pods::template_keys(kind).map(|keys| keys.join("/")) {
        references
            .extend(IN_POD.iter().map(|(target, path)| reference(target, kind, &format!("{template}/spec/{path}"))));
        for list in pods::CONTAINER_LISTS {
            let in_list = |&(target, path)| reference(target, kind, &format!("{template}/spec/{list}/{path}"));
            references.extend(IN_CONTAINER.iter().map(in_list));
        }
    }
    references
}

/// Whether the fields beside a built-in reference at `path` allow that it means `referent`. An autoscaler
/// and a binding say which kind they name, and a role's rule which resources.
pub fn can_mean(holder: &Node, path: &[Step], referent: &Id) -> bool {
    let is_key = |at: usize, key: &str| path.get(at) == Some(&Step::key(key));
    let has_kind = |reference: &Node| ["", &referent.kind].contains(&reference.text_at(&["kind"]));
    if is_key(0, "subjects") {
        has_kind(holder.closest(&path[..path.len().min(2)]))
    } else if is_key(1, "scaleTargetRef") {
        let reference = holder.closest(&path[..2]);
        // The built-in workloads have moved between groups, none of which has a dot.
        let group =
            reference.text_at(&["apiVersion"]).split_once('/').map_or(referent.group.as_str(), |(group, _)| group);
        has_kind(reference) && (group == referent.group || !(group.contains('.') || referent.group.contains('.')))
    } else if is_key(0, "rules") && is_key(2, "resourceNames") {
        let (rule, plural) = (holder.closest(&path[..2]), referent.kind.to_lowercase() + "s");
        let allows = |key, wanted: &str| {
            let listed = rule.items_at(&[key]);
            listed.is_empty()
                || listed.iter().any(|item| [Some("*"), Some(wanted)].contains(&item.text().split('/').next()))
        };
        allows("resources", &plural) && allows("apiGroups", &referent.group)
    } else {
        true
    }
}
