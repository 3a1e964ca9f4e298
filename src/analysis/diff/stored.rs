//! A resource in a form in which two that the server would store alike are equal.

use base64::Engine;

use crate::k8s::api::{Form, Kind, Type};
use crate::k8s::quantity::Quantity;
use crate::yaml::{Map, Node, Step};

/// A type, a field, and its default. Only those inside a field that may not change are needed.
const DEFAULTS: &[(&str, &str, &str)] = &[
    ("CSIDriverSpec", "attachRequired", "true"),
    ("ConfigMapVolumeSource", "defaultMode", "420"),
    ("Container", "terminationMessagePath", "/dev/termination-log"),
    ("Container", "terminationMessagePolicy", "File"),
    ("ContainerPort", "protocol", "TCP"),
    ("DeviceSubRequest", "allocationMode", "ExactCount"),
    ("DeviceSubRequest", "count", "1"),
    ("DownwardAPIVolumeSource", "defaultMode", "420"),
    ("ExactDeviceRequest", "allocationMode", "ExactCount"),
    ("ExactDeviceRequest", "count", "1"),
    ("HTTPGetAction", "path", "/"),
    ("HTTPGetAction", "scheme", "HTTP"),
    ("JobSpec", "completionMode", "NonIndexed"),
    ("ObjectFieldSelector", "apiVersion", "v1"),
    ("PersistentVolumeClaim", "apiVersion", "v1"),
    ("PersistentVolumeClaim", "kind", "PersistentVolumeClaim"),
    ("PersistentVolumeClaimSpec", "volumeMode", "Filesystem"),
    ("PersistentVolumeClaimStatus", "phase", "Pending"),
    ("PersistentVolumeSpec", "volumeMode", "Filesystem"),
    ("PodFailurePolicyOnPodConditionsPattern", "status", "True"),
    ("PodSpec", "dnsPolicy", "ClusterFirst"),
    ("PodSpec", "enableServiceLinks", "true"),
    ("PodSpec", "restartPolicy", "Always"),
    ("PodSpec", "schedulerName", "default-scheduler"),
    ("PodSpec", "terminationGracePeriodSeconds", "30"),
    ("PriorityClass", "preemptionPolicy", "PreemptLowerPriority"),
    ("Probe", "failureThreshold", "3"),
    ("Probe", "periodSeconds", "10"),
    ("Probe", "successThreshold", "1"),
    ("Probe", "timeoutSeconds", "1"),
    ("ProjectedVolumeSource", "defaultMode", "420"),
    ("RoleRef", "apiGroup", "rbac.authorization.k8s.io"),
    ("Secret", "type", "Opaque"),
    ("SecretVolumeSource", "defaultMode", "420"),
    ("ServiceAccountTokenProjection", "expirationSeconds", "3600"),
    ("StatefulSetSpec", "podManagementPolicy", "OrderedReady"),
    ("StorageClass", "reclaimPolicy", "Delete"),
    ("StorageClass", "volumeBindingMode", "Immediate"),
];

/// The types in which the server tells `false`, `0` and `""` from a field that is not there.
const KEEP_ZEROS: [&str; 2] = ["SecurityContext", "PodSecurityContext"];
const KEPT_ZEROS: [&str; 5] =
    ["automountServiceAccountToken", "backoffLimitPerIndex", "completions", "optional", "storageClassName"];

pub fn as_stored(body: &Node, kind: &Kind) -> Node {
    normal(body, kind.body).unwrap_or_else(|| body.clone())
}

/// Without defaults and empty values, and with one spelling for each quantity. `None` if nothing is left.
fn normal(node: &Node, of_type: Type) -> Option<Node> {
    let or_null = |value: &Node, inner| normal(value, inner).unwrap_or(Node::null(value.span));
    let normalised = match of_type.form() {
        Form::Quantity => {
            Quantity::of(node).map_or(node.clone(), |amount| Node::string(format!("{}m", amount.0), node.span))
        }
        Form::Bytes => Node::string(node.text().replace(['\n', '\r'], ""), node.span),
        Form::List(inner) => Node::list(node.items().iter().map(|item| or_null(item, inner)).collect(), node.span),
        Form::Map(inner) => {
            Node::map_of(node.entries().iter().map(|(key, value)| (key.clone(), or_null(value, inner))), node.span)
        }
        Form::Object(_) => Node::map(fields(node, of_type), node.span),
        _ => node.clone(),
    };
    (!node.is_null() && !normalised.is_empty_collection()).then_some(normalised)
}

fn fields(node: &Node, of_type: Type) -> Map {
    let mut fields = Map::default();
    for (key, value) in node.entries() {
        let Some(value) = of_type.child(&Step::key(key)).and_then(|inner| normal(value, inner)) else { continue };
        if !is_default(of_type.name(), key, &value, node) {
            fields.insert(key.clone(), value);
        }
    }
    match of_type.name() {
        "Secret" => fold_string_data(&mut fields),
        "JobSpec" if node.get("completions").is_none() && node.get("parallelism").is_none() => {
            fields.insert("completions".into(), Node::plain("1", node.span));
        }
        "NodeSpec" => fold_pod_range(&mut fields),
        "ResourceQuotaSpec" => {
            fields
                .get_mut("scopes")
                .and_then(Node::as_list_mut)
                .into_iter()
                .for_each(|scopes| scopes.sort_by(|a, b| a.text().cmp(b.text())));
        }
        _ => {}
    }
    fields
}

fn is_default(holder_type: &str, key: &str, value: &Node, holder: &Node) -> bool {
    let Some(text) = value.as_scalar() else {
        return key == "volumeLifecycleModes" && matches!(value.items(), [only] if only.text() == "Persistent");
    };
    if key == "imagePullPolicy" {
        let image = holder.text_at(&["image"]).rsplit('/').next().unwrap_or_default();
        let is_latest =
            !image.contains([':', '@']) || image.split('@').next().is_some_and(|named| named.ends_with(":latest"));
        return text == if is_latest { "Always" } else { "IfNotPresent" };
    }
    match DEFAULTS.iter().find(|(known_type, known_key, _)| *known_type == holder_type && *known_key == key) {
        Some((.., default)) => text.is_empty() || *value == Node::plain(*default, value.span),
        None if KEEP_ZEROS.contains(&holder_type) || KEPT_ZEROS.contains(&key) => false,
        None => text.is_empty() || value.as_integer() == Some(0) || value.as_boolean() == Some(false),
    }
}

/// The server keeps only the list. Where the two disagree, the older field wins.
fn fold_pod_range(node: &mut Map) {
    let Some(only) = node.remove("podCIDR") else { return };
    if node.get("podCIDRs").and_then(|listed| listed.items().first()) != Some(&only) {
        node.insert("podCIDRs".into(), Node::list(vec![only.clone()], only.span));
    }
}

fn fold_string_data(secret: &mut Map) {
    let Some(plain) = secret.remove("stringData") else { return };
    let data = secret.get_or_insert("data", || Node::map(Map::default(), plain.span));
    for (key, value) in plain.entries() {
        let encoded = Node::string(base64::prelude::BASE64_STANDARD.encode(value.text()), value.span);
        data.as_map_mut().into_iter().for_each(|data| drop(data.insert(key.clone(), encoded.clone())));
    }
}
