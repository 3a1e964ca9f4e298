//! A page of limited size, and the forms in which users' text may stand on it.

use crate::base::finding::Finding;
use crate::report::wrap::{LONGEST_LINE, wrapped};
use crate::report::{count, printable};

/// GitHub takes 65,536 characters in a comment. The rest is for the closing lines, and for the user's own.
pub const MOST_BYTES: usize = 60_000;
const LONGEST_SPAN: usize = 1_200;
/// What is left of a line beside a list's mark, a label and the backticks.
const SPAN_WIDTH: usize = LONGEST_LINE - 60;

/// More backticks than `text` has in a row, and no fewer than `least`.
pub fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or_default().max(least))
}

/// A long text keeps both its ends.
fn shortened(text: &str, most: usize) -> String {
    let text = printable(text);
    if text.len() <= most {
        return text.into_owned();
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 4));
    format!("{} [{} bytes cut] {}", &text[..head], tail - head, &text[tail..])
}

/// Runs of backticks are broken up, since the fence around them would outgrow the line.
fn span(text: &str) -> String {
    let (text, padding) = (text.trim().replace("``", "` ` "), if text.contains('`') { " " } else { "" });
    if text.is_empty() { text } else { format!("{0}{padding}{text}{padding}{0}", fence(&text, 1)) }
}

/// Users' text in a paragraph or in the item of a list, on as many lines as it needs.
pub fn code(text: &str) -> String {
    let pieces = wrapped(&shortened(text, LONGEST_SPAN), SPAN_WIDTH);
    pieces.iter().map(|piece| span(piece)).filter(|span| !span.is_empty()).collect::<Vec<_>>().join("\n  ")
}

/// A heading has only one line, so a long text stands in full below it.
pub fn heading(text: &str) -> String {
    let short = shortened(text, SPAN_WIDTH);
    let rest = if short == printable(text) { String::new() } else { format!("{}\n\n", code(text)) };
    format!("#### {}\n\n{rest}", span(&short))
}

/// `title` is our own text.
pub fn folded(title: &str, contents: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{contents}\n</details>\n")
}

pub fn at_its_line(finding: &Finding) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = finding.file.as_ref().map(|file| format!("{file}{line}: "));
    code(&(place.unwrap_or_default() + &finding.message))
}

/// The text so far, and what did not fit in it.
#[derive(Default)]
pub struct Page {
    pub text: String,
    cut: Vec<String>,
}

impl Page {
    /// Adds the parts that fit in a page of `most_bytes`, and counts the others as `noun`.
    pub fn add(&mut self, parts: impl Iterator<Item = String>, most_bytes: usize, noun: &str) {
        let mut left_out = 0;
        for part in parts {
            if self.text.len() + part.len() <= most_bytes { self.text += &part } else { left_out += 1 }
        }
        self.cut.extend((left_out > 0).then(|| count(left_out, noun)));
    }

    pub fn finish(self) -> String {
        if self.cut.is_empty() {
            return self.text;
        }
        let cut = self.cut.join(", ");
        format!("{}\n**Cut to fit a comment:** {cut}.\n`--format text` and `--format json` show them.\n", self.text)
    }
}
