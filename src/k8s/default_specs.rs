//! The fields that each transformer touches unless `configurations` adds more.

use super::{FieldSpec, Gvk, pods};
use std::sync::OnceLock;

/// The transformer that a list of field specs is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    ClaimTemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
}

/// Each purpose under the key that names it in a `configurations` file.
pub const PURPOSES: [(&str, Purpose); 11] = [
    ("namePrefix", Purpose::NamePrefix),
    ("nameSuffix", Purpose::NameSuffix),
    ("namespace", Purpose::Namespace),
    ("commonLabels", Purpose::CommonLabels),
    ("labels", Purpose::Labels),
    ("templateLabels", Purpose::TemplateLabels),
    ("volumeClaimTemplateLabels", Purpose::ClaimTemplateLabels),
    ("commonAnnotations", Purpose::CommonAnnotations),
    ("varReference", Purpose::VarReference),
    ("images", Purpose::Images),
    ("replicas", Purpose::Replicas),
];

const CREATE: bool = true;
const IF_PRESENT: bool = false;

/// Kinds as [`Gvk::parse`] reads them, separated by spaces; a path; whether to create the field.
type Row = (&'static str, &'static str, bool);

const NAMESPACE: &[Row] = &[
    ("Namespace", "metadata/name", CREATE),
    ("apiregistration.k8s.io//APIService", "spec/service/namespace", CREATE),
    (
        "apiextensions.k8s.io//CustomResourceDefinition",
        "spec/conversion/webhook/clientConfig/service/namespace",
        IF_PRESENT,
    ),
];

const TEMPLATE_LABELS: &[Row] = &[
    ("", "metadata/labels", CREATE),
    ("v1/ReplicationController Deployment ReplicaSet DaemonSet", "spec/template/metadata/labels", CREATE),
    ("apps//StatefulSet batch//Job", "spec/template/metadata/labels", CREATE),
    ("batch//CronJob", "spec/jobTemplate/metadata/labels", CREATE),
    ("batch//CronJob", "spec/jobTemplate/spec/template/metadata/labels", CREATE),
];

const CLAIM_TEMPLATE_LABELS: &[Row] = &[("apps//StatefulSet", "spec/volumeClaimTemplates[]/metadata/labels", CREATE)];

const SELECTORS: &[Row] = &[
    ("v1/Service v1/ReplicationController", "spec/selector", CREATE),
    ("Deployment ReplicaSet DaemonSet apps//StatefulSet", "spec/selector/matchLabels", CREATE),
    ("batch//Job policy//PodDisruptionBudget", "spec/selector/matchLabels", IF_PRESENT),
    ("batch//CronJob", "spec/jobTemplate/spec/selector/matchLabels", IF_PRESENT),
    ("networking.k8s.io//NetworkPolicy", "spec/podSelector/matchLabels", IF_PRESENT),
    ("networking.k8s.io//NetworkPolicy", "spec/ingress/from/podSelector/matchLabels", IF_PRESENT),
    ("networking.k8s.io//NetworkPolicy", "spec/egress/to/podSelector/matchLabels", IF_PRESENT),
];

const ANNOTATIONS: &[Row] = &[
    ("", "metadata/annotations", CREATE),
    ("v1/ReplicationController Deployment ReplicaSet DaemonSet", "spec/template/metadata/annotations", CREATE),
    ("StatefulSet batch//Job", "spec/template/metadata/annotations", CREATE),
    ("batch//CronJob", "spec/jobTemplate/metadata/annotations", CREATE),
    ("batch//CronJob", "spec/jobTemplate/spec/template/metadata/annotations", CREATE),
];

const IMAGES: &[Row] = &[
    ("", "spec/containers[]/image", CREATE),
    ("", "spec/initContainers[]/image", CREATE),
    ("", "spec/volumes[]/image/reference", CREATE),
    ("", "spec/template/spec/containers[]/image", CREATE),
    ("", "spec/template/spec/initContainers[]/image", CREATE),
    ("", "spec/template/spec/volumes[]/image/reference", CREATE),
];

