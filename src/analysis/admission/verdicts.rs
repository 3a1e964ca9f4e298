//! What the steps of admission have found, and what they could not judge.

use std::collections::BTreeSet;

use super::request::Request;
use crate::analysis::unseen::BlindSpot;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Step};

/// Those of one cluster, or of one change.
#[derive(Default)]
pub struct Verdicts<'a> {
    pub objections: Vec<Objection<'a>>,
    pub unjudged: BTreeSet<BlindSpot>,
    /// Those about the request that is on its way through the steps.
    pending: Vec<Objection<'a>>,
}

/// One thing that one guard has against one request.
pub struct Objection<'a> {
    pub resource: &'a Resource,
    /// In the resource.
    pub path: FieldPath,
    pub problem: String,
    fix: String,
    /// The line of the guard comes first.
    notes: Vec<(Span, String)>,
    is_certain: bool,
    /// It is of a policy that no cluster runs, so only what comes with that policy may change the object first.
    is_of_own_policy: bool,
}

impl<'a> Objection<'a> {
    /// As in "LimitRange/sizes refuses its Pods: …". `path` is in the request's object.
    pub fn new(request: &Request<'a>, guard: impl std::fmt::Display, path: &[Step], reason: &str) -> Self {
        Self::with_verb(request, &format!("{guard} refuses"), path, reason)
    }

    /// For a guard that lets the request pass.
    pub fn warning(request: &Request<'a>, guard: impl std::fmt::Display, path: &[Step], reason: &str) -> Self {
        Self { is_certain: false, ..Self::with_verb(request, &format!("{guard} warns of"), path, reason) }
    }

    fn with_verb(request: &Request<'a>, start: &str, path: &[Step], reason: &str) -> Self {
        Self::about(request.resource, request.written_path(path), format!("{start} {}: {reason}", request.in_words()))
    }

    pub fn about(resource: &'a Resource, path: FieldPath, problem: String) -> Self {
        Self { resource, path, problem, fix: String::new(), notes: vec![], is_certain: true, is_of_own_policy: false }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    pub fn note(mut self, span: Span, role: impl Into<String>) -> Self {
        self.notes.push((span, role.into()));
        self
    }

    /// Makes it a warning, and says why.
    pub fn doubt(self, span: Span, why: impl Into<String>) -> Self {
        Self { is_certain: false, ..self.note(span, why) }
    }

    pub fn of_own_policy(self, is_of_own_policy: bool) -> Self {
        Self { is_of_own_policy, ..self }
    }

    /// False for a warning.
    pub fn is_certain(&self) -> bool {
        self.is_certain
    }

    /// Adds its hint, its notes and its doubt to a finding that has its place and its problem.
    pub fn complete(&self, finding: Diagnostic) -> Diagnostic {
        let finding = self.notes.iter().fold(finding, |finding, (span, role)| finding.related(*span, role));
        let finding = finding.hint(&self.fix);
        if self.is_certain { finding } else { finding.into_warning() }
    }
}

impl<'a> Verdicts<'a> {
    /// For a step that has minded the values that git does not hold.
    pub fn add(&mut self, objection: Objection<'a>) {
        self.pending.push(objection);
    }

    pub fn add_if_known(&mut self, objection: Objection<'a>) {
        if !objection.resource.is_unknown_at(&objection.path) {
            self.add(objection);
        }
    }

    /// Ends the steps for `request`, and adds the doubts that hold for all that they found.
    pub fn settle(&mut self, request: &Request<'a>) {
        for mut objection in self.pending.drain(..) {
            let mutator = request.mutator.filter(|mutator| !(mutator.is_deployed && objection.is_of_own_policy));
            match mutator {
                _ if !objection.is_certain => {}
                Some(mutator) => objection = objection.doubt(mutator.span, "this may change it first"),
                None if request.copies == 0 => {
                    objection = objection.doubt(Span::NONE, "none is made while it has no replicas, or is suspended");
                }
                None => {}
            }
            self.objections.push(objection);
        }
    }
}
