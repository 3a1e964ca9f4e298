//! The findings of `check` as Markdown. GitHub shows only ten annotations of each kind, and this has the rest.

use super::footer::footer;
use super::page::{MOST_BYTES, Page, at_its_line, code};
use crate::base::finding::Finding;
use crate::report::findings::details;
use crate::report::tally::{new_findings, old_findings};
use crate::review::check::CheckReport;

fn item(finding: &Finding) -> String {
    let details: String = details(finding).iter().map(|line| format!("  - {}\n", code(line))).collect();
    format!("- **{}** `{}`\n  {}\n{details}", finding.severity, finding.rule, at_its_line(finding))
}

/// The errors come first, so that a cut takes only warnings if it can.
pub fn check_markdown(report: &CheckReport, is_of_a_change: bool) -> String {
    let mut page = Page::default();
    page.text += &format!("### Checked {}\n", new_findings(report, is_of_a_change));
    if !report.findings.is_empty() {
        page.text.push('\n');
    }
    let (errors, warnings): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.is_error());
    page.add(errors.into_iter().map(item), MOST_BYTES, "error");
    page.add(warnings.into_iter().map(item), MOST_BYTES, "warning");
    page.text.extend(old_findings(report).map(|counts| format!("\nThere before: {counts}.\n")));
    let (checked, not_checked) = (report.coverage.checked, report.coverage.not_checked());
    page.text += &format!("\nResources: {checked} checked, {not_checked} not checked.\n");
    page.finish() + &footer(&report.unseen)
}
