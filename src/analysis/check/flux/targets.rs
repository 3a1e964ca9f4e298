//! Whether what a reference names is in a cluster, and what could supply it if it is not in the files.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::references::{Purpose, group_of, is_of_flux, references};
use crate::analysis::cluster_view::ClusterView;
use crate::build::declared::{Builds, DeclaredBuild, Unmade};
use crate::k8s::flux::BOOTSTRAP;
use crate::k8s::{ObjectKey, api};
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// Under these keys, an operator's resource may name a Secret or ConfigMap that it makes.
const NAMING_KEYS: [&str; 3] = ["name", "secretName", "externalSecretName"];

/// What references can lead to in one cluster.
pub struct Targets<'a> {
    pub cluster: &'a ClusterView,
    /// What Flux's own resources make, each with its maker.
    implied: FxHashMap<ObjectKey, &'a Resource>,
    /// Their names, by kind and namespace.
    implied_names: FxHashMap<(Text, Text), Vec<Text>>,
    /// By kind and name, the first namespace that has such an object.
    namespaces: FxHashMap<(Text, Text), Text>,
    /// Those whose name or namespace git does not hold in full.
    partly_known: FxHashSet<ObjectKey>,
    others: OnceCell<Others>,
    /// By kind and namespace.
    unmade: RefCell<FxHashMap<(Text, Text), Builds>>,
}

/// What operators, and charts that were not rendered, may make.
#[derive(Default)]
struct Others {
    names: FxHashSet<Text>,
    /// Those in the values of a chart that may make Flux's own kinds.
    names_for_flux: FxHashSet<Text>,
    /// The namespaces that have one of them.
    namespaces: FxHashSet<Text>,
}

impl<'a> Targets<'a> {
    pub fn new(cluster: &'a ClusterView) -> Self {
        let (implied, implied_names, namespaces, partly_known, others, unmade) = Default::default();
        let mut targets = Self { cluster, implied, implied_names, namespaces, partly_known, others, unmade };
        for resource in &cluster.resources {
            let id = resource.id();
            if resource.is_unknown_text(&id.name) || resource.is_unknown_text(&id.namespace) {
                targets.partly_known.insert(cluster.key(resource));
            }
            if group_of(&id.kind) == Some(&id.group) {
                let made = implied_by(resource);
                targets.partly_known.extend(made.iter().filter(|key| key.name.contains('{')).cloned());
                for key in made.iter().chain([&cluster.key(resource)]) {
                    targets.namespaces.entry((key.kind.clone(), key.name.clone())).or_insert(key.namespace.clone());
                }
                for key in made {
                    let place = (key.kind.clone(), key.namespace.clone());
                    targets.implied_names.entry(place).or_default().push(key.name.clone());
                    targets.implied.insert(key, resource);
                }
            }
        }
        targets
    }

    /// The object itself, or the resource of Flux's that makes it.
    pub fn find(&self, key: &ObjectKey) -> Option<&'a Resource> {
        self.cluster.find(key).or_else(|| self.implied.get(key).copied())
    }

    /// Whether it is there, or there is reason to think so.
    pub fn has(&self, key: &ObjectKey) -> bool {
        let is_of_installer =
            || key.name == BOOTSTRAP && (key.namespace == BOOTSTRAP || self.other_namespace(key).is_none());
        let may_be = |known: &ObjectKey| {
            known.kind == key.kind && may_become(&known.namespace, &key.namespace) && may_become(&known.name, &key.name)
        };
        self.find(key).is_some()
            || (is_of_flux(&key.group) && (is_of_installer() || self.others().names_for_flux.contains(&key.name)))
            || self.partly_known.iter().any(may_be)
    }

    /// Whether an operator or a chart that was not rendered may make it.
    pub fn may_be_made_by_others(&self, key: &ObjectKey) -> bool {
        match key.kind.as_str() {
            _ if is_of_flux(&key.group) => false,
            "ConfigMap" | "Secret" => self.others().names.contains(&key.name),
            _ if key.namespace.is_empty() => !self.others().namespaces.is_empty(),
            _ => self.others().namespaces.contains(&key.namespace),
        }
    }

    /// A namespace that has an object of this kind and name.
    pub fn other_namespace(&self, key: &ObjectKey) -> Option<&Text> {
        self.namespaces.get(&(key.kind.clone(), key.name.clone()))
    }

    /// The names of this kind in its namespace, each with the name that it had before any prefix or hash.
    pub fn peers(&self, key: &ObjectKey) -> impl Iterator<Item = (&str, &str)> {
        let real = self.cluster.all(&key.group, &key.kind, &key.namespace);
        let implied = self.implied_names.get(&(key.kind.clone(), key.namespace.clone())).into_iter().flatten();
        let real = real.map(|peer| (peer.id().name.as_str(), peer.first_identity().1));
        real.chain(implied.map(|name| (name.as_str(), name.as_str())))
    }

    /// The builds that could not be made, and that could hold it.
    pub fn unmade_holders(&self, key: &ObjectKey) -> Builds {
        let find = || self.cluster.unmade.iter().filter(|build| self.could_hold(build, key)).cloned().collect();
        self.unmade.borrow_mut().entry((key.kind.clone(), key.namespace.clone())).or_insert_with(find).clone()
    }

    /// It goes by the kind and the namespace alone.
    fn could_hold(&self, build: &DeclaredBuild, key: &ObjectKey) -> bool {
        if !build.facts.unmade.as_ref().is_some_and(|unmade| unmade.may_hold(&key.kind)) {
            return false;
        }
        let Some(declaration) = build.declaration.as_ref().filter(|own| own.is_flux_kustomization()) else {
            return true;
        };
        let text = |field| declaration.body().text_at(&["spec", field]);
        let is_for_other_namespace = ![key.namespace.as_str(), text("targetNamespace")].contains(&"")
            && !may_become(text("targetNamespace"), &key.namespace);
        let is_for_definitions = key.kind != "CustomResourceDefinition"
            && text("path").split('/').any(|name| matches!(name, "crd" | "crds"));
        // With the whole cluster in sight, Flux cannot build one without a source either.
        let is_lost = self.cluster.is_rooted && self.lacks_source(build);
        !(is_for_other_namespace || is_for_definitions || is_lost)
    }

    fn lacks_source(&self, build: &DeclaredBuild) -> bool {
        let mut all = build.declaration.iter().flat_map(|declaration| references(declaration, self.cluster));
        !build.facts.has_listed_source && all.any(|own| own.purpose == Purpose::Source && !self.has(&own.target))
    }

    /// Whether the files are plainly a part of some cluster, or were once: a build lacks its source or its directory.
    pub fn is_fragment(&self) -> bool {
        let is_torn =
            |build: &DeclaredBuild| matches!(build.facts.unmade, Some(Unmade::NoDirectory)) || self.lacks_source(build);
        !self.cluster.is_rooted && self.cluster.unmade.iter().any(|build| is_torn(build))
    }

    fn others(&self) -> &Others {
        self.others.get_or_init(|| {
            let mut others = Others::default();
            for resource in &self.cluster.resources {
                others.add(resource);
            }
            others
        })
    }
}

