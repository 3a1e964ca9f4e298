//! The labels and annotations of each namespace, from every build that writes them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cluster_view::ClusterView;
use crate::k8s::Label;
use crate::resource::Resource;
use crate::yaml::Node;

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Those that the files define, by name.
#[derive(Default)]
pub struct Namespaces<'a>(FxHashMap<&'a str, Namespace<'a>>);

/// What all its definitions say together. Of two values, the later stays.
#[derive(Default)]
pub struct Namespace<'a> {
    pub labels: FxHashMap<&'a str, Written<'a>>,
    pub annotations: FxHashMap<&'a str, Written<'a>>,
    /// The labels to which two definitions give different values.
    pub disputed: FxHashSet<&'a str>,
    pub has_secrets: bool,
}

/// A value, and the Namespace or Application that has it.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub value: &'a Node,
    pub by: &'a Resource,
}

impl<'a> Namespaces<'a> {
    pub fn of(cluster: &'a ClusterView) -> Self {
        let mut all = Self::default();
        for application in cluster.builds().filter_map(|build| build.owner.declaration.as_deref()) {
            let (body, creates) = (application.body(), application.creates_namespace());
            if let Some(metadata) = body.dig(&["spec", "syncPolicy", "managedNamespaceMetadata"]).filter(|_| creates) {
                all.add(body.text_at(&["spec", "destination", "namespace"]), metadata, application);
            }
        }
        for resource in cluster.resources.iter().filter(|own| own.id().is_core("Namespace") && own.is_applied()) {
            if let Some(metadata) = resource.body().get("metadata") {
                all.add(&resource.id().name, metadata, resource);
            }
        }
        all
    }

    fn add(&mut self, name: &'a str, metadata: &'a Node, by: &'a Resource) {
        let namespace = self.0.entry(name).or_default();
        namespace.has_secrets |= metadata.any(&|node| node.secret);
        for (key, value) in metadata.entries_at(&["labels"]) {
            if namespace.labels.insert(key, Written { value, by }).is_some_and(|earlier| earlier.value != value) {
                namespace.disputed.insert(key);
            }
        }
        let annotations = metadata.entries_at(&["annotations"]).iter();
        namespace.annotations.extend(annotations.map(|(key, value)| (key.as_str(), Written { value, by })));
    }

    pub fn find(&self, name: &str) -> Option<&Namespace<'a>> {
        self.0.get(name)
    }

    /// Of a namespace that no file defines, only the label with its name is known.
    pub fn label<'n>(&'n self, name: &'n str, key: &str) -> Label<'n> {
        match self.find(name) {
            _ if key == NAME_LABEL && !name.contains("${") => Label::Set(name),
            Some(namespace) if key != NAME_LABEL && !namespace.disputed.contains(key) => {
                match namespace.labels.get(key) {
                    Some(Written { value, by }) if by.is_unknown(value) => Label::Unknown,
                    written => written.map(|written| written.value.text()).into(),
                }
            }
            _ => Label::Unknown,
        }
    }
}
