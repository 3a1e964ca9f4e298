//! Diagnostics with their files and lines worked out, and the text for them.

use super::printable;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::engine::Engine;
use anstyle::{AnsiColor, Style};
use std::fmt::Write;

/// A diagnostic that no longer needs its engine.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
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
    /// The fix.
    pub hint: Option<String>,
    /// Other lines that take part.
    pub related: Vec<Note>,
    /// The site, kustomization or path in which `check` first met it.
    pub subject: Option<String>,
    #[serde(skip)]
    excerpt: Option<String>,
}

/// A line that takes part in a finding.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Note {
    /// Its role.
    pub message: String,
    /// Its file.
    pub file: Option<String>,
    /// Its line, from 1.
    pub line: Option<usize>,
}

impl Engine {
    /// Locates a diagnostic that this engine gave.
    pub fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        let note = |(span, role): &(_, String)| {
            let (file, line) = self.locate(*span).map(|location| (location.file, location.line)).unzip();
            Note { message: role.clone(), file, line }
        };
        let location = self.locate(diagnostic.span);
        Finding {
            line: location.as_ref().map(|location| location.line),
            column: location.as_ref().map(|location| location.column),
            file: location.map(|location| location.file),
            related: diagnostic.related.iter().map(note).collect(),
            excerpt: diagnostic.is_quotable.then(|| self.composer.loader.sources.excerpt(diagnostic.span)).flatten(),
            ..Finding::from(diagnostic)
        }
    }
}

/// For a diagnostic that has no place in any file.
impl From<&Diagnostic> for Finding {
    fn from(diagnostic: &Diagnostic) -> Self {
        Self {
            rule: diagnostic.rule,
            severity: diagnostic.severity,
            message: diagnostic.message.clone(),
            resource: diagnostic.resource.clone(),
            field: diagnostic.field.clone(),
            file: None,
            line: None,
            column: None,
            hint: diagnostic.hint.clone(),
            related: vec![],
            subject: None,
            excerpt: None,
        }
    }
}

impl Finding {
    /// The same finding, met while `subject` was built. One without a file is put down to the subject.
    pub fn met_in(mut self, subject: &str) -> Self {
        self.subject = (!subject.is_empty()).then(|| subject.to_owned());
        self.file = self.file.or_else(|| self.subject.clone().filter(|subject| !subject.starts_with("site ")));
        self
    }

    /// Whether it stops the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Its notes and hint, a line each.
    pub(super) fn details(&self) -> Vec<String> {
        let mut lines = vec![];
        for note in &self.related {
            let place = note.file.as_ref().zip(note.line).map(|(file, line)| format!("{file}:{line}: "));
            lines.push(format!("note: {}{}", place.unwrap_or_default(), note.message));
        }
        let is_evident =
            |subject: &&String| self.file.as_ref().is_some_and(|file| file.starts_with(*subject) || *subject == ".");
        lines.extend(
            self.subject
                .as_ref()
                .filter(|subject| !is_evident(subject))
                .map(|subject| format!("note: met in {subject}")),
        );
        for (index, line) in self.hint.iter().flat_map(|hint| hint.lines()).enumerate() {
            lines.push(format!("{} {line}", if index == 0 { "hint:" } else { "    |" }));
        }
        lines
    }
}

/// Findings for people: `file:line:column: severity[rule]: message`, then the line and the fix.
pub fn findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings {
        let colour = if finding.is_error() { AnsiColor::Red } else { AnsiColor::Yellow };
        let (loud, faint) = (colour.on_default().bold(), Style::new().dimmed());
        match (&finding.file, finding.line.zip(finding.column)) {
            (Some(file), Some((line, column))) => _ = write!(text, "{}:{line}:{column}: ", printable(file)),
            (Some(file), None) => _ = write!(text, "{}: ", printable(file)),
            (None, _) => {}
        }
        _ = writeln!(text, "{loud}{}[{}]{loud:#}: {}", finding.severity, finding.rule, printable(&finding.message));
        if let Some((line, excerpt)) = finding.line.zip(finding.excerpt.as_ref()) {
            _ = writeln!(text, "  {faint}{line:>4} |{faint:#} {}", printable(excerpt));
        }
        finding.details().iter().for_each(|line| _ = writeln!(text, "  {}", printable(line)));
    }
    text
}
