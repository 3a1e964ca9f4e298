//! A diff as text for a terminal. The ports come first.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::printable;
use super::sections::{self, Section};
use crate::analysis::diff::{Change, Diff};
use crate::review::changes::ChangeReport;

pub(super) const NO_CHANGES: &str = "No changes.\n";
pub(super) const NONE_SHOWN: &str = "No changes in what could be compared. Some builds could not be.\n";

/// The diff of one build.
pub fn diff(diff: &Diff) -> String {
    text(diff, &sections::by_resource(diff), |change| vec![sections::line(change)])
}

/// The changes of many builds, each edit once.
pub fn changes(report: &ChangeReport) -> String {
    if report.diff.changes.is_empty() && report.has_unshown_changes {
        return NONE_SHOWN.to_owned();
    }
    text(&report.diff, &sections::by_edit(&report.diff), |change| sections::lines(change, true))
}

fn text(diff: &Diff, sections: &[Section<'_>], lines: impl Fn(&Change) -> Vec<(char, String)>) -> String {
    if diff.changes.is_empty() {
        return NO_CHANGES.to_owned();
    }
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", sections::summary(diff));
    sections::headlines(diff).iter().for_each(|(verb, what)| _ = writeln!(text, "  {verb} {}", printable(what)));
    for section in sections {
        _ = writeln!(text, "\n{bold}{}{bold:#}", printable(&section.resources));
        if !section.builds.is_empty() {
            _ = writeln!(text, "  in {}", printable(&section.builds));
        }
        for (sign, rest) in section.changes.iter().flat_map(|change| lines(change)) {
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
