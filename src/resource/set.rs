//! Resources in order, indexed so that no step has to compare every one with every other.

use std::cmp;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::kustomize_view::KustomizeView;
use super::{Resource, Size};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{limits, parallel};
use crate::k8s::Id;

const RESOURCES_WORTH_THREADS: usize = 200;

/// An entry of an index. Most have one position, and a large build has too many to allocate for each.
pub type Positions = SmallVec<[usize; 2]>;

/// Positions stay valid when a resource is deleted.
#[derive(Clone, Default)]
pub struct ResourceSet {
    slots: Vec<Option<Arc<Resource>>>,
    /// From the hash of a [`Facet`] to every position that has ever had it; callers test what they get.
    index: FxHashMap<u64, Positions>,
    /// The same for labels, which is kept only once a selector has asked for it.
    label_index: OnceLock<FxHashMap<u64, BTreeSet<usize>>>,
    size: Size,
    /// The part of `size` that was written in this set, and did not come with a resource.
    written: Size,
    pub deletions: Vec<Deletion>,
    /// While someone is watching: each edited position, and how long its log was before.
    pub edited: Option<BTreeMap<usize, usize>>,
}

/// A resource that a step has removed, and the line of that step.
#[derive(Clone)]
pub struct Deletion {
    pub resource: Arc<Resource>,
    pub by: Span,
}

/// What a change to one resource means for its set.
struct Edit<R> {
    result: Result<R>,
    /// The length of the log before it.
    logged: usize,
    growth: Size,
    has_new_id: bool,
}

impl<R> Edit<R> {
    fn of(resource: &mut Arc<Resource>, change: impl FnOnce(&mut Resource) -> Result<R>) -> Self {
        let resource = Arc::make_mut(resource);
        let (id, logged, size) = (resource.id().clone(), resource.log().len(), resource.size());
        let result = change(resource).inspect(|_| resource.update_tied_fields(logged));
        Self { result, logged, growth: resource.size() - size, has_new_id: *resource.id() != id }
    }
}

