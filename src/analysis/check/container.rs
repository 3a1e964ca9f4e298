//! What a container's program gets, as far as the rendering shows: its arguments, environment and files.

use rustc_hash::FxHashMap;

use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::Workload;
use crate::k8s::{DataEntry, data_entries};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// Stands for text that cannot be known here.
pub const UNKNOWN: &str = "\u{FFFD}";
/// A longer value is taken as unknown, since variables can double in each step.
pub const LONGEST_VALUE: usize = 64 << 10;

/// What a container finds at a path.
pub enum Mounted<'a> {
    /// No volume is there, so it has what the image has.
    Nothing,
    /// A volume whose files are not in the rendering.
    Unknown,
    /// A volume that does not have this file.
    Absent,
    /// An entry of a ConfigMap or Secret.
    File(&'a Resource, DataEntry<'a>),
}

/// The variables that a container's program starts with.
#[derive(Clone, Default)]
pub struct Environment {
    pub variables: FxHashMap<String, String>,
    /// Whether something that cannot be read may set any other name.
    pub is_open: bool,
}

impl Environment {
    /// Kubernetes' own `$(NAME)`. One that it does not know stays, for a shell to read.
    fn expand(&self, text: &str) -> String {
        let mut parts = text.split("$(");
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once(')').and_then(|(name, rest)| Some([self.variables.get(name)?, rest])) {
                Some(known) if expanded.len() < LONGEST_VALUE => expanded.extend(known),
                _ => expanded.extend(["$(", part]),
            }
        }
        expanded
    }
}

/// One container of a workload, in the cluster that holds its ConfigMaps and Secrets.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub node: &'a Node,
    pub workload: &'a Workload<'a>,
    pub cluster: &'a ClusterView,
}

impl<'a> Container<'a> {
    /// `None` for an empty one too, which something else is meant to fill.
    fn store(&self, kind: &'a str, name: &'a str) -> Option<&'a Resource> {
        let found = self.cluster.find_built_in(kind, self.workload.resource.id().stored_namespace(), name);
        found.filter(|store| data_entries(store.body()).next().is_some())
    }

    /// Where it stands in its workload.
    pub fn path(&self) -> FieldPath {
        let mut containers = self.workload.pod.spec.items_at(&["containers"]).iter();
        let index = containers.position(|container| std::ptr::eq(container, self.node)).unwrap_or_default();
        self.workload.pod.spec_path.key("containers").join(Step::Index(index))
    }

    /// The first word of its command line that passes `test`, or the first variable whose name does, or else itself.
    pub fn place_of(&self, test: impl Fn(&str) -> bool) -> FieldPath {
        let place = |key: &str| {
            let text = |item: &'a Node| item.get("name").unwrap_or(item).text();
            let at = self.node.items_at(&[key]).iter().position(|item| test(text(item)))?;
            Some(self.path().key(key).join(Step::Index(at)))
        };
        ["args", "command", "env"].into_iter().find_map(place).unwrap_or_else(|| self.path())
    }

    /// The last part of the image's name, without its tag.
    pub fn image(&self) -> &'a str {
        let last = self.node.text_at(&["image"]).rsplit('/').next().unwrap_or_default();
        last.split([':', '@']).next().unwrap_or_default()
    }

    pub fn environment(&self) -> Environment {
        self.environment_in(UNKNOWN)
    }

    /// The same in the Pod of this name.
    pub fn environment_in(&self, pod_name: &str) -> Environment {
        let mut environment = Environment::default();
        for source in self.node.items_at(&["envFrom"]) {
            let (kind, key) =
                if source.get("secretRef").is_some() { ("Secret", "secretRef") } else { ("ConfigMap", "configMapRef") };
            let Some(store) = self.store(kind, source.text_at(&[key, "name"])) else {
                environment.is_open = true;
                continue;
            };
            for DataEntry { key: name, written, .. } in data_entries(store.body()) {
                let value = if kind == "Secret" { UNKNOWN } else { written.text() };
                environment.variables.insert(format!("{}{name}", source.text_at(&["prefix"])), value.to_owned());
            }
        }
        for entry in self.node.items_at(&["env"]) {
            let reference = |key| entry.text_at(&["valueFrom", "configMapKeyRef", key]);
            let value = match entry.get("valueFrom") {
                Some(source) if let Some(field) = source.dig(&["fieldRef", "fieldPath"]) => {
                    self.own_field(field.text(), pod_name).unwrap_or(UNKNOWN).to_owned()
                }
                Some(_) => self
                    .store("ConfigMap", reference("name"))
                    .and_then(|map| map.body().dig(&["data", reference("key")]))
                    .map_or(UNKNOWN, Node::text)
                    .to_owned(),
                None => environment.expand(entry.text_at(&["value"])),
            };
            environment.variables.insert(entry.text_at(&["name"]).to_owned(), value);
        }
        environment
    }

    /// What the downward API gives for a field of the Pod, where its template says so.
    fn own_field<'t>(&'t self, path: &str, pod_name: &'t str) -> Option<&'t str> {
        match path.strip_prefix("metadata.")? {
            "name" => Some(pod_name),
            "namespace" => Some(self.workload.resource.id().stored_namespace()),
            entry => {
                let (map, key) = entry.strip_suffix("']")?.split_once("['")?;
                self.workload.pod.metadata()?.dig(&[map, key])?.as_scalar()
            }
        }
    }

    /// `command` and then `args`.
    pub fn words(&self, environment: &Environment) -> Vec<String> {
        ["command", "args"]
            .into_iter()
            .flat_map(|key| self.node.items_at(&[key]))
            .map(|word| environment.expand(word.text()))
            .collect()
    }

    /// The text of a file that is mounted from a ConfigMap.
    pub fn file(&self, path: &str) -> Option<&'a str> {
        match self.mounted(path) {
            Mounted::File(store, entry) if store.id().kind == "ConfigMap" => entry.written.as_scalar(),
            _ => None,
        }
    }

    pub fn mounted(&self, path: &str) -> Mounted<'a> {
        let name_in = |mount: &'a Node| {
            let inside = path.strip_prefix(mount.text_at(&["mountPath"]).trim_end_matches('/'))?;
            let name = if inside.is_empty() { mount.text_at(&["subPath"]) } else { inside.strip_prefix('/')? };
            Some((inside.len(), mount, name))
        };
        let innermost = self.node.items_at(&["volumeMounts"]).iter().filter_map(name_in).min_by_key(|found| found.0);
        let Some((_, mount, name)) = innermost else { return Mounted::Nothing };
        let mut volumes = self.workload.pod.spec.items_at(&["volumes"]).iter();
        let volume = volumes.find(|volume| volume.get("name") == mount.get("name"));
        let (kind, source, name_key) = match volume.map(|volume| (volume.get("configMap"), volume.get("secret"))) {
            Some((Some(source), _)) => ("ConfigMap", source, "name"),
            Some((_, Some(source))) => ("Secret", source, "secretName"),
            _ => return Mounted::Unknown,
        };
        let key = match source.items_at(&["items"]) {
            [] => name,
            items => match items.iter().find(|item| item.text_at(&["path"]) == name) {
                Some(item) => item.text_at(&["key"]),
                None => return Mounted::Absent,
            },
        };
        let Some(store) = self.store(kind, source.text_at(&[name_key])) else { return Mounted::Unknown };
        let entry = data_entries(store.body()).rfind(|entry| entry.key == key);
        entry.map_or(Mounted::Absent, |entry| Mounted::File(store, entry))
    }
}
