//! The schemas that the user gives beside those in a build: CRDs, and catalogues.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::SchemaCatalogue;
use crate::base::diagnostic::Result;
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::cel::Evaluator;
use crate::k8s::api::KubeVersion;
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// CRDs by group and kind.
pub(super) type Index = FxHashMap<(Text, Text), Vec<Arc<Resource>>>;

/// What holds for every build, beside its own CRDs. Copies share what they have read and compiled.
#[derive(Clone, Default)]
pub struct Definitions {
    pub(super) index: Arc<Index>,
    /// The first that has a kind wins.
    pub(crate) catalogues: Vec<Arc<SchemaCatalogue>>,
    /// For a catalogue that has a folder for each release of Kubernetes.
    pub(crate) kube_version: Option<KubeVersion>,
    pub(super) compiled: Arc<Compiled>,
}

/// The patterns and rules of CRDs. Each is compiled when a resource first needs it, and once in a run.
#[derive(Default)]
pub struct Compiled {
    pub evaluator: Evaluator,
    /// The `spec` of each CRD in which nothing was refused. Many builds share one, and its schemas are large.
    pub sound: Mutex<FxHashMap<Span, Node>>,
    /// Likewise, each large `spec` with its length as JSON.
    pub lengths: Memo<Span, (Node, usize)>,
}

/// Adds the CRDs among `resources`, and says how many there are.
pub(super) fn add_to(index: &mut Index, resources: &[Arc<Resource>]) -> usize {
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
        let catalogues = [&self.catalogues[..], &others.catalogues].concat();
        Self { index: Arc::new(index), catalogues, ..self.clone() }
    }
}

impl fmt::Debug for Definitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.index.keys()).finish()
    }
}

type Reader = dyn Fn() -> Result<Definitions> + Send + Sync;

/// [`Definitions`] that are read when they are first needed, which in most builds is never.
#[derive(Clone, Default)]
pub struct LazyDefinitions {
    read: Option<Arc<Reader>>,
    known: Arc<OnceLock<Result<Definitions>>>,
}

impl LazyDefinitions {
    pub(crate) fn new(read: impl Fn() -> Result<Definitions> + Send + Sync + 'static) -> Self {
        Self { read: Some(Arc::new(read)), known: Arc::default() }
    }

    /// No lock is held while they are read, since that hands work to other threads, which may need them too.
    pub(crate) fn get(&self) -> Result<Definitions> {
        if let Some(known) = self.known.get() {
            return known.clone();
        }
        let read = self.read.as_ref().map_or_else(|| Ok(Definitions::default()), |read| read());
        self.known.get_or_init(|| read).clone()
    }
}

impl fmt::Debug for LazyDefinitions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.known.fmt(f)
    }
}