const VARS_OUTSIDE_CONTAINERS: &[Row] = &[
    ("", "metadata/labels", IF_PRESENT),
    ("", "metadata/annotations", IF_PRESENT),
    ("Deployment", "spec/template/metadata/annotations", IF_PRESENT),
    ("DaemonSet Deployment Job ReplicaSet", "spec/template/spec/volumes/nfs/server", IF_PRESENT),
    ("CronJob", "spec/jobTemplate/spec/template/volumes/nfs/server", IF_PRESENT),
    ("Pod", "spec/volumes/nfs/server", IF_PRESENT),
    ("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server", IF_PRESENT),
    ("PersistentVolume", "spec/nfs/server", IF_PRESENT),
    ("Ingress", "spec/rules/host", IF_PRESENT),
    ("Ingress", "spec/tls/hosts", IF_PRESENT),
    ("Ingress", "spec/tls/secretName", IF_PRESENT),
    ("Service", "spec/ports/port", IF_PRESENT),
    ("Service", "spec/ports/targetPort", IF_PRESENT),
];

fn row(kinds: &str, path: &str, create: bool) -> Vec<FieldSpec> {
    kinds.split(' ').map(|kind| FieldSpec::new(Gvk::parse(kind), path, create)).collect()
}

fn rows(table: &[Row]) -> Vec<FieldSpec> {
    table.iter().flat_map(|&(kinds, path, create)| row(kinds, path, create)).collect()
}

fn placement_selectors() -> Vec<FieldSpec> {
    let mut holders = vec!["topologySpreadConstraints".to_owned()];
    for affinity in ["podAffinity", "podAntiAffinity"] {
        holders.push(format!("affinity/{affinity}/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm"));
        holders.push(format!("affinity/{affinity}/requiredDuringSchedulingIgnoredDuringExecution"));
    }
    let specs = |holder| {
        let path = format!("spec/template/spec/{holder}/labelSelector/matchLabels");
        row("apps//Deployment apps//StatefulSet", &path, IF_PRESENT)
    };
    holders.iter().flat_map(specs).collect()
}

fn vars_in_containers() -> Vec<FieldSpec> {
    let mut specs = vec![];
    for kind in ["CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "StatefulSet"] {
        let template = pods::template_keys(kind).unwrap_or_default().join("/");
        for list in ["containers", "initContainers"] {
            for field in ["args", "command", "env/value", "volumeMounts/mountPath"] {
                specs.extend(row(kind, &format!("{template}/spec/{list}/{field}"), IF_PRESENT));
            }
        }
    }
    specs
}

pub fn defaults(purpose: Purpose) -> &'static [FieldSpec] {
    static BUILT: [OnceLock<Vec<FieldSpec>>; PURPOSES.len()] = [const { OnceLock::new() }; PURPOSES.len()];
    BUILT[purpose as usize].get_or_init(|| match purpose {
        Purpose::NamePrefix | Purpose::NameSuffix => row("", "metadata/name", IF_PRESENT),
        Purpose::Namespace => rows(NAMESPACE),
        Purpose::CommonLabels => {
            [rows(SELECTORS), placement_selectors(), rows(TEMPLATE_LABELS), rows(CLAIM_TEMPLATE_LABELS)].concat()
        }
        Purpose::Labels => vec![],
        Purpose::TemplateLabels => rows(TEMPLATE_LABELS),
        Purpose::ClaimTemplateLabels => rows(CLAIM_TEMPLATE_LABELS),
        Purpose::CommonAnnotations => rows(ANNOTATIONS),
        Purpose::VarReference => [vars_in_containers(), rows(VARS_OUTSIDE_CONTAINERS)].concat(),
        Purpose::Images => rows(IMAGES),
        Purpose::Replicas => row("Deployment ReplicationController ReplicaSet StatefulSet", "spec/replicas", CREATE),
    })
}
