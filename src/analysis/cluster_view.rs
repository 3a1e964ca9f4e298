//! What one cluster gets from a rendering, as the rules and the survey of ports see it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::declared::{Builds, DeclaredBuild};
use crate::build::rendering::Rendering;
use crate::k8s::{Label, ObjectKey, api};
use crate::resource::Resource;
use crate::resource::deployed::Owner;
use crate::server::as_stored;
use crate::server::custom::{Definitions, Schemas};
use crate::yaml::Text;
use crate::yaml::json;

/// The resources that go to one destination. A build that no controller deploys is a cluster of its own here.
pub struct ClusterView {
    /// Build after build, in the order of [`Self::builds`].
    pub resources: Vec<Arc<Resource>>,
    pub schemas: Schemas,
    /// Whether it is all that could be built of a cluster, and not one build.
    pub is_whole_cluster: bool,
    /// Whether the files are all that Flux deploys to it, from its very first source on.
    pub is_rooted: bool,
    /// Whether a build or a chart could not be made, so that what the view lacks may be there all the same.
    pub lacks_builds: bool,
    /// The builds that are declared here, wherever they go.
    pub declared: Vec<Arc<DeclaredBuild>>,
    /// The builds that go here, and could not be made in full.
    pub unmade: Builds,
    positions: OnceCell<Positions>,
}

/// Into `resources`: by kind and namespace, and then by name. Several groups may have a kind of one name.
type Positions = FxHashMap<(Text, Text), FxHashMap<Text, Vec<usize>>>;

/// One build that a controller, or the cluster's bootstrap, applies.
pub struct AppliedBuild<'a> {
    pub owner: &'a Owner,
    pub resources: &'a [Arc<Resource>],
}

impl ClusterView {
    /// One for each destination. `crds` are the definitions that the rendering does not hold itself.
    pub fn all_of(rendering: &Rendering, crds: &Definitions) -> Vec<Self> {
        let mut destinations = BTreeMap::<_, (Vec<_>, Vec<_>, Vec<_>)>::new();
        for resource in &rendering.resources {
            destinations.entry(resource.destination()).or_default().0.push(resource.clone());
        }
        for build in &rendering.declared {
            if let Some((_, declared, _)) = destinations.get_mut(&*build.home) {
                declared.push(build.clone());
            }
            if let Some((.., unmade)) =
                destinations.get_mut(&*build.destination).filter(|_| build.facts.unmade.is_some())
            {
                unmade.push(build.clone());
            }
        }
        let view = |(destination, (resources, declared, unmade)): (&str, (Vec<Arc<Resource>>, _, Vec<_>))| Self {
            schemas: Schemas::new(&resources, crds),
            resources,
            is_whole_cluster: rendering.is_cluster,
            is_rooted: rendering.is_rooted && destination.is_empty(),
            lacks_builds: !rendering.not_built.is_empty() || rendering.charts.iter().any(|chart| !chart.is_rendered()),
            declared,
            unmade: unmade.into(),
            positions: OnceCell::new(),
        };
        destinations.into_iter().map(view).collect()
    }

