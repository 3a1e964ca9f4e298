//! Finds the CRD of a custom resource, and keeps what has been compiled from CRDs.

use std::fmt;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::{VersionSchema, served_version};
use crate::base::source::Span;
use crate::cel::Evaluator;
use crate::k8s::{Id, ObjectKey, Scope};
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// By group and kind.
type Index = FxHashMap<(Text, Text), Vec<Arc<Resource>>>;

/// CustomResourceDefinitions that hold for every build, beside its own. Copies share what they have compiled.
#[derive(Clone, Default)]
pub struct Definitions {
    index: Arc<Index>,
    compiled: Arc<Compiled>,
}

/// The patterns and rules of CRDs. Each is compiled when a resource first needs it, and once in a run.
#[derive(Default)]
pub struct Compiled {
    pub evaluator: Evaluator,
    /// The `spec` of each CRD in which nothing was refused. Many builds share one, and its schemas are large.
    sound: Mutex<FxHashMap<Span, Node>>,
}

fn add_to(index: &mut Index, resources: &[Arc<Resource>]) -> usize {
    let is_definition = |resource: &&Arc<Resource>| {
        let id = resource.id();
        id.kind == "CustomResourceDefinition" && id.group == "apiextensions.k8s.io" && id.version == "v1"
    };
    let mut count = 0;
    for definition in resources.iter().filter(is_definition) {
        let text = |keys: &[&str]| Text::from(definition.body().text_at(keys));
        index.entry((text(&["spec", "group"]), text(&["spec", "names", "kind"]))).or_default().push(definition.clone());
        count += 1;
    }
    count
}

impl Definitions {
    /// Adds the CRDs among `resources`, and says how many there are.
    pub fn add(&mut self, resources: &[Arc<Resource>]) -> usize {
        add_to(Arc::make_mut(&mut self.index), resources)
    }

    /// These, which win, and `others`.
    pub(crate) fn and(&self, others: &Self) -> Self {
        let mut index = Index::clone(&others.index);
        for (key, own) in self.index.iter() {
            index.entry(key.clone()).or_default().extend_from_slice(own);
        }
        Self { index: Arc::new(index), compiled: self.compiled.clone() }
    }
}

impl fmt::Debug for Definitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.index.keys()).finish()
    }
}

/// The CRDs that hold for one build or cluster: its own, and those that were given.
pub struct Schemas {
    own: Index,
    given: Definitions,
}

impl Schemas {
    pub fn new(resources: &[Arc<Resource>], given: &Definitions) -> Self {
        let mut own = Index::default();
        add_to(&mut own, resources);
        Self { own, given: given.clone() }
    }

    /// The object that a resource is to the server, which depends on the scope of its kind.
    pub fn key(&self, id: &Id) -> ObjectKey {
        id.key(Scope::of(id, || Some(self.find(id)?.body().clone())))
    }

    pub(super) fn compiled(&self) -> &Compiled {
        &self.given.compiled
    }

    pub fn is_sound(&self, spec: &Node) -> bool {
        self.compiled().sound.lock().is_ok_and(|sound| sound.get(&spec.span).is_some_and(|known| known.shares(spec)))
    }

    pub fn note_as_sound(&self, spec: &Node) {
        if let Ok(mut sound) = self.compiled().sound.lock() {
            sound.insert(spec.span, spec.clone());
        }
    }

    /// For the version that `id` names.
    pub fn schema_of(&self, id: &Id) -> Option<VersionSchema<'_>> {
        VersionSchema::of(served_version(self.find(id)?, &id.version)?)
    }

    /// The build's own goes first, since applying the build installs it.
    pub fn find(&self, id: &Id) -> Option<&Resource> {
        let key = (id.group.clone(), id.kind.clone());
        let found = self.own.get(&key).or_else(|| self.given.index.get(&key))?;
        found
            .iter()
            .rfind(|definition| served_version(definition, &id.version).is_some())
            .or(found.last())
            .map(|found| &**found)
    }
}
