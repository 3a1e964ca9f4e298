//! A pod's volumes, and the sources that only a pod can have.

use super::{common, environment, metadata, volume_sources};
use crate::k8s::syntax::{DNS_LABEL, DRIVER_NAME, RELATIVE_PATH, SUBDOMAIN, Syntax};
use crate::server::areas::storage;
use crate::server::field::Field;

const MODES: std::ops::RangeInclusive<i64> = 0..=0o777;
/// Before this minor release the server drops an `image` source unread.
pub const IMAGE_VOLUMES: u8 = 35;
const POD_FIELDS: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];

const FILE_PATH: Syntax = Syntax {
    accepts: |text| (RELATIVE_PATH.accepts)(text) && !text.starts_with(".."),
    description: RELATIVE_PATH.description,
};

pub fn check(volumes: &[Field<'_>]) {
    Field::distinct(
        volumes.iter().map(|volume| volume.get("name")).filter(|name| name.is_set()).map(|name| (name.text(), name)),
    );
    for &volume in volumes {
        volume.get("name").required().is(&DNS_LABEL);
        // With no source at all it is an emptyDir.
        let is_read =
            |key: &&str| *key != "name" && (*key != "image" || volume.releases().are_all_since(IMAGE_VOLUMES));
        let sources: Vec<_> = volume.entries().map(|(key, _)| key).filter(is_read).collect();
        volume.at_most_one_of(&sources);
        for key in sources {
            volume.key(key).then(|field| source(key, field));
        }
    }
}

fn source(kind: &str, source: Field<'_>) {
    source.get("defaultMode").within(MODES);
    match kind {
        "configMap" => _ = source.requires(&["name"]).get("items").each(keyed_file),
        "secret" => _ = source.requires(&["secretName"]).get("items").each(keyed_file),
        "downwardAPI" => _ = source.get("items").each(pod_file),
        "projected" => projected(source),
        "emptyDir" => common::not_negative(source.get("sizeLimit")),
        "persistentVolumeClaim" => _ = source.requires(&["claimName"]),
        "gitRepo" => _ = source.requires(&["repository"]).get("directory").is(&RELATIVE_PATH),
        "image" => _ = source.get("pullPolicy").one_of(&["Always", "IfNotPresent", "Never"]),
        "csi" => {
            source.get("driver").required().is(&DRIVER_NAME);
            source.get("nodePublishSecretRef").then(|secret| _ = secret.get("name").required().is(&SUBDOMAIN));
        }
        "ephemeral" => {
            let template = source.get("volumeClaimTemplate").required();
            metadata::of_embedded_template(template.get("metadata"));
            storage::claim(template.get("spec"));
        }
        _ => volume_sources::check(kind, source),
    }
}

fn file(file: Field<'_>) {
    file.get("path").required().is(&FILE_PATH);
    file.get("mode").within(MODES);
}

fn keyed_file(item: Field<'_>) {
    file(item.requires(&["key"]));
}

fn pod_file(item: Field<'_>) {
    file(item.exactly_one_of(&["fieldRef", "resourceFieldRef"]));
    item.get("fieldRef").then(|reference| environment::field_reference(reference, &POD_FIELDS));
    item.get("resourceFieldRef")
        .then(|reference| environment::resource_reference(reference.requires(&["containerName"])));
}

fn projected(volume: Field<'_>) {
    let mut paths = vec![];
    for source in volume.get("sources").items() {
        source.at_most_one_of(&["configMap", "secret", "downwardAPI", "serviceAccountToken"]);
        for key in ["configMap", "secret"] {
            source.get(key).then(|map| _ = map.requires(&["name"]).get("items").each(keyed_file));
        }
        source.get("downwardAPI.items").each(pod_file);
        source.get("serviceAccountToken").then(|token| {
            token.get("path").required().is(&FILE_PATH);
            token.get("expirationSeconds").within(600..=1 << 32);
        });
        let files = ["configMap.items", "secret.items", "downwardAPI.items"]
            .into_iter()
            .flat_map(|key| source.get(key).items());
        paths.extend(files.map(|file| file.get("path")));
    }
    Field::distinct(paths.into_iter().map(|path| (path.text(), path)));
}