#[derive(Hash)]
enum Facet<'a> {
    Kind(&'a str),
    Name(&'a str),
    Namespace(&'a str),
    Place { name: &'a str, namespace: &'a str },
}

impl ResourceSet {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Resource>> {
        self.slots.iter().flatten()
    }

    pub fn positions(&self) -> Vec<usize> {
        (0..self.slots.len()).filter(|&at| self.slots[at].is_some()).collect()
    }

    /// The answer for each position, in order. A large set is spread over the cores.
    pub fn map_positions<R: Send>(&self, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
        let worth_threads =
            self.slots.len() >= RESOURCES_WORTH_THREADS || self.size.bytes >= parallel::BYTES_WORTH_THREADS;
        parallel::map(&self.positions(), worth_threads, |&at| work(at))
    }

    pub fn get(&self, at: usize) -> &Resource {
        self.try_get(at).expect("positions come from this set and skip deleted resources")
    }

    /// `None` if the resource has been deleted since its position was taken.
    pub fn try_get(&self, at: usize) -> Option<&Resource> {
        self.slots[at].as_deref()
    }

    pub fn into_resources(self) -> Vec<Arc<Resource>> {
        self.slots.into_iter().flatten().collect()
    }

    /// Adds a resource, unless one with its identity is there.
    pub fn push(&mut self, resource: Arc<Resource>) -> Result<usize> {
        if let Some(known) = self.find(resource.id()) {
            return Err(duplicate(self.get(known), &resource));
        } else if self.slots.len() >= limits::RESOURCES {
            return Err(limits::too_many_resources(resource.span()));
        }
        self.size.grow(resource.size(), resource.span())?;
        let at = self.slots.len();
        for identity in resource.identities() {
            register(&mut self.index, identity, at);
        }
        if let Some(index) = self.label_index.get_mut() {
            register_labels(index, &resource, at);
        }
        self.slots.push(Some(resource));
        Ok(at)
    }

    pub fn written(&self) -> Size {
        self.written
    }

    /// For what is kept beside a resource's body. Its identity and its log stay as they are.
    pub fn mark(&mut self, at: usize, change: impl FnOnce(&mut Resource)) {
        change(Arc::make_mut(self.slots[at].as_mut().expect("positions skip deleted resources")));
    }

    pub fn edit<R>(&mut self, at: usize, change: impl FnOnce(&mut Resource) -> Result<R>) -> Result<R> {
        let edit = Edit::of(self.slots[at].as_mut().expect("positions skip deleted resources"), change);
        self.note(at, edit)
    }

    /// Like [`Self::edit`] for each of the `positions`, which are in order. Many are spread over the cores.
    pub fn edit_each<R: Send>(
        &mut self,
        positions: &[usize],
        change: impl Fn(usize, &mut Resource) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (mut slots, mut next) = (self.slots.iter_mut(), 0);
        let mut resources = vec![];
        for &at in positions {
            let gap = at.checked_sub(next).expect("positions are in order");
            resources.extend(slots.nth(gap).and_then(Option::as_mut).map(|resource| (at, resource)));
            next = at + 1;
        }
        let size = Mutex::new(self.size);
        let size = || size.lock().unwrap_or_else(PoisonError::into_inner);
        let edits = parallel::map_owned(resources, positions.len() >= RESOURCES_WORTH_THREADS, |(at, resource)| {
            // Past a limit the rest is skipped, and noting the others gives the error.
            size().ensure_within_limit(Span::NONE).ok()?;
            let edit = Edit::of(resource, |resource| change(at, resource));
            *size() += edit.growth;
            Some((at, edit))
        });
        edits.into_iter().flatten().map(|(at, edit)| self.note(at, edit)).collect()
    }

    /// Brings the indexes and sizes up to date with an edit.
    fn note<R>(&mut self, at: usize, Edit { result, logged, growth, has_new_id }: Edit<R>) -> Result<R> {
        if let Some(edited) = &mut self.edited {
            edited.entry(at).or_insert(logged);
        }
        let (result, resource) = (result?, self.slots[at].as_deref().expect("an edit deletes nothing"));
        if let Some(index) = self.label_index.get_mut() {
            register_labels(index, resource, at);
        }
        if has_new_id {
            let id = resource.id();
            register(&mut self.index, (&id.kind, &id.name, id.effective_namespace()), at);
        }
        self.written += growth;
        self.size.grow(growth, resource.log().last().map_or(resource.span(), |write| write.span))?;
        Ok(result)
    }

    pub fn edit_all(&mut self, mut change: impl FnMut(&mut Resource) -> Result<()>) -> Result<()> {
        self.positions().into_iter().try_for_each(|at| self.edit(at, &mut change))
    }

    pub fn delete(&mut self, at: usize, by: Span) {
        self.deletions.extend(self.slots[at].take().map(|resource| Deletion { resource, by }));
    }

    /// Makes two equal resources one, which answers to the former names of both.
    pub fn absorb(&mut self, kept: usize, twin: usize) {
        let Some(twin) = self.slots[twin].take() else { return };
        for identity in twin.identities() {
            register(&mut self.index, identity, kept);
        }
        self.mark(kept, |resource| {
            resource.naming.earlier.extend(twin.naming.earlier.iter().cloned());
            resource.marks.var_names.extend(twin.marks.var_names.iter().cloned());
        });
    }

    /// Fails if renaming has given two resources one identity.
    pub fn ensure_distinct(&self, renamed: &[usize], step: Span) -> Result<()> {
        for resource in renamed.iter().filter_map(|&at| self.slots[at].as_deref()) {
            let mut others = self.at_place(&resource.id().name, resource.id().effective_namespace()).into_iter();
            let clashes = |other: &&Resource| !std::ptr::eq(*other, resource) && other.id().same_object(resource.id());
            if let Some(other) = others.by_ref().map(|at| self.get(at)).find(clashes) {
                let message = format!("this makes two resources {}", resource.id().in_full());
                return Err(Diagnostic::error(RuleName::Duplicate, step, message)
                    .related(resource.span(), "one is defined here")
                    .related(other.span(), "the other here"));
            }
        }
        Ok(())
    }

    /// The resource that has this identity now.
    pub fn find(&self, id: &Id) -> Option<usize> {
        let known = self
            .index
            .get(&FxBuildHasher.hash_one(Facet::Place { name: &id.name, namespace: id.effective_namespace() }))?;
        known.iter().copied().find(|&at| self.slots[at].as_ref().is_some_and(|found| found.id().same_object(id)))
    }

    /// The resources that have or had this identity.
    pub fn that_have_been(&self, id: &Id) -> Vec<usize> {
        let mut found = self.at_place(&id.name, id.effective_namespace());
        found.retain(|&at| self.get(at).has_been(id));
        found
    }

    /// At least the resources that have had this name in this effective namespace.
    pub fn at_place(&self, name: &str, namespace: &str) -> Vec<usize> {
        self.lookup(Facet::Place { name, namespace })
    }

    /// At least the resources that have had this name, or failing a name, this kind.
    pub fn candidates(&self, name: Option<&str>, kind: Option<&str>) -> Vec<usize> {
        name.map(Facet::Name).or(kind.map(Facet::Kind)).map_or_else(|| self.positions(), |facet| self.lookup(facet))
    }

    /// At least the resources that have had this name and this effective namespace, at any two times.
    pub fn named_and_placed(&self, name: Option<&str>, namespace: &str) -> Vec<usize> {
        let size = |facet: &Facet<'_>| self.index.get(&FxBuildHasher.hash_one(facet)).map_or(0, Positions::len);
        self.lookup(match name {
            Some(name) => cmp::min_by_key(Facet::Namespace(namespace), Facet::Name(name), size),
            None => Facet::Namespace(namespace),
        })
    }

    /// At least the resources that have this label.
    pub fn with_label(&self, key: &str, value: &str) -> Vec<usize> {
        let index = self.label_index.get_or_init(|| {
            let mut index = FxHashMap::default();
            for at in self.positions() {
                register_labels(&mut index, self.get(at), at);
            }
            index
        });
        let found = index.get(&FxBuildHasher.hash_one((key, value))).into_iter().flatten();
        found.copied().filter(|&at| self.slots[at].is_some()).collect()
    }

    fn lookup(&self, facet: Facet<'_>) -> Vec<usize> {
        let mut found = self.index.get(&FxBuildHasher.hash_one(facet)).map_or(vec![], |known| known.to_vec());
        found.retain(|&at| self.slots[at].is_some());
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn register(index: &mut FxHashMap<u64, Positions>, (kind, name, namespace): (&str, &str, &str), at: usize) {
    for facet in [Facet::Kind(kind), Facet::Name(name), Facet::Namespace(namespace), Facet::Place { name, namespace }] {
        let positions = index.entry(FxBuildHasher.hash_one(facet)).or_default();
        if positions.last() != Some(&at) {
            positions.push(at);
        }
    }
}

fn register_labels(index: &mut FxHashMap<u64, BTreeSet<usize>>, resource: &Resource, at: usize) {
    for (key, value) in resource.body().entries_at(&["metadata", "labels"]) {
        let label = (key.as_str(), value.as_scalar().unwrap_or_default());
        index.entry(FxBuildHasher.hash_one(label)).or_default().insert(at);
    }
}

fn duplicate(first: &Resource, second: &Resource) -> Diagnostic {
    Diagnostic::error(RuleName::Duplicate, second.span(), format!("{} is defined twice", second.id().in_full()))
        .related(first.span(), "first defined here")
        .hint("remove or rename one, or make the second a patch")
        .about(second.id(), "")
}
