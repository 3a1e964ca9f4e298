//! The one type for errors, warnings and findings. `report` turns it into text.

use std::fmt;
use std::ops::Deref;

use crate::base::credentials;
use crate::base::rule_name::RuleName;
use crate::base::secrets::{Conceal, Secrets};
use crate::base::source::{Sources, Span};

/// The result of anything that can be refused.
pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing is printed or written.
    Error,
    /// The run goes on.
    Warning,
}

/// What a caller may have to tell apart within one rule. A message is for people alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    /// The file is there, and this run could not read it. Another run might.
    Unreadable,
    /// A server could not be reached, or would not give it.
    FailedDownload,
    /// The file is a template, or has a merge conflict, so none of its documents is what it seems.
    NotYamlYet,
    /// A strategic patch has a field that cannot be merged. kustomize ignores some of these.
    UnmergeableField,
    /// A kustomization has nothing in it. Flux builds one all the same.
    EmptyKustomization,
    /// Nothing need be wrong with the files.
    Lacks(Lack),
}

/// What a run has not got, and needs for a build or a chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lack {
    Download,
    /// The program.
    Helm,
    /// The flag or setting that lets it render charts.
    Permission,
    /// The answers of a live cluster.
    Cluster,
}

impl Lack {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Download => "run `render fetch`",
            Self::Helm => "install helm, or name it with --helm-command",
            Self::Permission => "pass --enable-helm to allow it",
            Self::Cluster => "tell it of the cluster with --helm-kube-version and --helm-api-versions",
        }
    }
}

/// The resource that a diagnostic is about. It is printed as `Kind/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourceName {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

/// An error or warning. Its contents are [`Details`], boxed to keep results small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<Details>);

/// What a [`Diagnostic`] says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Details {
    /// Error or warning.
    pub severity: Severity,
    /// A stable name for this kind of problem.
    pub rule: &'static str,
    /// The cause. It never holds a Secret's value.
    pub message: String,
    /// The line to edit.
    pub span: Span,
    /// Other lines that take part, each with its role.
    pub related: Vec<(Span, String)>,
    /// The next step.
    pub hint: Option<String>,
    /// For a message that only puts the resource's name before the problem: that problem.
    pub problem: Option<String>,
    /// The resource, when the problem is in one.
    pub resource: Option<ResourceName>,
    /// The field within that resource.
    pub field: Option<String>,
    /// More about the cause, for the few callers that need it.
    pub symptom: Option<Symptom>,
    /// Whether its source line is known to hold nothing secret.
    pub(crate) is_quotable: bool,
    /// Which of a cluster's builds it is about.
    pub(crate) build: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, rule: &'static str, span: Span, message: impl Into<String>) -> Self {
        let message = redacted(message.into());
        Self(Box::new(Details {
            severity,
            rule,
            message,
            span,
            related: vec![],
            hint: None,
            problem: None,
            resource: None,
            field: None,
            symptom: None,
            is_quotable: false,
            build: None,
        }))
    }

    pub(crate) fn error(rule: RuleName, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule.as_str(), span, message)
    }

    pub(crate) fn warning(rule: RuleName, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule.as_str(), span, message)
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        self.maybe_hint(Some(hint.into()))
    }

    pub(crate) fn maybe_hint(mut self, hint: Option<String>) -> Self {
        self.0.hint = hint.map(redacted).or(self.0.hint.take());
        self
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span = span;
        self
    }

    /// Gives it a line, if it has none.
    pub(crate) fn or_at(self, span: Span) -> Self {
        if self.span == Span::NONE { self.at(span) } else { self }
    }

    /// Names the template that has made the text at `span`, unless it points into that itself.
    pub(crate) fn made_at(self, span: Span, sources: &Sources) -> Self {
        let is_evident = |_: &String| sources.section_of(self.span).is_some_and(|section| section.file.is_some());
        match sources.template_of(span).filter(|template| !is_evident(template)) {
            Some(template) => self.related(span, format!("made by the template {template}")),
            None => self,
        }
    }

    pub(crate) fn related(mut self, span: Span, role: impl Into<String>) -> Self {
        self.0.related.push((span, redacted(role.into())));
        self
    }

    pub(crate) fn about(mut self, resource: impl Into<ResourceName>, field: impl fmt::Display) -> Self {
        self.0.resource = Some(resource.into());
        self.0.field = Some(field.to_string()).filter(|field| !field.is_empty());
        self
    }

    /// Like [`Self::about`], and puts the resource's name before the message.
    pub(crate) fn in_resource(mut self, resource: impl Into<ResourceName>, field: impl fmt::Display) -> Self {
        let resource = resource.into();
        let message = redacted(format!("{resource}: {}", self.message));
        self.0.problem = Some(std::mem::replace(&mut self.0.message, message));
        self.about(resource, field)
    }

    pub(crate) fn with_symptom(mut self, symptom: Symptom) -> Self {
        self.0.symptom = Some(symptom);
        self
    }

    pub(crate) fn lacking(self, lack: Lack) -> Self {
        self.with_symptom(Symptom::Lacks(lack)).hint(lack.remedy())
    }

    pub(crate) fn lack(&self) -> Option<Lack> {
        if let Some(Symptom::Lacks(lack)) = self.symptom { Some(lack) } else { None }
    }

    pub(crate) fn is_failed_download(&self) -> bool {
        self.symptom == Some(Symptom::FailedDownload)
    }

    /// A report makes a warning of what only this run lacks, and has no rendering all the same.
    pub(crate) fn stops_build(&self) -> bool {
        self.is_error() || self.lack().is_some() || self.is_failed_download()
    }

    /// Whether it is such a warning.
    pub(crate) fn is_excused(&self) -> bool {
        self.stops_build() && !self.is_error()
    }

    /// The message and the hint on one line, as the reason why a build was not made.
    pub(crate) fn as_reason(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{}: {hint}", self.message))
    }

    pub(crate) fn quotable(mut self, is_quotable: bool) -> Self {
        self.0.is_quotable = is_quotable;
        self
    }

    pub(crate) fn in_build(mut self, name: &str) -> Self {
        self.0.build = Some(name.to_owned());
        self
    }

    pub(crate) fn into_warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    /// The same diagnostic as an error, for `--strict`.
    pub fn into_error(mut self) -> Self {
        self.0.severity = Severity::Error;
        self
    }

    pub(crate) fn is(&self, rule: RuleName) -> bool {
        self.rule == rule.as_str()
    }

    /// Whether this stops the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Any message may quote a URL, so this is done once for them all.
fn redacted(text: String) -> String {
    if text.contains("://") { credentials::redact(&text).into_owned() } else { text }
}

/// Drops repeats, such as the warnings of a base that was included twice.
pub(crate) fn distinct(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = rustc_hash::FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
    diagnostics
}

impl Conceal for Diagnostic {
    /// The rest is shown only as a [`super::finding::Finding`].
    fn conceal(&mut self, secrets: &Secrets) {
        self.0.message.conceal(secrets);
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.rule, self.message)
    }
}

impl std::error::Error for Diagnostic {}
