//! Claims, volumes, their classes and the CSI kinds.

use super::common;
use super::pod::{scheduling, volume_sources};
use crate::k8s::syntax::{DNS_LABEL, DRIVER_NAME, FORWARD_PATH, QUALIFIED_NAME, SUBDOMAIN};
use crate::server::field::Field;
use crate::yaml::json;

/// The fields of a PersistentVolume's spec that are not its source.
const VOLUME_SETTINGS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

fn shared_rules(spec: Field<'_>) {
    let modes = spec.get("accessModes").required();
    modes.each(|mode| _ = mode.one_of(&["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"]));
    if modes.lists("ReadWriteOncePod") && modes.items().any(|mode| mode.text() != "ReadWriteOncePod") {
        modes.refuse("cannot hold ReadWriteOncePod with another mode", "keep one of them");
    }
    spec.get("storageClassName").is(&SUBDOMAIN);
    spec.get("volumeAttributesClassName").since(34).is(&SUBDOMAIN);
    spec.get("volumeMode").even_if_empty().one_of(&["Filesystem", "Block"]);
}

pub fn claim(spec: Field<'_>) {
    shared_rules(spec.required());
    common::label_selector(spec.get("selector"));
    common::positive(spec.get("resources.requests.storage").required());
    let (old_form, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    // Without dataSourceRef, the server drops a dataSource that is neither a claim nor a snapshot.
    let is_kept = reference.exists()
        || matches!(
            (old_form.get("apiGroup").text(), old_form.get("kind").text()),
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
        );
    for source in [old_form.only_if(is_kept), reference].into_iter().filter(|source| source.exists()) {
        if source.requires(&["name", "kind"]).get("apiGroup").is(&SUBDOMAIN).is_empty() {
            source.get("kind").expect(
                source.get("kind").text() == "PersistentVolumeClaim",
                "use PersistentVolumeClaim, or name its apiGroup",
            );
        }
    }
    let differs = ["apiGroup", "kind", "name"].iter().any(|key| old_form.get(key).text() != reference.get(key).text());
    if old_form.exists() && reference.exists() && differs {
        old_form.refuse_for(reference, "differs from dataSourceRef", "remove one of them");
    }
}

pub fn volume(spec: Field<'_>) {
    shared_rules(spec.required());
    let capacity = spec.get("capacity");
    common::positive(capacity.get("storage").required());
    for (_, amount) in capacity.entries().filter(|(name, _)| *name != "storage") {
        amount.forbidden("beside storage");
    }
    let reclaim = spec.get("persistentVolumeReclaimPolicy").one_of(&["Retain", "Delete", "Recycle"]);
    let affinity =
        spec.get("nodeAffinity").then(|affinity| scheduling::node_selector(affinity.get("required").required()));
    let sources: Vec<_> = spec.entries().map(|(key, _)| key).filter(|key| !VOLUME_SETTINGS.contains(key)).collect();
    if spec.at_most_one_of(&sources).is_none() {
        spec.refuse("names no storage", "add a source such as csi, nfs, local or hostPath");
    }
    for kind in sources.iter() {
        spec.key(kind).then(|source| volume_sources::check(kind, source));
    }
    reclaim.expect(
        reclaim.text() != "Recycle" || spec.get("hostPath.path").text() != "/",
        "use Retain, since this would wipe the node",
    );
    spec.get("local").then(|local| {
        local.get("path").required().is(&FORWARD_PATH);
        affinity.required_by(local);
    });
    spec.get("csi").then(|source| {
        source.requires(&["volumeHandle"]).get("driver").required().is(&DRIVER_NAME);
        for key in
            ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"]
        {
            source.get(key).then(|secret| {
                secret.get("name").required().is(&SUBDOMAIN);
                secret.get("namespace").required().is(&DNS_LABEL);
            });
        }
    });
}

fn plugin_name(name: Field<'_>) {
    name.required()
        .expect((QUALIFIED_NAME.accepts)(&name.text().to_lowercase()), "use a name such as disk.example.com");
}

fn parameters(map: Field<'_>) {
    for (_, value) in map.at_most_items(512).entries().filter(|(key, _)| key.is_empty()) {
        value.refuse("has an empty key", "name it");
    }
}

pub fn class(resource: Field<'_>) {
    plugin_name(resource.get("provisioner"));
    parameters(resource.get("parameters"));
    resource.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
    resource.get("volumeBindingMode").even_if_empty().one_of(&["Immediate", "WaitForFirstConsumer"]);
    let topologies = resource.get("allowedTopologies");
    for expression in
        topologies.items().flat_map(|term| term.get("matchLabelExpressions").required().unique_by("key").items())
    {
        expression.get("key").required().is(&QUALIFIED_NAME);
        expression.get("values").required().unique_by("");
    }
    Field::distinct(topologies.items().map(|term| (term.node().map(json::compact), term)));
}

pub fn attributes_class(resource: Field<'_>) {
    plugin_name(resource.get("driverName"));
    if resource.get("parameters").then(parameters).count() == 0 {
        resource.get("parameters").refuse("is required", "give at least one");
    }
}

pub fn driver(spec: Field<'_>) {
    spec.get("fsGroupPolicy").even_if_empty().one_of(&["ReadWriteOnceWithFSType", "File", "None"]);
    spec.get("volumeLifecycleModes").each(|mode| _ = mode.one_of(&["Persistent", "Ephemeral"]));
    spec.get("nodeAllocatableUpdatePeriodSeconds").since(35).at_least(10);
    let requests = spec.get("tokenRequests").each(|request| _ = request.get("expirationSeconds").within(600..=1 << 32));
    Field::distinct(requests.items().map(|request| (request.get("audience").text(), request.get("audience"))));
}

pub fn node(spec: Field<'_>) {
    for driver in spec.get("drivers").unique_by("name").items() {
        driver.not_negative(&["allocatable.count"]).get("name").required().is(&DRIVER_NAME);
        driver.get("nodeID").required().at_most_bytes(256);
        driver.get("topologyKeys").unique_by("").all_are(&QUALIFIED_NAME);
    }
}

pub fn capacity(resource: Field<'_>) {
    resource.get("storageClassName").required().is(&SUBDOMAIN);
    common::label_selector(resource.get("nodeTopology"));
    common::not_negative(resource.get("capacity"));
}

pub fn attachment(spec: Field<'_>) {
    spec.get("attacher").required().is(&DRIVER_NAME);
    spec.get("nodeName").required().is(&SUBDOMAIN);
    let source = spec.get("source").exactly_one_of(&["persistentVolumeName", "inlineVolumeSpec"]);
    source.get("persistentVolumeName").even_if_empty().is(&SUBDOMAIN);
}
