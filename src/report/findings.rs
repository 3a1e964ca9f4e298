//! Findings as text for people.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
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

/// Its message, and then its notes and hint on lines of their own.
pub(super) fn in_full(finding: &Finding) -> String {
    [vec![finding.message.clone()], details(finding)].concat().join("\n")
}

/// Findings for people: `file:line:column: severity[rule]: message`, then the line and the fix.
pub fn findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings {
        let colour = if finding.is_error() { AnsiColor::Red } else { AnsiColor::Yellow };
        let loud = colour.on_default().bold();
        match (&finding.file, finding.line.zip(finding.column)) {
            (Some(file), Some((line, column))) => _ = write!(text, "{}:{line}:{column}: ", printable(file)),
            (Some(file), None) => _ = write!(text, "{}: ", printable(file)),
            (None, _) => {}
        }
        _ = writeln!(text, "{loud}{}[{}]{loud:#}: {}", finding.severity, finding.rule, printable(&finding.message));
        if let (Some(line), Some(column), Some(source)) = (finding.line, finding.column, &finding.excerpt) {
            // Its first row is an empty margin.
            for row in excerpt(source, line, column, colour).lines().skip(1) {
                _ = writeln!(text, "  {row}");
            }
        }
        for line in details(finding).iter() {
            _ = writeln!(text, "  {}", printable(line));
        }
    }
    text
}

/// The source line, marked from `column` to its end.
fn excerpt(source: &str, line: usize, column: usize, colour: AnsiColor) -> String {
    let (before, marked) = source.split_at(source.floor_char_boundary(column - 1));
    let (before, marked) = (printable(before), printable(marked));
    let shown = format!("{before}{marked}");
    let mark = AnnotationKind::Primary.span(before.len()..shown.len());
    let group = Group::with_level(Level::ERROR).element(Snippet::source(&shown).line_start(line).annotation(mark));
    Renderer::styled().error(colour.on_default()).line_num(Style::new().dimmed()).render(&[group])
}
