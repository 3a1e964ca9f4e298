//! Findings as text for people.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::printable;
use crate::base::finding::Finding;

/// Its notes and hint, a line each.
pub(super) fn details(finding: &Finding) -> Vec<String> {
    let mut lines = vec![];
    for note in &finding.related {
        let place = note.file.as_ref().zip(note.line).map(|(file, line)| format!("{file}:{line}: "));
        lines.push(format!("note: {}{}", place.unwrap_or_default(), note.message));
    }
    let is_evident =
        |subject: &&String| finding.file.as_ref().is_some_and(|file| file.starts_with(*subject) || *subject == ".");
    lines.extend(
        finding
            .subject
            .as_ref()
            .filter(|subject| !is_evident(subject))
            .map(|subject| format!("note: met in {subject}")),
    );
    for (index, line) in finding.hint.iter().flat_map(|hint| hint.lines()).enumerate() {
        lines.push(format!("{} {line}", if index == 0 { "hint:" } else { "    |" }));
    }
    lines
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
        details(finding).iter().for_each(|line| _ = writeln!(text, "  {}", printable(line)));
    }
    text
}
