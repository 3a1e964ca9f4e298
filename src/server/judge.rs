//! Collects what the API server would refuse in one resource.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use super::custom::StandIn;
use super::field::{Field, Judged};
use super::refusal::{Basis, Problem, Refusal};
use crate::base::diagnostic::Diagnostic;
use crate::k8s::api::Releases;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// The refusals of one resource so far, and the state that the rules share.
pub struct Judge<'a> {
    pub resource: &'a Resource,
    pub releases: Releases,
    /// For a CRD whose schemas have passed in another build.
    pub trusts_schemas: bool,
    /// What is wrong with the file that should hold the schema.
    pub schema_fault: Cell<Option<Diagnostic>>,
    /// For each field that was looked at, its parent's position here and the step from that. A path
    /// is put together only for a refusal.
    places: RefCell<Vec<(usize, Step)>>,
    refusals: RefCell<Vec<Refusal>>,
    /// A field is refused once, and nothing more is said of what is in it.
    settled: RefCell<FxHashSet<FieldPath>>,
    is_certain: Cell<bool>,
    basis: Cell<Basis>,
}

/// The place of the resource itself.
const TOP: usize = usize::MAX;

impl<'a> Judge<'a> {
    pub fn new(resource: &'a Resource, releases: Releases) -> Self {
        let (places, refusals, settled) = Default::default();
        Self {
            resource,
            releases,
            trusts_schemas: false,
            schema_fault: Cell::new(None),
            places,
            refusals,
            settled,
            is_certain: Cell::new(true),
            basis: Cell::new(Basis::Resource),
        }
    }

    /// `body` is the resource's own, or a copy with defaults filled in.
    pub fn top(&'a self, body: &'a Node) -> Field<'a> {
        Field::new(body, Judged { judge: self, place: TOP })
    }

    pub(super) fn place(&self, parent: usize, step: Step) -> usize {
        let mut places = self.places.borrow_mut();
        places.push((parent, step));
        places.len() - 1
    }

    pub(super) fn path_to(&self, place: usize) -> FieldPath {
        let places = self.places.borrow();
        let upward = std::iter::successors(places.get(place), |(parent, _)| places.get(*parent));
        let mut steps: Vec<_> = upward.map(|(_, step)| step.clone()).collect();
        steps.reverse();
        FieldPath(steps)
    }

    pub fn is_settled(&self, path: &[Step]) -> bool {
        let settled = self.settled.borrow();
        !settled.is_empty() && (0..=path.len()).any(|length| settled.contains(&FieldPath::from(&path[..length])))
    }

    /// For a field whose fault has been told in other words, such as one that was misspelt.
    pub fn settle(&self, path: FieldPath) {
        self.settled.borrow_mut().insert(path);
    }

    pub fn refuse(&self, path: FieldPath, problem: impl Into<Problem>, fix: String, because: Option<FieldPath>) {
        if !self.is_settled(&path) && !because.as_ref().is_some_and(|other| self.is_settled(other)) {
            self.settle(path.clone());
            let (is_certain, basis) = (self.is_certain.get(), self.basis.get());
            let refusal = Refusal { path, problem: problem.into(), fix, because, is_certain, basis, stand_in: None };
            self.refusals.borrow_mut().push(refusal);
        }
    }

    /// Runs rules whose refusals are certain only from this minor release on.
    pub fn certain_since(&self, minor: u8, rules: impl FnOnce()) {
        self.certain_if(self.releases.are_all_since(minor), rules);
    }

    /// Runs rules whose refusals are certain or not, whatever holds for the rules around them.
    pub fn certain_if<T>(&self, is_certain: bool, rules: impl FnOnce() -> T) -> T {
        let outer = self.is_certain.replace(is_certain);
        let result = rules();
        self.is_certain.set(outer);
        result
    }

    /// Runs the rules of a schema. Those of a stand-in name it, and are uncertain unless they say otherwise.
    pub fn going_by<T>(&self, stand_in: Option<&StandIn>, rules: impl FnOnce() -> T) -> T {
        let earlier = self.refusals.borrow().len();
        let result = self.certain_if(stand_in.is_none(), rules);
        for refusal in &mut self.refusals.borrow_mut()[earlier..] {
            refusal.stand_in = stand_in.cloned();
        }
        result
    }

    /// Runs rules that read no more of a field than `basis`.
    pub fn on_basis(&self, basis: Basis, rules: impl FnOnce()) {
        let outer = self.basis.replace(basis);
        rules();
        self.basis.set(outer);
    }

    pub fn has_refusals(&self) -> bool {
        !self.refusals.borrow().is_empty()
    }

    /// Whether the server would surely refuse something outside `metadata`.
    pub fn refuses_body(&self) -> bool {
        let metadata = Step::key("metadata");
        self.refusals.borrow().iter().any(|refusal| refusal.is_certain && refusal.path.first() != Some(&metadata))
    }

    pub fn into_refusals(self) -> Vec<Refusal> {
        self.refusals.into_inner()
    }
}
