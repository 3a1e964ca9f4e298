//! The kinds of storage that both a pod and a PersistentVolume can name.

use crate::k8s::syntax::FORWARD_PATH;
use crate::server::field::Field;

const HOST_PATH_TYPES: [&str; 7] =
    ["DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"];

const REQUIRED_FIELDS: [(&str, &[&str]); 19] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("gcePersistentDisk", &["pdName"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("nfs", &["server", "path"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];

pub fn check(kind: &str, source: Field<'_>) {
    let Some((_, required)) = REQUIRED_FIELDS.iter().find(|(known, _)| *known == kind) else { return };
    source.requires(required);
    source.get("partition").within(0..=255);
    source.get("lun").within(0..=255);
    let path = source.get("path");
    match kind {
        "hostPath" => {
            path.is(&FORWARD_PATH);
            source.get("type").one_of(&HOST_PATH_TYPES);
        }
        "nfs" => _ = path.expect(path.text().starts_with('/'), "start it with /"),
        "iscsi" => iscsi(source),
        "azureDisk" => {
            source.get("cachingMode").even_if_empty().one_of(&["None", "ReadOnly", "ReadWrite"]);
            let is_managed =
                source.get("kind").even_if_empty().one_of(&["Shared", "Dedicated", "Managed"]).text() == "Managed";
            let (start, address) = (if is_managed { "/subscriptions/" } else { "https://" }, source.get("diskURI"));
            address.expect(address.text().starts_with(start), &format!("start it with {start}"));
        }
        "fc" => {
            let names = source.get("targetWWNs");
            source.get("wwids").set_exactly_if(names.is_empty(), names);
            if names.is_set() {
                source.get("lun").required_by(names);
            }
        }
        _ => {}
    }
}

fn iscsi(source: Field<'_>) {
    for name in [source.get("iqn"), source.get("initiatorName")] {
        let is_qualified = name.text().starts_with("iqn.") && name.text().contains(':');
        let is_right = is_qualified || name.text().starts_with("eui.") || name.text().starts_with("naa.");
        name.expect(is_right, "use a name such as iqn.2026-01.com.example:disk");
    }
    for authentication in
        [source.get("chapAuthDiscovery"), source.get("chapAuthSession")].into_iter().filter(|flag| flag.is_true())
    {
        source.get("secretRef").required_by(authentication);
    }
}
