//! The resources of a cluster that builds look up: sources, variables, values, CRDs and the controllers' settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::destinations::Destination;
use crate::k8s::flux::Installation;
use crate::resource::Resource;
use crate::yaml::Text;

/// The kind under which the records of Argo CD's clusters stand: all together, and each by its name and address.
pub const DESTINATION: &str = "<destination>";
/// The kind under which all that installs Flux stands together.
pub const FLUX_INSTALLATION: &str = "<flux>";
/// Each stands by its name, and with the others of its namespace.
pub const INPUT_PROVIDER: &str = "ResourceSetInputProvider";

/// A destination, a kind, a namespace and a name. With no name, it stands for a group of resources.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key([Text; 4]);

impl Key {
    pub fn new(destination: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self([destination, kind, namespace, name].map(Text::from))
    }

    pub fn name(&self) -> &str {
        &self.0[3]
    }
}

/// The resources that one build may look up in another, by their key.
#[derive(Clone, Default)]
pub struct Index {
    single: FxHashMap<Key, Arc<Resource>>,
    /// In each group, by kind, namespace and name.
    groups: FxHashMap<Key, BTreeMap<String, Arc<Resource>>>,
}

impl Index {
    pub fn get(&self, key: &Key) -> impl Iterator<Item = &Arc<Resource>> {
        self.single.get(key).into_iter().chain(self.groups.get(key).into_iter().flat_map(BTreeMap::values))
    }

    /// The first of a name stays. What makes a source stands for that source, and a CRD goes by its group and kind.
    pub fn add(&mut self, resource: &Arc<Resource>) {
        let (id, body) = (resource.id(), resource.body());
        let mut insert = |kind: &str, namespace: &str, name: &str| {
            let key = Key::new(resource.destination(), kind, namespace, name);
            if name.is_empty() {
                self.groups.entry(key).or_default().entry(id.in_full()).or_insert_with(|| resource.clone());
            } else {
                self.single.entry(key).or_insert_with(|| resource.clone());
            }
        };
        let namespace = id.stored_namespace();
        if Destination::is_declared_by(resource) {
            insert(DESTINATION, "", "");
            for known in Destination::of_secret(resource).iter() {
                insert(DESTINATION, "", &known.name);
                insert(DESTINATION, "", known.address());
            }
        }
        if Installation::of(id, body).is_some() {
            insert(FLUX_INSTALLATION, "", "");
        }
        match (id.group.as_str(), id.kind.as_str()) {
            ("", "ConfigMap" | "Secret") if resource.has_unknown_data() => {}
            ("fluxcd.controlplane.io", INPUT_PROVIDER) => {
                insert(INPUT_PROVIDER, namespace, &id.name);
                insert(INPUT_PROVIDER, namespace, "");
            }
            ("", "ConfigMap" | "Secret") | ("source.toolkit.fluxcd.io", _) => insert(&id.kind, namespace, &id.name),
            ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
                for artifact in body.items_at(&["spec", "artifacts"]) {
                    insert("ExternalArtifact", namespace, artifact.text_at(&["name"]));
                }
            }
            ("fluxcd.controlplane.io", "FluxInstance") => {
                let name = body.dig(&["spec", "sync", "name"]).map_or(namespace, |name| name.text());
                insert(body.text_at(&["spec", "sync", "kind"]), namespace, name);
            }
            ("apiextensions.k8s.io", "CustomResourceDefinition") => {
                insert(&id.kind, body.text_at(&["spec", "group"]), body.text_at(&["spec", "names", "kind"]));
            }
            _ => {}
        }
    }
}
