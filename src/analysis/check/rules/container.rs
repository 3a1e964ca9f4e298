//! What a container's program gets, as far as the rendering shows: its arguments, environment and files.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::exposure::Workload;
use crate::resource::Resource;
use crate::yaml::Node;

/// Stands for text that cannot be known here.
pub const UNKNOWN: &str = "\u{FFFD}";
/// A longer value is taken as unknown, since variables can double in each step.
pub const LONGEST_VALUE: usize = 64 << 10;

pub struct ConfigMaps<'a> {
    resources: &'a [Arc<Resource>],
    by_name: OnceCell<FxHashMap<(&'a str, &'a str), &'a Resource>>,
}

impl<'a> ConfigMaps<'a> {
    pub fn new(resources: &'a [Arc<Resource>]) -> Self {
        Self { resources, by_name: OnceCell::new() }
    }
}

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

pub struct Container<'c, 'a> {
    pub node: &'a Node,
    pub workload: &'c Workload<'a>,
    pub config_maps: &'c ConfigMaps<'a>,
}

impl<'a> Container<'_, 'a> {
    fn data(&self, config_map: &'a str) -> Option<&'a Node> {
        let index = || {
            let all = self.config_maps.resources.iter().filter(|resource| resource.id().is_core("ConfigMap"));
            all.map(|map| ((map.id().effective_namespace(), map.id().name.as_str()), &**map)).collect()
        };
        let key = (self.workload.resource.id().effective_namespace(), config_map);
        self.config_maps.by_name.get_or_init(index).get(&key)?.body().get("data")
    }

    /// The last part of the image's name, without its tag.
    pub fn image(&self) -> &'a str {
        let last = self.node.text_at(&["image"]).rsplit('/').next().unwrap_or_default();
        last.split([':', '@']).next().unwrap_or_default()
    }

    pub fn environment(&self) -> Environment {
        let mut environment = Environment::default();
        for source in self.node.items_at(&["envFrom"]) {
            match self.data(source.text_at(&["configMapRef", "name"])) {
                Some(data) => {
                    let prefix = source.text_at(&["prefix"]);
                    environment.variables.extend(
                        data.entries().iter().map(|(name, value)| (format!("{prefix}{name}"), value.text().to_owned())),
                    );
                }
                None => environment.is_open = true,
            }
        }
        for entry in self.node.items_at(&["env"]) {
            let reference = |key| entry.text_at(&["valueFrom", "configMapKeyRef", key]);
            let value = match entry.get("valueFrom") {
                Some(_) => self
                    .data(reference("name"))
                    .and_then(|data| data.get(reference("key")))
                    .map_or(UNKNOWN, Node::text)
                    .to_owned(),
                None => environment.expand(entry.text_at(&["value"])),
            };
            environment.variables.insert(entry.text_at(&["name"]).to_owned(), value);
        }
        environment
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
        self.node.items_at(&["volumeMounts"]).iter().find_map(|mount| {
            let inside = path.strip_prefix(mount.text_at(&["mountPath"]).trim_end_matches('/'))?;
            let name = if inside.is_empty() { mount.text_at(&["subPath"]) } else { inside.strip_prefix('/')? };
            let volume = self
                .workload
                .pod
                .spec
                .items_at(&["volumes"])
                .iter()
                .find(|volume| volume.get("name") == mount.get("name"))?;
            let item = volume.items_at(&["configMap", "items"]).iter().find(|item| item.text_at(&["path"]) == name);
            self.data(volume.text_at(&["configMap", "name"]))?
                .get(item.map_or(name, |item| item.text_at(&["key"])))?
                .as_scalar()
        })
    }
}
