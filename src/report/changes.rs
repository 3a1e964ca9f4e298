//! A diff as text, and as Markdown for a pull request. The ports come first in both.

use super::printable;
use crate::analysis::diff::{Change, ChangeKind, Diff};
use crate::analysis::exposure::ports::Port;
use anstyle::{AnsiColor, Style};
use std::fmt::Write;

const NO_CHANGES: &str = "No changes.\n";

fn in_namespace(name: &str, namespace: Option<&String>) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{name} in {namespace}"))
}

fn describe(port: &Port) -> String {
    let name = port.name.as_ref().map(|name| format!("{name} ")).unwrap_or_default();
    let pin = port.node_port.map(|pin| format!(", pinned at {pin}")).unwrap_or_default();
    format!(
        "{}: {name}{}/{} ({}{pin})",
        in_namespace(&port.owner(), port.namespace.as_ref()),
        port.port,
        port.protocol,
        port.reach
    )
}

fn summary(diff: &Diff) -> String {
    format!("Ports: {} opened, {} closed", diff.opened.len(), diff.closed.len())
}

fn port_lines(diff: &Diff) -> impl Iterator<Item = (&'static str, String)> {
    let opened = diff.opened.iter().map(|port| ("opened", describe(port)));
    opened.chain(diff.closed.iter().map(|port| ("closed", describe(port))))
}

fn by_resource(diff: &Diff) -> impl Iterator<Item = (String, &[Change])> {
    let groups = diff.changes.chunk_by(|a, b| (&a.resource, &a.namespace) == (&b.resource, &b.namespace));
    groups.map(|group| (in_namespace(&group[0].resource, group[0].namespace.as_ref()), group))
}

/// A sign as in a unified diff, and the rest of the line.
fn line(change: &Change) -> (char, String) {
    let Change { old, new, .. } = change;
    match (change.change, &change.field) {
        (ChangeKind::Added, None) => ('+', "the whole resource is added".to_owned()),
        (_, None) => ('-', "the whole resource is removed".to_owned()),
        (ChangeKind::Added, Some(field)) => ('+', format!("{field}: {new}")),
        (ChangeKind::Removed, Some(field)) => ('-', format!("{field}: {old}")),
        (ChangeKind::Changed, Some(field)) => ('~', format!("{field}: {old} -> {new}")),
        (ChangeKind::Moved, Some(field)) => ('~', format!("{field}: moved from position {old} to {new}")),
    }
}

/// The diff for a terminal.
pub fn diff(diff: &Diff) -> String {
    if diff.changes.is_empty() {
        return NO_CHANGES.to_owned();
    }
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", summary(diff));
    port_lines(diff).for_each(|(verb, port)| _ = writeln!(text, "  {verb} {}", printable(&port)));
    for (resource, changes) in by_resource(diff) {
        _ = writeln!(text, "\n{bold}{}{bold:#}", printable(&resource));
        for (sign, rest) in changes.iter().map(line) {
            let colour = match sign {
                '+' => AnsiColor::Green,
                '-' => AnsiColor::Red,
                _ => AnsiColor::Yellow,
            };
            _ = writeln!(text, "  {0}{sign} {1}{0:#}", colour.on_default(), printable(&rest));
        }
    }
    text
}

/// More backticks than `text` has in a row, and no fewer than `least`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or_default().max(least))
}

fn code(text: &str) -> String {
    let padding = if text.contains('`') { " " } else { "" };
    format!("{0}{padding}{1}{padding}{0}", fence(text, 1), printable(text))
}

/// The diff for a pull request. Users' text stands only inside code spans and blocks.
pub fn diff_markdown(diff: &Diff) -> String {
    if diff.changes.is_empty() {
        return NO_CHANGES.to_owned();
    }
    let mut text = format!("### {}\n\n", summary(diff));
    port_lines(diff).for_each(|(verb, port)| _ = writeln!(text, "- **{verb}** {}", code(&port)));
    diff.warnings.iter().for_each(|warning| _ = writeln!(text, "- **warning** {}", code(&warning.message)));
    for (resource, changes) in by_resource(diff) {
        let lines = changes
            .iter()
            .map(line)
            .map(|(sign, rest)| format!("{} {}\n", if sign == '~' { '!' } else { sign }, printable(&rest)));
        let block: String = lines.collect();
        _ = write!(text, "\n#### {}\n\n{1}diff\n{block}{1}\n", code(&resource), fence(&block, 3));
    }
    text
}
