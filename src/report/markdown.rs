//! A diff as Markdown that fits in a pull request's comment. Users' text stands only inside code spans and blocks.

use super::changes::when_empty;
use super::sections::{self, Section};
use super::{count, picture, printable, unseen};
use crate::analysis::diff::Diff;
use crate::base::finding::Finding;
use crate::review::changes::ChangeReport;

/// GitHub takes 65,536 characters in a comment. The rest is for the closing lines, and for the user's own.
const MOST_BYTES: usize = 60_000;
const MOST_BYTES_OF_LOOSENED: usize = 10_000;
const MOST_BYTES_OF_PORTS: usize = 35_000;
const MOST_BYTES_OF_FINDINGS: usize = 45_000;
const MOST_BYTES_OF_PICTURE: usize = 5_000;
const LONGEST_LINE: usize = 400;
const MOST_LINES_IN_A_SECTION: usize = 100;
const MOST_LINES_UNFOLDED: usize = 15;

/// More backticks than `text` has in a row, and no fewer than `least`.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).max().unwrap_or_default().max(least))
}

/// A long line keeps both its ends.
fn shortened(text: &str) -> String {
    let text = printable(text);
    if text.len() <= LONGEST_LINE {
        return text.into_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(LONGEST_LINE / 2), text.ceil_char_boundary(text.len() - LONGEST_LINE / 3));
    format!("{} [{} bytes cut] {}", &text[..head], tail - head, &text[tail..])
}

fn code(text: &str) -> String {
    let (text, padding) = (shortened(text), if text.contains('`') { " " } else { "" });
    format!("{0}{padding}{text}{padding}{0}", fence(&text, 1))
}

struct Page {
    text: String,
    cut: Vec<String>,
}

impl Page {
    /// Adds the parts that fit in a page of `most_bytes`, and counts the others as `noun`.
    fn add(&mut self, parts: impl Iterator<Item = String>, most_bytes: usize, noun: &str) {
        let mut left_out = 0;
        for part in parts {
            if self.text.len() + part.len() <= most_bytes { self.text += &part } else { left_out += 1 }
        }
        self.cut.extend((left_out > 0).then(|| count(left_out, noun)));
    }
}

fn section(section: &Section<'_>) -> String {
    let has_places = !section.builds.is_empty();
    let lines: Vec<_> = section.changes.iter().flat_map(|change| sections::lines(change, has_places)).collect();
    let line =
        |(sign, rest): &(char, String)| format!("{} {}\n", if *sign == '~' { '!' } else { *sign }, shortened(rest));
    let mut block: String = lines.iter().take(MOST_LINES_IN_A_SECTION).map(line).collect();
    if lines.len() > MOST_LINES_IN_A_SECTION {
        block += &format!("  [{} cut]\n", count(lines.len() - MOST_LINES_IN_A_SECTION, "more line"));
    }
    let mut block = format!("{0}diff\n{block}{0}\n", fence(&block, 3));
    if lines.len() > MOST_LINES_UNFOLDED {
        block = format!("<details><summary>{}</summary>\n\n{block}\n</details>\n", count(lines.len(), "line"));
    }
    let builds = if has_places { format!("In {}\n\n", code(&section.builds)) } else { String::new() };
    format!("\n#### {}\n\n{builds}{block}", code(&section.resources))
}

fn at_its_line(finding: &Finding) -> String {
    let place = finding.file.as_ref().zip(finding.line).map(|(file, line)| format!("{file}:{line}: "));
    code(&(place.unwrap_or_default() + &finding.message))
}

fn loosening(finding: &Finding) -> String {
    let hidden: String = finding.related.iter().map(|note| format!("  - {}\n", code(&note.message))).collect();
    format!("- {}\n{hidden}", at_its_line(finding))
}

/// `remarks` are lines of a list, which come after the ports.
fn page(diff: &Diff, sections: &[Section<'_>], remarks: Vec<String>, has_unshown_changes: bool) -> String {
    let mut page = Page { text: String::new(), cut: vec![] };
    if !diff.loosened.is_empty() {
        page.text += "### This change loosens its own review\n\n";
        page.add(diff.loosened.iter().map(loosening), MOST_BYTES_OF_LOOSENED, "such edit");
        page.text.push('\n');
    }
    match when_empty(diff, has_unshown_changes) {
        Some(line) => page.text += line,
        None => page.text += &format!("### {}\n", sections::summary(diff)),
    }
    if !(diff.changes.is_empty() && remarks.is_empty()) {
        page.text.push('\n');
    }
    let headlines = sections::headlines(diff).into_iter().map(|(verb, what)| format!("- **{verb}** {}\n", code(&what)));
    page.add(headlines, MOST_BYTES_OF_PORTS, "summary line");
    page.add(remarks.into_iter(), MOST_BYTES_OF_FINDINGS, "finding");
    if !(diff.opened.is_empty() && diff.widened.is_empty()) {
        let wider = diff.opened.iter().chain(diff.widened.iter().map(|shift| &shift.port));
        page.text += &format!("\n```mermaid\n{}```\n", picture::draw(wider, MOST_BYTES_OF_PICTURE));
    }
    page.add(sections.iter().map(section), MOST_BYTES, "section");
    if !page.cut.is_empty() {
        page.text += &format!(
            "\n**Cut to fit a comment:** {}. `--format text` and `--format json` show everything.\n",
            page.cut.join(", ")
        );
    }
    page.text
}

/// The diff of one build.
pub fn diff_markdown(diff: &Diff, has_unshown_changes: bool) -> String {
    let warnings = diff.warnings.iter().map(|warning| format!("- **warning** {}\n", code(&warning.message)));
    page(diff, &sections::by_resource(diff), warnings.collect(), has_unshown_changes)
}

/// The changes of many builds, each edit once, with what was not looked at.
pub fn changes_markdown(report: &ChangeReport) -> String {
    let unseen = unseen::rows(&report.unseen)
        .into_iter()
        .map(|(what, names)| format!("- **not looked at** {what}: {}\n", code(&names)));
    let findings =
        report.findings.iter().map(|finding| format!("- **{}** {}\n", finding.severity, at_its_line(finding)));
    let used =
        unseen::revisions(&report.unseen).into_iter().map(|line| format!("- **revision used** {}\n", code(&line)));
    page(
        &report.diff,
        &sections::by_edit(&report.diff),
        unseen.chain(findings).chain(used).collect(),
        report.has_unshown_changes,
    )
}
