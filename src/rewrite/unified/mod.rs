//! A change to one file as a diff that `git apply` takes. No line of it shows a secret or steers a CI job.
//!
//! `private_lines` says which lines may hold a secret. A change that touches one is given as a binary patch, from
//! `binary`. It compares two texts, and does not know why they differ.

mod binary;
mod private_lines;

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use crate::base::sequence_diff::{self, Effort};

use crate::base::paths;
use crate::base::secrets::MASK;
use crate::vfs::origin;

const CONTEXT: usize = 3;

/// The old contents and the new. `None` stands for no file.
type Sides<'a> = [Option<&'a [u8]>; 2];

pub fn of_file(path: &Path, working_directory: &Path, sides: Sides<'_>) -> String {
    let name = paths::display(path, working_directory);
    let texts = Side::of(sides[0]).zip(Side::of(sides[1]));
    if let Some(hunks) = texts.as_ref().and_then(|(old, new)| hunks(old, new)) {
        let header = |side, contents: Option<_>| contents.map_or("/dev/null".to_owned(), |_| quoted(side, &name));
        // After a space, a tab tells where the name ends.
        let end = if name.contains(' ') { "\t" } else { "" };
        return format!("--- {}{end}\n+++ {}{end}\n{hunks}", header("a", sides[0]), header("b", sides[1]));
    }
    // Under its own kind of header, git starts a path at the top of the repository.
    let name = paths::display(path, origin::top_above(working_directory).unwrap_or(working_directory));
    let (old_name, new_name) = (quoted("a", &name), quoted("b", &name));
    let comment = texts.map(|(old, new)| as_comment(&old, &new)).unwrap_or_default();
    let why = "follows as a binary delta, since lines at its changes may hold a secret or cannot be printed.";
    format!("# {new_name} {why}\n{comment}diff --git {old_name} {new_name}\n{}", binary::patch(sides))
}

/// In git's way, for a name that is not plain text.
fn quoted(side: &str, name: &str) -> String {
    let needs_escape = |c: char| c.is_control() || "\"\\#".contains(c);
    if !name.contains(needs_escape) {
        return format!("{side}/{name}");
    }
    let escaped = |c: char| match needs_escape(c) {
        true => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        false => c.to_string(),
    };
    format!("\"{side}/{}\"", name.chars().map(escaped).collect::<String>())
}

struct Side<'a> {
    lines: Vec<&'a str>,
    is_private: Vec<bool>,
}

impl<'a> Side<'a> {
    fn of(contents: Option<&'a [u8]>) -> Option<Self> {
        let text = str::from_utf8(contents.unwrap_or_default()).ok()?;
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        Some(Self { is_private: private_lines::of(text, &lines), lines })
    }

    /// The space before a line of context does not keep a runner from reading `::` as a command.
    fn may_be_context(&self, at: usize) -> bool {
        !self.is_private[at] && !self.lines[at].trim_start().starts_with("::")
    }

    fn print(&self, sign: char, range: Range<usize>, text: &mut String) -> Option<()> {
        for at in range {
            if self.is_private[at] {
                return None;
            }
            let line = self.lines[at];
            _ = write!(
                text,
                "{sign}{line}{}",
                if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
            );
        }
        Some(())
    }
}

/// The old lines and the new of one edit.
type Edit = (Range<usize>, Range<usize>);

fn edits(old: &Side<'_>, new: &Side<'_>) -> Vec<Edit> {
    let runs = sequence_diff::runs(&old.lines, &new.lines, Effort::Exact);
    runs.into_iter().filter(|run| !run.is_equal).map(|run| (run.old, run.new)).collect()
}

/// The lines that change, for whoever reviews a change that has no hunks.
fn as_comment(old: &Side<'_>, new: &Side<'_>) -> String {
    let mut text = String::new();
    for (removed, added) in edits(old, new) {
        for (sign, side, range) in [('-', old, removed), ('+', new, added)] {
            let shown = |at: usize| if side.is_private[at] { MASK } else { side.lines[at].trim_end() };
            for at in range {
                _ = writeln!(text, "# {:>4} {sign}{}", at + 1, shown(at));
            }
        }
    }
    text
}

/// `None` if a line that may not be shown is needed.
fn hunks(old: &Side<'_>, new: &Side<'_>) -> Option<String> {
    let edits = edits(old, new);
    let are_close = |(first, _): &Edit, (second, _): &Edit| {
        second.start - first.end <= 2 * CONTEXT && (first.end..second.start).all(|at| old.may_be_context(at))
    };
    let (mut text, mut printed) = (String::new(), 0);
    for group in edits.chunk_by(are_close) {
        let (first, last) = (group.first()?, group.last()?);
        let before = (printed..first.0.start).rev().take(CONTEXT).take_while(|&at| old.may_be_context(at)).count();
        let after = (last.0.end..old.lines.len()).take(CONTEXT).take_while(|&at| old.may_be_context(at)).count();
        let old_lines = first.0.start - before..last.0.end + after;
        // Git takes a hunk with no context after it for the end of the file.
        if (after == 0 && old_lines.end < old.lines.len()) || (old_lines.is_empty() && !old.lines.is_empty()) {
            return None;
        }
        _ = writeln!(
            text,
            "@@ -{} +{} @@",
            position(&old_lines),
            position(&(first.1.start - before..last.1.end + after))
        );
        printed = old_lines.start;
        for (removed, added) in group {
            old.print(' ', printed..removed.start, &mut text)?;
            old.print('-', removed.clone(), &mut text)?;
            new.print('+', added.clone(), &mut text)?;
            printed = removed.end;
        }
        old.print(' ', printed..old_lines.end, &mut text)?;
        printed = old_lines.end;
    }
    Some(text)
}

fn position(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
