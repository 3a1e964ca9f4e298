//! Collects what one rule finds, each finding at the line that wrote the value.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{CheckOptions, IfRemoved, Rule, Trait};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::source::Sources;
use crate::build::declared::Builds;
use crate::k8s::ObjectKey;
use crate::resource::{Resource, labelled};
use crate::yaml::Step;

/// The findings of one rule in one cluster.
pub struct Findings {
    sources: Arc<Sources>,
    rule: &'static Rule,
    severity: Severity,
    found: Vec<Diagnostic>,
    if_removed: Vec<IfRemoved>,
    faults_outside: FxHashSet<String>,
}

impl Findings {
    pub fn new(rule: &'static Rule, options: &CheckOptions, sources: Arc<Sources>) -> Self {
        let only_warns = options.is_advisory && !rule.has(Trait::StopsMainCommand);
        let severity = if only_warns { Severity::Warning } else { rule.severity };
        Self { sources, rule, severity, found: vec![], if_removed: vec![], faults_outside: FxHashSet::default() }
    }

    /// Reports the field at `path`, unless the resource waives the rule.
    pub fn add(&mut self, resource: &Resource, path: &[Step], problem: impl AsRef<str>, fix: impl Into<String>) {
        self.add_with(resource, path, problem, |finding| finding.hint(fix));
    }

    /// Like [`Self::add`], for a finding that `complete` gives its hint and more.
    pub fn add_with(
        &mut self,
        resource: &Resource,
        path: &[Step],
        problem: impl AsRef<str>,
        complete: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        self.found.extend(self.finding(resource, path, problem.as_ref(), complete));
    }

    /// For a reference to a `target` that the files lack: it is an error if a change has taken that out of them.
    pub fn add_if_removed(
        &mut self,
        (resource, path): (&Resource, &[Step]),
        problem: &str,
        target: &ObjectKey,
        unmade_holders: Builds,
    ) {
        let fix = "this change removes it; keep it, or change what names it";
        if let Some(error) = self.finding(resource, path, problem, |finding| finding.hint(fix)) {
            let (destination, target) = (resource.destination().to_owned(), target.clone());
            self.if_removed.push(IfRemoved { destination, target, unmade_holders, error });
        }
    }

    fn finding(
        &self,
        resource: &Resource,
        path: &[Step],
        problem: &str,
        complete: impl FnOnce(Diagnostic) -> Diagnostic,
    ) -> Option<Diagnostic> {
        if resource.waives(self.rule.name) || (!self.rule.has(Trait::DespiteUnknowns) && resource.is_unknown_at(path)) {
            return None;
        }
        let (id, value) = (resource.id(), resource.body().closest(path));
        let span = resource.exact_span_of(path, &self.sources);
        let finding = Diagnostic::new(self.severity, self.rule.name, span, problem)
            .in_resource(id, labelled(resource.body(), path))
            .quotable(id.kind != "Secret" && !resource.conceals(path, value));
        let mut finding = complete(finding).made_at(resource.span(), &self.sources);
        if value.as_scalar().is_some() {
            for (name, definition) in resource.variables_at(path) {
                finding = finding.related(definition, format!("${{{name}}} is set here"));
            }
        }
        if let Some(owner) = resource.deployed.owner.as_ref().filter(|_| finding.build.is_none()) {
            finding = finding.in_build(&owner.build);
        }
        Some(finding)
    }

    /// False for what was piped in, or what a program printed.
    pub fn is_in_a_file(&self, resource: &Resource) -> bool {
        self.sources.file_offset(resource.span()).is_some()
    }

    /// For a fault outside the resources, which many of them may meet.
    pub fn add_once(&mut self, fault: Diagnostic) {
        if self.faults_outside.insert(fault.message.clone()) {
            self.found.push(fault);
        }
    }

    pub fn into_parts(self) -> (Vec<Diagnostic>, Vec<IfRemoved>) {
        (self.found, self.if_removed)
    }
}
