//! A diff as text for a terminal. The summary comes first.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::sections::{self, Section};
use super::summary;
use super::wrap::{LONGEST_LINE, wrapped};
use crate::analysis::diff::Diff;
use crate::review::changes::ChangeReport;

const NO_CHANGES: &str = "No changes.\n";
const NONE_SHOWN: &str = "No changes in what could be compared. Some of the change could not be.\n";

/// The diff of one build.
pub fn diff(diff: &Diff, has_unshown_changes: bool) -> String {
    text(diff, &sections::by_resource(diff), has_unshown_changes)
}

/// The changes of many builds, each edit once.
pub fn changes(report: &ChangeReport) -> String {
    text(&report.diff, &sections::by_edit(&report.diff), report.has_unshown_changes)
}

/// What a diff says in the place of its headline, if it has no changes.
pub(super) fn when_empty(diff: &Diff, has_unshown_changes: bool) -> Option<&'static str> {
    let is_all = !has_unshown_changes && diff.loosened.is_empty();
    diff.changes.is_empty().then_some(if is_all { NO_CHANGES } else { NONE_SHOWN })
}

/// On as many lines as it needs, with those after the first indented further.
fn paragraph(indent: &str, text: &str) -> String {
    let pieces = wrapped(text, LONGEST_LINE - 8);
    let pieces: Vec<_> = pieces.iter().map(|piece| piece.trim_end()).collect();
    format!("{indent}{}", pieces.join(&format!("\n{indent}    ")))
}

fn text(diff: &Diff, sections: &[Section<'_>], has_unshown_changes: bool) -> String {
    let (bold, mut text) = (Style::new().bold(), super::findings(&diff.loosened));
    if !text.is_empty() {
        text.push('\n');
    }
    match when_empty(diff, has_unshown_changes) {
        Some(line) => text += line,
        None => _ = writeln!(text, "{bold}{}{bold:#}", summary::headline(diff)),
    }
    for (verb, what) in summary::entries(diff) {
        _ = writeln!(text, "{}", paragraph("  ", &format!("{verb} {what}")));
    }
    for section in sections {
        _ = writeln!(text, "\n{bold}{}{bold:#}", paragraph("", &section.resources));
        if !section.builds.is_empty() {
            _ = writeln!(text, "{}", paragraph("  ", &format!("in {}", section.builds)));
        }
        for (sign, rest) in section.lines() {
            let colour = match sign {
                '+' => AnsiColor::Green,
                '-' => AnsiColor::Red,
                _ => AnsiColor::Yellow,
            };
            _ = writeln!(text, "  {0}{sign} {rest}{0:#}", colour.on_default());
        }
    }
    text
}
