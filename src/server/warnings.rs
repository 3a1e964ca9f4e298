//! The warnings that the server sends with a resource that it stores. Those that only say that a working field is
//! deprecated are left out.

use super::Refusal;
use super::field::Field;
use super::judge::Judge;
use super::unserved;
use crate::k8s::api::{Kind, Releases};
use crate::k8s::pods;
use crate::resource::Resource;

/// Labels that a node may no longer have, each with the one that it has.
const OLD_NODE_LABELS: [(&str, &str); 6] = [
    ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
    ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ("beta.kubernetes.io/os", "kubernetes.io/os"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"),
];

/// Annotations of a Pod that nothing reads, each with the field that took its place.
const DEAD_ANNOTATIONS: [(&str, &str); 4] = [
    ("scheduler.alpha.kubernetes.io/critical-pod", "priorityClassName"),
    ("seccomp.security.alpha.kubernetes.io/pod", "securityContext.seccompProfile"),
    ("security.alpha.kubernetes.io/sysctls", "securityContext.sysctls"),
    ("security.alpha.kubernetes.io/unsafe-sysctls", "securityContext.sysctls"),
];

/// Each with the first minor release that cannot mount it.
const DEAD_VOLUMES: [(&str, u8); 8] = [
    ("cephfs", 31),
    ("flocker", 25),
    ("glusterfs", 26),
    ("photonPersistentDisk", 16),
    ("quobyte", 25),
    ("rbd", 31),
    ("scaleIO", 22),
    ("storageos", 25),
];

/// Each has the form of a refusal, and is none.
pub fn warnings(resource: &Resource, releases: Releases) -> Vec<Refusal> {
    let Some(kind) = Kind::of(resource.id()).filter(|kind| kind.releases.overlap(releases)) else { return vec![] };
    let judge = Judge::new(resource, releases);
    let body = judge.top(resource.body());
    if kind.releases.newest <= releases.newest && kind.releases.newest < Releases::ALL.newest {
        let next = Releases { oldest: kind.releases.newest + 1, ..Releases::ALL };
        let fix = unserved::best_version(resource.id(), next)
            .map_or("remove it before you upgrade".to_owned(), |best| format!("use {}", best.api_version));
        body.get("apiVersion").refuse(format!("is removed in Kubernetes 1.{}", next.oldest), fix);
    }
    match kind.name {
        "PersistentVolumeClaim" => claim(body.get("spec")),
        "PersistentVolume" => volume(body.get("spec")),
        "StatefulSet" => _ = body.get("spec.volumeClaimTemplates").each(|template| claim(template.get("spec"))),
        "Service" => service(body.get("spec")),
        _ => {}
    }
    if let Some(keys) = pods::template_keys(kind.name) {
        pod(keys.iter().fold(body, |holder, key| holder.key(key)));
    }
    judge.into_refusals()
}

fn whole_bytes(size: Field<'_>) {
    if size.quantity().is_some_and(|amount| !amount.is_whole()) {
        let fix = if size.text().ends_with('m') {
            "m means a thousandth; write Mi or M"
        } else {
            "write it in a smaller unit, such as Mi"
        };
        size.refuse("is not a whole number of bytes", fix);
    }
}

fn claim(spec: Field<'_>) {
    whole_bytes(spec.get("resources.requests.storage"));
    whole_bytes(spec.get("resources.limits.storage"));
}

fn volume(sources: Field<'_>) {
    for (key, source) in sources.entries() {
        if let Some((_, since)) =
            DEAD_VOLUMES.iter().find(|(dead, since)| *dead == key && !sources.releases().are_all_before(*since))
        {
            source.refuse(format!("cannot be mounted since Kubernetes 1.{since}"), "use its CSI driver");
        }
    }
}

fn service(spec: Field<'_>) {
    let ignored: &[_] = match spec.get("type").text() {
        "ExternalName" => &["externalIPs"],
        _ if spec.get("externalName").is_set() => &["externalName"],
        _ if spec.get("clusterIP").text() == "None" => &["externalIPs", "loadBalancerIP"],
        _ => &[],
    };
    for field in ignored.iter().map(|key| spec.get(key)).filter(Field::is_set) {
        field.refuse("is ignored in this kind of Service", "remove it, or change the Service's type");
    }
}

fn pod(template: Field<'_>) {
    let spec = template.get("spec");
    for (key, annotation) in template.get("metadata.annotations").entries() {
        if let Some((_, field)) =
            DEAD_ANNOTATIONS.iter().find(|(dead, field)| *dead == key && !spec.get(field).exists())
        {
            annotation.refuse("no longer has any effect", format!("set {field}"));
        }
    }
    for container in spec.get("initContainers").items().chain(spec.get("containers").items()) {
        for (_, amounts) in container.get("resources").entries() {
            whole_bytes(amounts.get("memory"));
            whole_bytes(amounts.get("ephemeral-storage"));
        }
    }
    spec.get("volumes").each(volume);
    for name in spec.get("imagePullSecrets").items().map(|secret| secret.get("name")).filter(Field::is_empty) {
        name.refuse("is empty", "name a Secret, or remove the item");
    }
    scheduling(spec);
}

fn scheduling(spec: Field<'_>) {
    let spreads = spec.get("topologySpreadConstraints");
    let mut labels: Vec<_> = spec.get("nodeSelector").entries().collect();
    let mut of_pods: Vec<_> = spreads.items().collect();
    let mut keys = spreads.reach(&["topologyKey"]);
    spec.get("affinity").then(|affinity| {
        let [required, preferred] =
            ["required", "preferred"].map(|how| format!("{how}DuringSchedulingIgnoredDuringExecution"));
        keys.extend(affinity.reach(&["nodeAffinity", &required, "nodeSelectorTerms", "matchExpressions", "key"]));
        keys.extend(affinity.reach(&["nodeAffinity", &preferred, "preference", "matchExpressions", "key"]));
        for side in ["podAffinity", "podAntiAffinity"] {
            of_pods.extend(affinity.reach(&[side, &required]));
            of_pods.extend(affinity.reach(&[side, &preferred, "podAffinityTerm"]));
        }
    });
    labels.extend(keys.into_iter().map(|key| (key.text(), key)));
    let is_named = |wanted: &str| labels.iter().any(|(name, _)| *name == wanted);
    for (name, field) in &labels {
        // Beside its successor, it is there for older clusters.
        if let Some((_, new)) = OLD_NODE_LABELS.iter().find(|(old, new)| old == name && !is_named(new)) {
            field.refuse("is a label that nodes are no longer sure to have", format!("use {new}"));
        }
    }
    for selector in of_pods.into_iter().map(|term| term.get("labelSelector")).filter(|own| !own.exists()) {
        selector.refuse("is missing, so no Pod is matched", "add the labels of the Pods that are meant");
    }
}
