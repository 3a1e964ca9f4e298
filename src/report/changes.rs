//! A diff as text for a terminal. The ports come first.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::sections::{self, Section};
use super::wrap::{LONGEST_LINE, wrapped};
use crate::analysis::diff::Diff;
use crate::review::changes::ChangeReport;

const NO_CHANGES: &str = "No changes.\n";
const NONE_SHOWN: &str = "No changes in what could be compared. Some of the change could not be.\n";

/// The diff of one build.
pub fn diff(diff: &Diff, has_unshown_changes: bool) -> String {
    with_loosened(diff, has_unshown_changes, || text(diff, &sections::by_resource(diff)))
}

/// The changes of many builds, each edit once.
pub fn changes(report: &ChangeReport) -> String {
    let diff = &report.diff;
    with_loosened(diff, report.has_unshown_changes, || text(diff, &sections::by_edit(diff)))
}

/// What a diff says in the place of its changes, if it has none.
pub(super) fn when_empty(diff: &Diff, has_unshown_changes: bool) -> Option<&'static str> {
    let is_all = !has_unshown_changes && diff.loosened.is_empty();
    diff.changes.is_empty().then_some(if is_all { NO_CHANGES } else { NONE_SHOWN })
}

fn with_loosened(diff: &Diff, has_unshown_changes: bool, changes: impl FnOnce() -> String) -> String {
    let gap = if diff.loosened.is_empty() { "" } else { "\n" };
    let rest = when_empty(diff, has_unshown_changes).map_or_else(changes, str::to_owned);
    format!("{}{gap}{rest}", super::findings(&diff.loosened))
}

/// On as many lines as it needs, with those after the first indented further.
fn paragraph(indent: &str, text: &str) -> String {
    format!("{indent}{}", wrapped(text, LONGEST_LINE - 8).join(&format!("\n{indent}    ")))
}

fn text(diff: &Diff, sections: &[Section<'_>]) -> String {
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", sections::summary(diff));
    for (verb, what) in sections::headlines(diff).iter() {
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
