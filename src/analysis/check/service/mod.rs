//! What the API server refuses in a Service. The live tests compare this with the server itself.

mod addresses;
mod metadata;
mod ports;
mod spec;
mod syntax;
mod types;

use super::{Context, Findings, Rule};
use crate::analysis::exposure::Service;
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::resource::labelled;
use crate::yaml::{FieldPath, Node, Step};
use rustc_hash::FxHashSet;
use syntax::Syntax;

pub const RULE: Rule = Rule::new(
    RuleName::InvalidService,
    Severity::Error,
    "Anything that the API server (1.34) refuses in a new Service, unknown fields and wrong types included. What depends on the cluster's networks, such as a free cluster IP or IPv6, is not judged.",
    run,
)
.conclusive();

fn run(context: &Context<'_>, findings: &mut Findings) {
    for &service in &context.topology.services {
        let mut judge = Judge { service, findings, refused: FxHashSet::default() };
        judge.field_types();
        judge.metadata();
        judge.spec();
        judge.ports();
        judge.addresses();
    }
}

struct Judge<'a, 'f> {
    service: Service<'a>,
    findings: &'f mut Findings,
    /// A field is refused once, and nothing more is said of what is in it.
    refused: FxHashSet<FieldPath>,
}

fn in_spec(key: &str) -> FieldPath {
    FieldPath::of(&["spec", key])
}

impl<'a> Judge<'a, '_> {
    /// A null field is absent, and a null list item is an empty one.
    fn value(&self, path: &[Step]) -> Option<&'a Node> {
        self.service
            .resource
            .body()
            .at(path)
            .filter(|value| !value.is_null() || matches!(path.last(), Some(Step::Index(_))))
    }

    /// The paths and items of the list at `path`.
    fn items(&self, path: &FieldPath) -> Vec<(FieldPath, &'a Node)> {
        let items = self.value(path).map_or(&[][..], Node::items).iter().enumerate();
        items.map(|(index, item)| (path.join(Step::Index(index)), item)).collect()
    }

    fn is_refused(&self, path: &[Step]) -> bool {
        !self.refused.is_empty()
            && (0..=path.len()).any(|length| self.refused.contains(&FieldPath::from(&path[..length])))
    }

    /// `problem` goes on from the field's name. `because` is a field that takes part.
    fn refuse_for(&mut self, path: &[Step], problem: &str, fix: impl Into<String>, because: Option<&str>) {
        let because = because.map(|key| (key, in_spec(key)));
        if self.is_refused(path) || because.as_ref().is_some_and(|(_, other)| self.is_refused(other)) {
            return;
        }
        self.refused.insert(path.into());
        let resource = self.service.resource;
        let other = because.and_then(|(key, other)| Some((key, self.value(&other)?.span)));
        self.findings.add_with(resource, path, format!("{} {problem}", labelled(resource.body(), path)), |finding| {
            other
                .into_iter()
                .fold(finding.hint(fix), |finding, (key, span)| finding.related(span, format!("`{key}` is set here")))
        });
    }

    fn refuse(&mut self, path: &[Step], problem: &str, fix: impl Into<String>) {
        self.refuse_for(path, problem, fix, None);
    }

    /// Refuses a field that this type of Service may not have.
    fn forbid(&mut self, path: &[Step], fix: &str) {
        let problem = format!("is not allowed when the type is {}", self.service.type_name());
        self.refuse_for(path, &problem, fix, Some("type"));
    }

    fn refuse_value(&mut self, path: &[Step], fix: impl Into<String>) {
        let resource = self.service.resource;
        let shown = self.value(path).map_or("empty".to_owned(), |value| resource.show(path, value));
        self.refuse(path, &format!("cannot be {shown}"), fix);
    }

    /// Judges a field's text, if the field is there.
    fn expect(&mut self, path: &[Step], syntax: &Syntax) {
        if self.value(path).is_some_and(|value| !(syntax.accepts)(value.text())) {
            self.refuse_value(path, format!("use {}", syntax.description));
        }
    }

    /// Judges a field that has a few possible values. An empty string among them stands for the default.
    fn expect_choice(&mut self, path: &[Step], choices: &[&str]) {
        if let Some(value) = self.value(path).filter(|value| !choices.contains(&value.text())) {
            let named: Vec<_> = choices.iter().copied().filter(|choice| !choice.is_empty()).collect();
            self.refuse_value(path, suggest::one_of(value.text(), &named));
        }
    }
}