    /// Each comes after the one that declares it. There are none outside a cluster.
    pub fn builds(&self) -> impl Iterator<Item = AppliedBuild<'_>> {
        let owner = |resource: &Resource| resource.deployed.owner.as_ref().map(Arc::as_ptr);
        let builds = self.resources.chunk_by(move |one, next| owner(one) == owner(next));
        builds.filter_map(|resources| Some(AppliedBuild { owner: resources[0].deployed.owner.as_ref()?, resources }))
    }

    /// The object that a resource is in this cluster.
    pub fn key(&self, resource: &Resource) -> ObjectKey {
        self.schemas.key(resource.id())
    }

    /// Of several copies of the object, the last.
    pub fn find(&self, key: &ObjectKey) -> Option<&Resource> {
        self.last_of(self.named(&key.kind, &key.namespace)?.get(&key.name)?, |group| group == key.group)
    }

    /// Whether no later resource is the same object, and would overwrite it.
    pub fn is_last_copy(&self, resource: &Resource) -> bool {
        self.find(&self.key(resource)).is_some_and(|last| std::ptr::eq(last, resource))
    }

    /// Whether no other resource is the same object. Several may be alternatives, of which any one is meant.
    pub fn is_only_copy(&self, resource: &Resource) -> bool {
        let key = self.key(resource);
        let positions = self.named(&key.kind, &key.namespace).and_then(|names| names.get(&key.name));
        positions.into_iter().flatten().filter(|&&at| self.resources[at].id().group == key.group).nth(1).is_none()
    }

    /// Like [`Self::find`], for a reference that names no group. The namespace is empty for a kind that has none.
    pub fn find_built_in(&self, kind: &str, namespace: &str, name: &str) -> Option<&Resource> {
        self.last_of(self.named(kind, namespace)?.get(name)?, api::is_built_in_group)
    }

    /// Like [`Self::find`], by the parts of a key.
    pub fn find_named(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<&Resource> {
        self.last_of(self.named(kind, namespace)?.get(name)?, |own| own == group)
    }

    /// Each object of a kind in one namespace, in no order.
    pub fn all(&self, group: &str, kind: &str, namespace: &str) -> impl Iterator<Item = &Resource> {
        let copies = self.named(kind, namespace).into_iter().flat_map(FxHashMap::values);
        copies.filter_map(move |positions| self.last_of(positions, |own| own == group))
    }

    /// Each object of a built-in kind in one namespace, in no order.
    pub fn all_built_in<'a>(&'a self, kind: &str, namespace: &str) -> impl Iterator<Item = &'a Resource> + use<'a> {
        let copies = self.named(kind, namespace).into_iter().flat_map(FxHashMap::values);
        copies.filter_map(|positions| self.last_of(positions, api::is_built_in_group))
    }

    /// The Namespace of that name.
    pub fn namespace(&self, name: &str) -> Option<&Resource> {
        self.find_built_in("Namespace", "", name)
    }

    /// Of a namespace that is not in the rendering, only the label with its name is known.
    pub fn namespace_label<'a>(&'a self, namespace: &'a str, key: &str) -> Label<'a> {
        match (key, self.namespace(namespace)) {
            ("kubernetes.io/metadata.name", _) => Label::Set(namespace),
            (_, Some(known)) if !known.deployed.has_unknowns => known.label(key).into(),
            _ => Label::Unknown,
        }
    }

    /// Whether it is a whole cluster of which every build and chart was made.
    pub fn is_complete(&self) -> bool {
        self.is_whole_cluster && !self.lacks_builds
    }

    /// Whether a build or a chart that goes here was not made.
    pub fn may_lack_resources(&self) -> bool {
        self.lacks_builds || self.resources.iter().any(|resource| is_unrendered_release(resource))
    }

    /// The namespaces that a chart or a build goes to which was not made, so that they may hold more.
    pub fn namespaces_with_gaps(&self) -> FxHashSet<&str> {
        let releases = self.resources.iter().filter(|own| is_unrendered_release(own));
        let declarations = releases.chain(self.unmade.iter().filter_map(|build| build.declaration.as_ref()));
        let mut namespaces: FxHashSet<_> = declarations.flat_map(|own| targets_of(own)).collect();
        let partial = self.unmade.iter().flat_map(|build| &build.resources);
        namespaces.extend(
            partial
                .chain(self.resources.iter().filter(|_| self.lacks_builds && !self.is_whole_cluster))
                .map(|own| own.id().stored_namespace()),
        );
        namespaces
    }

    fn last_of(&self, positions: &[usize], is_group: impl Fn(&str) -> bool) -> Option<&Resource> {
        positions.iter().map(|&at| &*self.resources[at]).rfind(|resource| is_group(&resource.id().group))
    }

    fn named(&self, kind: &str, namespace: &str) -> Option<&FxHashMap<Text, Vec<usize>>> {
        let index = || {
            let mut positions = Positions::default();
            for (at, resource) in self.resources.iter().enumerate() {
                let ObjectKey { kind, namespace, name, .. } = self.key(resource);
                positions.entry((kind, namespace)).or_default().entry(name).or_default().push(at);
            }
            positions
        };
        self.positions.get_or_init(index).get(&(kind.into(), namespace.into()))
    }
}

fn is_unrendered_release(resource: &Resource) -> bool {
    resource.is_helm_release() && !resource.deployed.chart_is_rendered
}

fn targets_of(declaration: &Resource) -> [&str; 3] {
    let text = |keys| declaration.body().text_at(keys);
    [
        text(&["spec", "targetNamespace"]),
        text(&["spec", "destination", "namespace"]),
        declaration.id().stored_namespace(),
    ]
}

impl Rendering {
    /// Each resource of a known kind as the API server stores it, for the test that asks a real one.
    pub fn as_stored(&self) -> Vec<serde_json::Value> {
        let schemas = Schemas::new(&self.resources, &Definitions::default());
        self.resources.iter().filter_map(|resource| Some(json::to_value(&as_stored(resource, &schemas)?))).collect()
    }
}
