//! The `metadata` of every kind.

use super::common;
use crate::k8s::api::Kind;
use crate::k8s::syntax::ANNOTATION_KEY;
use crate::k8s::syntax::{DNS_LABEL, PATH_SEGMENT, QUALIFIED_NAME, SERVICE_NAME, SUBDOMAIN, Syntax};
use crate::server::field::Field;
use crate::server::refusal::Problem;

/// Of all the annotations of one object, with their keys.
pub const ANNOTATION_BYTES: usize = 256 << 10;
/// From this minor release on, a Service's name may start with a digit.
const RELAXED_SERVICE_NAMES: u8 = 36;
/// The groups whose finalizers, like a custom resource's, need no prefix.
const FREE_FINALIZERS: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "coordination.k8s.io",
    "node.k8s.io",
    "policy",
];

pub fn of_built_in(resource: Field<'_>, kind: &Kind) {
    let name = match kind.name {
        "Service" if !resource.releases().are_all_since(RELAXED_SERVICE_NAMES) => &SERVICE_NAME,
        "Namespace" | "Service" | "StatefulSet" => &DNS_LABEL,
        "APIService"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "Event"
        | "IPAddress"
        | "PodDisruptionBudget" => &PATH_SEGMENT,
        _ if kind.group() == "rbac.authorization.k8s.io" => &PATH_SEGMENT,
        _ => &SUBDOMAIN,
    };
    let metadata = resource.get("metadata");
    of_resource(metadata, name, kind.is_namespaced());
    if !FREE_FINALIZERS.contains(&kind.group()) && kind.name != "Event" {
        metadata.get("finalizers").each(finalizer_prefix);
    }
}

/// For a resource that is applied, and not one that is embedded in another.
pub fn of_resource(metadata: Field<'_>, name: &Syntax, is_namespaced: bool) {
    check(metadata, name, is_namespaced);
    let version = metadata.get("resourceVersion");
    if !matches!(version.text(), "" | "0") {
        version.refuse(
            Problem::LeftIn,
            "remove it, and what else the server wrote: uid, creationTimestamp and managedFields",
        );
    }
}

pub fn check(metadata: Field<'_>, name: &Syntax, is_namespaced: bool) {
    metadata.get("name").is(name);
    metadata.get("namespace").only_if(is_namespaced).is(&DNS_LABEL);
    let stem = metadata.get("generateName");
    if stem.is_set() && !name.accepts_as_prefix(stem.text()) {
        stem.refuse_value(format!("use {}", name.description));
    }
    let generation = metadata.get("generation");
    generation.expect(generation.number() >= Some(0) || metadata.judge().resource.id().kind != "Service", "remove it");
    labels_and_annotations(metadata);
    finalizers(metadata.get("finalizers"));
    owners(metadata.get("ownerReferences"));
}

pub fn labels_and_annotations(metadata: Field<'_>) {
    common::labels(metadata.get("labels"));
    let annotations = metadata.get("annotations");
    for (key, value) in annotations.entries() {
        value.has_key(key, &ANNOTATION_KEY);
    }
    if annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > ANNOTATION_BYTES {
        annotations.refuse("are larger than 256 KiB", "move the data to a ConfigMap");
    }
}

fn finalizers(list: Field<'_>) {
    if list.all_are(&QUALIFIED_NAME).lists("orphan") && list.lists("foregroundDeletion") {
        list.refuse("cannot hold both orphan and foregroundDeletion", "remove one");
    }
}

pub fn finalizer_prefix(name: Field<'_>) {
    let is_standard = ["kubernetes", "orphan", "foregroundDeletion"].contains(&name.text());
    name.expect(is_standard || name.text().contains('/'), "give it a prefix, such as example.com/");
}

fn owners(list: Field<'_>) {
    const FIX: &str = "copy it from the owner";
    let mut controller = None;
    for owner in list.items() {
        for field in
            ["apiVersion", "kind", "name", "uid"].map(|key| owner.get(key)).into_iter().filter(|field| field.is_empty())
        {
            field.refuse("is required", FIX);
        }
        let (version, kind) = (owner.get("apiVersion"), owner.get("kind"));
        version.expect(!version.text().ends_with('/') && version.text().matches('/').count() <= 1, FIX);
        kind.expect((version.text(), kind.text()) != ("v1", "Event"), "choose another owner");
        // The server drops an entry that repeats another exactly.
        if owner.get("controller").is_true() && *controller.get_or_insert(owner.node()) != owner.node() {
            owner.get("controller").refuse("is true for a second owner", "keep one controller");
        }
    }
}

/// The template of a claim, whose name and the rest are given by a controller.
pub fn of_embedded_template(metadata: Field<'_>) {
    labels_and_annotations(metadata);
    for key in ["name", "generateName", "namespace", "finalizers", "ownerReferences", "uid", "resourceVersion"] {
        metadata.get(key).forbidden("in this template, which takes only labels and annotations");
    }
}
