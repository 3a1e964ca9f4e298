//! Items of a built-in list that have the key of an earlier one, where the server's validation lets that pass.

use rustc_hash::FxHashMap;

use crate::k8s::api;
use crate::k8s::pods::Pod;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// One such item.
pub struct Repeat<'a> {
    /// Of its key.
    pub path: FieldPath,
    pub item: &'a Node,
    pub earlier: &'a Node,
    pub is_in_pod: bool,
}

pub fn find(resource: &Resource) -> Vec<Repeat<'_>> {
    let (id, body, mut found) = (resource.id(), resource.body(), vec![]);
    let mut search = |holder: &[Step], list: &str, key: &str| {
        let items = body.at(holder).map_or(&[][..], |holder| holder.items_at(&[list]));
        let mut seen = FxHashMap::default();
        for (at, item) in items.iter().enumerate().filter(|_| items.len() > 1) {
            let protocol = Some(item.text_at(&["protocol"])).filter(|own| !own.is_empty()).unwrap_or("TCP");
            let Some(name) = (if key.is_empty() { Some(item) } else { item.get(key) }) else { continue };
            if let Some(earlier) = seen.insert((name.text(), protocol), item) {
                let mut path = FieldPath::from(holder).key(list).join(Step::Index(at));
                path.extend((!key.is_empty()).then(|| Step::key(key)));
                found.push(Repeat { path, item, earlier, is_in_pod: holder.contains(&Step::key("spec")) });
            }
        }
    };
    search(&[Step::key("metadata")], "finalizers", "");
    if id.is_core("ServiceAccount") {
        search(&[], "secrets", "name");
    } else if let Some(pod) = Pod::of(&id.kind, body).filter(|_| api::is_built_in_group(&id.group)) {
        search(&pod.spec_path, "imagePullSecrets", "name");
        search(&pod.spec_path, "hostAliases", "ip");
        for (path, _) in pod.containers() {
            search(&path, "env", "name");
            search(&path, "ports", "containerPort");
        }
    }
    found
}
