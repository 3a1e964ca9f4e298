//! The resources of a cluster that builds look up: sources, variables, values and CRDs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::resource::Resource;
use crate::yaml::Text;

/// A destination, a kind, a namespace and a name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key([Text; 4]);

impl Key {
    pub fn new(destination: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self([destination, kind, namespace, name].map(Text::from))
    }
}

/// The resources that one build may look up in another, by their key.
#[derive(Clone, Default)]
pub struct Index(FxHashMap<Key, Arc<Resource>>);

impl Index {
    pub fn get(&self, key: &Key) -> Option<&Arc<Resource>> {
        self.0.get(key)
    }

    /// The first of a name stays. What makes a source stands for that source, and a CRD goes by its group and kind.
    pub fn add(&mut self, resource: &Arc<Resource>) {
        let (id, body) = (resource.id(), resource.body());
        let mut insert = |kind: &str, namespace: &str, name: &str| {
            self.0.entry(Key::new(resource.destination(), kind, namespace, name)).or_insert_with(|| resource.clone());
        };
        let namespace = id.stored_namespace();
        match (id.group.as_str(), id.kind.as_str()) {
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
