//! Findings as GitHub Actions workflow commands.

use super::findings::in_full;
use super::{Finding, printable};

fn escaped(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn escaped_property(text: &str) -> String {
    escaped(text).replace(':', "%3A").replace(',', "%2C")
}

/// One `::error` or `::warning` line for each finding.
pub fn github(findings: &[Finding]) -> String {
    let annotation = |finding: &Finding| {
        let place = [
            finding.file.as_deref().map(|file| format!("file={}", escaped_property(file))),
            finding.line.map(|line| format!("line={line}")),
            finding.column.map(|column| format!("col={column}")),
            Some(format!("title={}", finding.rule)),
        ];
        let properties: Vec<_> = place.into_iter().flatten().collect();
        format!("::{} {}::{}\n", finding.severity, properties.join(","), escaped(&in_full(finding)))
    };
    findings.iter().map(annotation).collect()
}
