//! A diff as Markdown.

use super::footer::footer;
use super::page::{MOST_BYTES, Page, at_its_line, code, fence, folded, heading};
use crate::analysis::diff::Diff;
use crate::base::finding::Finding;
use crate::base::groups::grouped;
use crate::base::rule_name::RuleName;
use crate::report::changes::when_empty;
use crate::report::lines::{Line, fitted};
use crate::report::sections::{self, Section};
use crate::report::{count, picture, summary};
use crate::review::changes::ChangeReport;

const MOST_BYTES_OF_LOOSENED: usize = 10_000;
const MOST_BYTES_OF_SUMMARY: usize = 35_000;
const MOST_BYTES_OF_FINDINGS: usize = 45_000;
const MOST_BYTES_OF_PICTURE: usize = 5_000;
const MOST_LINES_IN_A_SECTION: usize = 300;
const MOST_LINES_UNFOLDED: usize = 15;

fn block(lines: &[Line]) -> String {
    let line = |(sign, rest): &Line| format!("{} {rest}\n", if *sign == '~' { '!' } else { *sign });
    let mut block: String = lines.iter().take(MOST_LINES_IN_A_SECTION).map(line).collect();
    if lines.len() > MOST_LINES_IN_A_SECTION {
        block += &format!("  [{} cut]\n", count(lines.len() - MOST_LINES_IN_A_SECTION, "more line"));
    }
    format!("{0}diff\n{block}{0}\n", fence(&block, 3))
}

fn builds_of(section: &Section<'_>) -> String {
    if section.builds.is_empty() { String::new() } else { format!("In {}\n\n", code(&section.builds)) }
}

fn section(section: &Section<'_>) -> String {
    let lines = section.lines();
    let contents = match lines.len() {
        length if section.is_addition() => folded(&format!("Added: {}", count(length - 1, "line")), &block(&lines)),
        length if length > MOST_LINES_UNFOLDED => folded(&count(length, "line"), &block(&lines)),
        _ => block(&lines),
    };
    format!("\n{}{}{contents}", heading(&section.resources), builds_of(section))
}

/// For sections of the same builds. The summary has named their resources, so they share one folded block.
fn removals(sections: Vec<&Section<'_>>) -> String {
    let with_name = |section: &&Section<'_>| fitted((' ', section.resources.clone())).chain(section.lines());
    let lines: Vec<_> = sections.iter().flat_map(with_name).collect();
    let contents = folded(&count(sections.len(), "resource"), &block(&lines));
    format!("\n#### Removed\n\n{}{contents}", builds_of(sections[0]))
}

fn loosening(finding: &Finding) -> String {
    let hidden: String = finding.related.iter().map(|note| format!("  - {}\n", code(&note.message))).collect();
    format!("- {}\n{hidden}", at_its_line(finding))
}

/// `remarks` are lines of a list, which come after the summary.
fn page(diff: &Diff, sections: &[Section<'_>], remarks: Vec<String>, has_unshown_changes: bool) -> String {
    let mut page = Page::default();
    if !diff.loosened.is_empty() {
        page.text += "### This change loosens its own review\n\n";
        page.add(diff.loosened.iter().map(loosening), MOST_BYTES_OF_LOOSENED, "such edit");
        page.text.push('\n');
    }
    match when_empty(diff, has_unshown_changes) {
        Some(line) => page.text += line,
        None => page.text += &format!("### {}\n", summary::headline(diff)),
    }
    let entries = summary::entries(diff);
    if !(entries.is_empty() && remarks.is_empty()) {
        page.text.push('\n');
    }
    let entries = entries.into_iter().map(|(verb, what)| format!("- **{verb}** {}\n", code(&what)));
    page.add(entries, MOST_BYTES_OF_SUMMARY, "summary line");
    page.add(remarks.into_iter(), MOST_BYTES_OF_FINDINGS, "finding");
    if !(diff.opened.is_empty() && diff.widened.is_empty()) {
        let wider = diff.opened.iter().chain(diff.widened.iter().map(|shift| &shift.port));
        page.text += &format!("\n```mermaid\n{}```\n", picture::draw(wider, MOST_BYTES_OF_PICTURE));
    }
    // Added resources are large, and must not push the edits off the page.
    let (added, others): (Vec<_>, Vec<_>) = sections.iter().partition(|section| section.is_addition());
    let (removed, edited): (Vec<_>, Vec<_>) = others.into_iter().partition(|section| section.is_removal());
    page.add(edited.into_iter().map(section), MOST_BYTES, "section");
    page.add(added.into_iter().map(section), MOST_BYTES, "added resource");
    page.add(grouped(removed, |section| &section.builds).into_iter().map(removals), MOST_BYTES, "removal list");
    page.finish()
}

/// The diff of one build.
pub fn diff_markdown(diff: &Diff, has_unshown_changes: bool) -> String {
    let warnings = diff.warnings.iter().map(|warning| format!("- **warning** {}\n", code(&warning.message)));
    page(diff, &sections::by_resource(diff), warnings.collect(), has_unshown_changes)
}

/// The changes of many builds, each edit once. The summary names what the change hides, and the rest is counted.
pub fn changes_markdown(report: &ChangeReport) -> String {
    let is_in_summary = |finding: &&Finding| finding.rule == RuleName::NotChecked.as_str();
    let findings = report.findings.iter().filter(|finding| !is_in_summary(finding));
    let remarks = findings.map(|finding| format!("- **{}** {}\n", finding.severity, at_its_line(finding))).collect();
    let page = page(&report.diff, &sections::by_edit(&report.diff), remarks, report.has_unshown_changes);
    page + &footer(&report.unseen)
}