impl Others {
    fn add(&mut self, resource: &Resource) {
        let (id, body) = (resource.id(), resource.body());
        if resource.is_helm_release() && !resource.deployed.chart_is_rendered {
            let target = Some(body.text_at(&["spec", "targetNamespace"])).filter(|target| !target.is_empty());
            self.namespaces.insert(target.unwrap_or(id.stored_namespace()).into());
            let none = Node::null(body.span);
            let values = body.dig(&["spec", "values"]).unwrap_or(&none);
            add_names(values, &mut self.names);
            let chart = body.text_at(&["spec", "chart", "spec", "chart"]);
            let has_manifests = values.any(&|node| node.text().contains(".toolkit.fluxcd.io/v"));
            if chart.contains("flux2") || id.name.starts_with("flux-") || has_manifests {
                self.names_for_flux.insert(id.name.clone());
                add_names(values, &mut self.names_for_flux);
            }
        } else if id.kind == "FluxInstance" || !(api::is_built_in_group(&id.group) || is_of_flux(&id.group)) {
            self.namespaces.insert(id.stored_namespace().into());
            add_names(body, &mut self.names);
        }
    }
}

/// Those in a manifest that is written as one string count too.
fn add_names(node: &Node, names: &mut FxHashSet<Text>) {
    names.extend(NAMING_KEYS.iter().filter_map(|key| node.get(key)?.as_string()).map(Text::from));
    let written = node.text().lines().filter_map(|line| line.trim().strip_prefix("name: "));
    names.extend(written.map(|name| name.trim_matches(['"', '\'']).into()));
    for child in node.children() {
        add_names(child, names);
    }
}

/// Whether `written`, which may have a variable or a placeholder in it, could stand for `text`.
fn may_become(written: &str, text: &str) -> bool {
    match (written.find(['$', '{']), written.rfind('}')) {
        (Some(start), Some(end)) => text.starts_with(&written[..start]) && text.ends_with(&written[end + 1..]),
        _ => written == text,
    }
}

/// The objects that a controller makes of one of Flux's resources.
fn implied_by(resource: &Resource) -> Vec<ObjectKey> {
    let (id, body) = (resource.id(), resource.body());
    let own = id.stored_namespace();
    let key = |kind: &str, namespace: &str, name: &str| {
        let group = group_of(kind).unwrap_or_default().into();
        ObjectKey { group, kind: kind.into(), namespace: namespace.into(), name: name.into() }
    };
    match id.kind.as_str() {
        "ArtifactGenerator" => {
            let artifacts = body.items_at(&["spec", "artifacts"]).iter();
            artifacts.map(|artifact| key("ExternalArtifact", own, artifact.text_at(&["name"]))).collect()
        }
        "FluxInstance" if let Some(sync) = body.dig(&["spec", "sync"]) => {
            let name = sync.get("name").map_or(own, Node::text);
            vec![key(sync.text_at(&["kind"]), own, name), key("Kustomization", own, name)]
        }
        "HelmRelease" if let Some(source) = body.dig(&["spec", "chart", "spec", "sourceRef"]) => {
            vec![key("HelmChart", source.get("namespace").map_or(own, Node::text), &format!("{own}-{}", id.name))]
        }
        _ => vec![],
    }
}
