//! ConfigMaps and Secrets.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::k8s::syntax::DATA_KEY;
use crate::k8s::{DataEntry, data_entries};
use crate::server::field::Field;

const MOST_BYTES: usize = 1 << 20;

fn size(holder: Field<'_>, bytes: usize) {
    if bytes > MOST_BYTES {
        holder.refuse("holds more than 1 MiB", "split it, or mount the data another way");
    }
}

/// Each key, with its field and the bytes that it stands for.
fn values(resource: Field<'_>) -> FxHashMap<&str, (Field<'_>, Cow<'_, [u8]>)> {
    let entries = resource.node().into_iter().flat_map(data_entries);
    let field = |entry: &DataEntry<'_>| resource.key(entry.section).key(entry.key).even_if_empty();
    entries.map(|entry| (entry.key.as_str(), (field(&entry), entry.bytes().unwrap_or_default()))).collect()
}

pub fn config_map(resource: Field<'_>) {
    let (data, binary) = (resource.get("data"), resource.get("binaryData"));
    for (key, value) in data.entries().chain(binary.entries()) {
        value.has_key(key, &DATA_KEY);
    }
    for (key, value) in binary.entries().filter(|(key, _)| data.key(key).exists()) {
        value.refuse_for(data.key(key), "is also a key of data", "keep one of them");
    }
    size(if data.exists() { data } else { binary }, values(resource).values().map(|(_, bytes)| bytes.len()).sum());
}

pub fn secret(resource: Field<'_>) {
    let (data, plain, kind) = (resource.get("data"), resource.get("stringData"), resource.get("type"));
    let values = values(resource);
    for (key, value) in data.entries().chain(plain.entries()) {
        value.has_key(key, &DATA_KEY);
    }
    let holder = if plain.exists() { plain } else { data };
    size(holder, values.values().map(|(_, bytes)| bytes.len()).sum());
    let needs = |key: &str| {
        if !values.contains_key(key) {
            holder.key(key).required_by(kind);
        }
        values.get(key)
    };
    match kind.text() {
        "kubernetes.io/service-account-token" => {
            resource.get("metadata.annotations").key("kubernetes.io/service-account.name").required_by(kind);
        }
        "kubernetes.io/dockercfg" | "kubernetes.io/dockerconfigjson" => {
            let key = kind.text().replace("kubernetes.io/", ".");
            let is_json = |bytes: &[u8]| serde_json::from_slice::<Option<serde_json::Map<_, _>>>(bytes).is_ok();
            if let Some((value, _)) = needs(&key).filter(|(_, bytes)| !is_json(bytes)) {
                value.refuse("does not hold a JSON object", "make it with kubectl create secret docker-registry");
            }
        }
        "kubernetes.io/basic-auth" if !values.contains_key("password") => _ = needs("username"),
        "kubernetes.io/ssh-auth" => {
            if let Some((value, _)) = needs("ssh-privatekey").filter(|(_, bytes)| bytes.is_empty()) {
                value.required();
            }
        }
        "kubernetes.io/tls" => _ = (needs("tls.crt"), needs("tls.key")),
        _ => {}
    }
}
