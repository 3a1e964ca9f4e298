//! Diagnostics with their files and lines worked out.

use super::diagnostic::{Diagnostic, Lack, ResourceName, Severity};
use super::secrets::{Conceal, conceal_fields};
use super::source::Sources;

/// A diagnostic as a report shows it: with files and lines in the place of spans, and with secrets hidden.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Finding {
    /// A stable name for this kind of problem.
    pub rule: &'static str,
    /// Error or warning.
    pub severity: Severity,
    /// The cause.
    pub message: String,
    /// `Kind/name`.
    pub resource: Option<String>,
    /// The field within the resource.
    pub field: Option<String>,
    /// The file to edit.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The column, from 1.
    pub column: Option<usize>,
    /// See `Location::end`.
    #[serde(skip)]
    pub end: Option<(usize, usize)>,
    /// The fix.
    pub hint: Option<String>,
    /// Other lines that take part.
    pub related: Vec<Note>,
    /// The site, kustomization or path in which `check` first met it.
    pub subject: Option<String>,
    /// The names of the builds in which it was found.
    pub builds: Vec<String>,
    /// `resource` in full. It is never shown, and so has no secret hidden.
    #[serde(skip)]
    pub about: Option<ResourceName>,
    /// `message` without the resource's name before it.
    #[serde(skip)]
    pub problem: String,
    #[serde(skip)]
    pub(crate) excerpt: Option<String>,
    /// The file and line that ask for the build in which it was met.
    #[serde(skip)]
    pub(crate) build_file: Option<(String, usize)>,
    /// Whether it is the same wherever it is met, as that helm is missing.
    #[serde(skip)]
    pub(crate) is_of_whole_run: bool,
}

/// A line that takes part in a finding.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Note {
    /// Its role.
    pub message: String,
    /// Its file.
    pub file: Option<String>,
    /// Its line, from 1.
    pub line: Option<usize>,
}

conceal_fields!(Finding {
    message, problem, resource, field, hint, related, subject, builds, excerpt;
    about, rule, severity, file, line, column, end, build_file, is_of_whole_run
});
conceal_fields!(Note { message; file, line });

impl Note {
    /// One with no line.
    pub(crate) fn plain(message: String) -> Self {
        Self { message, file: None, line: None }
    }
}

impl Finding {
    /// Adds the first few, and counts the rest.
    pub(crate) fn with_first_notes(mut self, mut notes: Vec<Note>) -> Self {
        const MOST: usize = 8;
        if notes.len() > MOST {
            let more = notes.drain(MOST..).count();
            notes.push(Note::plain(format!("and {more} more")));
        }
        self.related.extend(notes);
        self
    }

    pub(crate) fn locate(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let note = |(span, role): &(_, String)| {
            let (file, line) = sources.locate(*span).map(|location| (location.file, location.line)).unzip();
            Note { message: role.clone(), file, line }
        };
        let location = sources.locate(diagnostic.span);
        Finding {
            line: location.as_ref().map(|location| location.line),
            column: location.as_ref().map(|location| location.column),
            end: location.as_ref().and_then(|location| location.end),
            file: location.map(|location| location.file),
            related: diagnostic.related.iter().map(note).collect(),
            excerpt: diagnostic.is_quotable.then(|| sources.excerpt(diagnostic.span)).flatten(),
            ..Finding::from(diagnostic)
        }
        .concealed(&sources.secrets)
    }
}

/// For a diagnostic that has no place in any file.
impl From<&Diagnostic> for Finding {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self {
            rule: diagnostic.rule,
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
            problem: diagnostic.problem.clone().unwrap_or_else(|| diagnostic.message.clone()),
            resource: diagnostic.resource.as_ref().map(ResourceName::to_string),
            about: diagnostic.resource.clone(),
            field: diagnostic.field.clone(),
            file: None,
            line: None,
            column: None,
            end: None,
            hint: diagnostic.hint.clone(),
            related: vec![],
            subject: diagnostic.build.clone(),
            builds: diagnostic.build.iter().cloned().collect(),
            excerpt: None,
            build_file: None,
            is_of_whole_run: diagnostic.lack() == Some(Lack::Helm),
        }
    }
}

impl Finding {
    /// The same finding, met while the file or directory at `path` was built. One without a file is put down to it.
    pub fn met_at(self, path: &str) -> Self {
        Self { subject: Some(path.to_owned()), file: self.file.or_else(|| Some(path.to_owned())), ..self }
    }

    /// The same finding, met while this site was built.
    pub fn met_in_site(self, name: &str) -> Self {
        Self { subject: Some(format!("site {name}")), ..self }
    }

    /// Whether it stops the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
