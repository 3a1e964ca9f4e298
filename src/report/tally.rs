//! How many builds a check has judged, and how much it has found.

use super::count;
use crate::base::finding::Finding;
use crate::review::check::CheckReport;

fn by_severity(findings: &[Finding], age: &str) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    format!("{}, {}", count(errors, &format!("{age}error")), count(findings.len() - errors, &format!("{age}warning")))
}

/// As in "2 builds: 1 error, 0 warnings".
pub(super) fn new_findings(report: &CheckReport, is_of_a_change: bool) -> String {
    let (build, age) = if is_of_a_change { ("affected build", "new ") } else { ("build", "") };
    format!("{}: {}", count(report.checked, build), by_severity(&report.findings, age))
}

/// `None` if there are none.
pub(super) fn old_findings(report: &CheckReport) -> Option<String> {
    let counts = by_severity(&report.old_findings, "old ");
    (!report.old_findings.is_empty()).then(|| format!("{counts} (`render check .` shows them)"))
}

/// The lines that close a check.
pub fn tally(report: &CheckReport, is_of_a_change: bool) -> String {
    let old = old_findings(report).map(|counts| format!("there before: {counts}\n")).unwrap_or_default();
    format!("checked {}\n{old}", new_findings(report, is_of_a_change))
}
