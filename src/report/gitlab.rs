//! Findings as a GitLab code quality report.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::Finding;
use super::findings::in_full;
use crate::base::digest::digest_of_parts;

/// GitLab tells new findings from old ones by their fingerprints, and shows only one of several that share one.
/// So a fingerprint leaves out the line, and counts the findings that are otherwise the same.
pub fn gitlab(findings: &[Finding]) -> String {
    let mut repeats = FxHashMap::<_, usize>::default();
    let entry = |finding: &Finding| {
        let path = finding.file.as_deref().unwrap_or(".");
        let what = digest_of_parts([finding.rule, path, &finding.message]);
        let copy = repeats.entry(what.clone()).and_modify(|copy| *copy += 1).or_default();
        json!({
            "check_name": finding.rule,
            "description": in_full(finding),
            "severity": if finding.is_error() { "critical" } else { "minor" },
            "fingerprint": digest_of_parts([what, copy.to_string()]),
            "location": {"path": path, "lines": {"begin": finding.line.unwrap_or(1)}},
        })
    };
    super::json(&findings.iter().map(entry).collect::<Vec<_>>())
}
