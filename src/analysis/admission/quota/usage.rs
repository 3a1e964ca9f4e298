//! How much one object takes of one name in a quota.

use crate::analysis::admission::amounts;
use crate::analysis::admission::request::Request;
use crate::k8s::api::Releases;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource_names::{is_extended, is_huge_pages};
use crate::yaml::FieldPath;

/// The kinds whose number a quota may limit without `count/`.
const COUNTED_BY_NAME: [&str; 7] =
    ["configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets", "services"];

/// `cpu` stands for `requests.cpu`.
pub fn bound_and_name(key: &str) -> (&'static str, &str) {
    match key.strip_prefix("limits.") {
        Some(name) => ("limits", name),
        None => ("requests", key.strip_prefix("requests.").unwrap_or(key)),
    }
}

/// The amount, and the field that asks for it. `None` if `key` is not about such an object.
pub fn of(request: &Request<'_>, key: &str, releases: Releases) -> Option<(Quantity, FieldPath)> {
    let (id, plural) = (&request.id, &request.plural);
    let is_counted = match key.strip_prefix("count/") {
        Some(counted) => counted.split_once('.').unwrap_or((counted, "")) == (plural, &id.group),
        None => id.group.is_empty() && key == plural && COUNTED_BY_NAME.contains(&key),
    };
    if is_counted {
        Some(one())
    } else if request.is_pod() {
        of_pod(request, key, releases)
    } else if request.is_claim() {
        of_claim(request, key)
    } else if id.is_core("Service") {
        of_service(request, key)
    } else {
        None
    }
}

fn one() -> (Quantity, FieldPath) {
    (Quantity::whole(1), FieldPath::of(&["metadata", "name"]))
}

fn of_pod(pod: &Request<'_>, key: &str, releases: Releases) -> Option<(Quantity, FieldPath)> {
    let (bound, name) = bound_and_name(key);
    let is_tracked = matches!(name, "cpu" | "memory" | "ephemeral-storage")
        || (bound == "requests" && (is_huge_pages(name) || (key != name && is_extended(name))));
    let own = is_tracked.then(|| amounts::of_pod(pod, bound, releases).get(name).copied())?;
    let overhead = pod.get("spec.overhead").key(name).node().and_then(Quantity::of).unwrap_or_default();
    // With no limit there is nothing to add the overhead to.
    let own = if bound == "limits" { own? } else { own.unwrap_or_default() };
    Some((own.plus(overhead), amounts::largest_part(pod, bound, name)))
}

fn of_claim(claim: &Request<'_>, key: &str) -> Option<(Quantity, FieldPath)> {
    let older = claim.get("metadata.annotations").key("volume.beta.kubernetes.io/storage-class");
    let class = older.text_or(claim.get("spec.storageClassName").text());
    let size = claim.get("spec.resources.requests.storage");
    match key.split_once(".storageclass.storage.k8s.io/").unwrap_or((class, key)) {
        (named, "persistentvolumeclaims") if named == class => Some(one()),
        (named, "requests.storage") if named == class => Some((Quantity::of(size.node()?)?, size.path())),
        _ => None,
    }
}

fn of_service(service: &Request<'_>, key: &str) -> Option<(Quantity, FieldPath)> {
    let service_type = service.get("spec.type");
    let count = match (key, service_type.text()) {
        ("services.loadbalancers", "LoadBalancer") => 1,
        // Each port that gets a number has the field by now.
        ("services.nodeports", "LoadBalancer" | "NodePort") => service.get("spec.ports").reach(&["nodePort"]).len(),
        _ => return None,
    };
    Some((Quantity::whole(count as i128), service_type.path()))
}
