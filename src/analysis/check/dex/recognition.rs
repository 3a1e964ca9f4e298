//! Tells which containers run dex: by the program's name, by the command line, or by the settings that they mount.

use rustc_hash::FxHashMap;

use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::Workload;
use crate::k8s::pods::command_words;
use crate::k8s::{DataEntry, data_entries};
use crate::resource::Resource;
use crate::yaml::{Node, parse};

/// Beside `issuer`, two of these make a file dex's.
const OWN_KEYS: [&str; 6] = ["storage", "web", "connectors", "staticClients", "staticPasswords", "enablePasswordDB"];

/// Remembers the ConfigMaps and Secrets that it has looked into, since many workloads may mount one.
pub struct Recognition<'a> {
    cluster: &'a ClusterView,
    holds_settings: FxHashMap<*const Resource, bool>,
}

impl<'a> Recognition<'a> {
    pub fn new(cluster: &'a ClusterView) -> Self {
        Self { cluster, holds_settings: FxHashMap::default() }
    }

    pub fn containers(&mut self, workload: &Workload<'a>) -> Vec<&'a Node> {
        let (named, all) = (workload.containers_running("dex"), workload.pod.spec.items_at(&["containers"]));
        let is_named = |container: &&Node| named.iter().any(|own| std::ptr::eq(*own, *container));
        let found: Vec<_> = all.iter().filter(|container| is_named(container) || says_dex_serve(container)).collect();
        if !found.is_empty() {
            return found;
        }
        // A sidecar or a Job may mount the settings too, and has a command of another shape.
        let may_serve = |container: &&Node| {
            command_words(container).next().is_none() || command_words(container).any(|word| word == "serve")
        };
        let mut mounting: Vec<_> =
            all.iter().filter(may_serve).filter(|own| self.mounts_settings(own, workload)).collect();
        mounting.sort_by_key(|container| command_words(container).next().is_none());
        mounting.truncate(1);
        mounting
    }

    fn mounts_settings(&mut self, container: &Node, workload: &Workload<'a>) -> bool {
        let mounts = container.items_at(&["volumeMounts"]);
        let is_mounted = |volume: &Node| mounts.iter().any(|mount| mount.get("name") == volume.get("name"));
        stores(workload, self.cluster, is_mounted).any(|store| {
            let look = || data_entries(store.body()).any(|entry| is_settings(&entry));
            *self.holds_settings.entry(store).or_insert_with(look)
        })
    }
}

fn says_dex_serve(container: &Node) -> bool {
    let has_name = |text: &str| text.split(['/', '-', '_', ':', '@']).any(|part| part == "dex");
    let before: Vec<_> = command_words(container).take_while(|word| *word != "serve").collect();
    let is_served = command_words(container).nth(before.len()).is_some();
    is_served && has_name(before.last().copied().unwrap_or(container.text_at(&["image"])))
}

/// The ConfigMaps and Secrets of the rendering behind those of a workload's volumes that are `wanted`.
pub fn stores<'a>(
    workload: &Workload<'a>,
    cluster: &'a ClusterView,
    wanted: impl Fn(&Node) -> bool,
) -> impl Iterator<Item = &'a Resource> {
    let namespace = workload.resource.id().stored_namespace();
    let volumes = workload.pod.spec.items_at(&["volumes"]).iter().filter(move |volume| wanted(volume));
    let sources = volumes.flat_map(|volume| [volume].into_iter().chain(volume.items_at(&["projected", "sources"])));
    sources.filter_map(move |source| match (source.get("configMap"), source.get("secret")) {
        (Some(map), _) => cluster.find_built_in("ConfigMap", namespace, map.text_at(&["name"])),
        (_, secret) => {
            cluster.find_built_in("Secret", namespace, secret?.get("secretName").or(secret?.get("name"))?.text())
        }
    })
}

fn is_settings(entry: &DataEntry<'_>) -> bool {
    let Some(text) = entry.text().filter(|text| text.contains("issuer")) else { return false };
    // A template is often no YAML, and still has its keys at the start of a line.
    let document = parse::embedded(&text);
    let has = |key: &str| match &document {
        Some(document) => document.get(key).is_some(),
        None => text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':'))),
    };
    has("issuer") && OWN_KEYS.into_iter().filter(|key| has(key)).count() >= 2
}
