//! Findings as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Finding;
use super::findings::in_full;
use crate::analysis::check::RULES;
use crate::base::rule_name::RuleName;

const UNSAFE_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Code scanning refuses a whole log in which one result has no location, so the top directory stands in.
fn locations(finding: &Finding) -> [Value; 1] {
    let uri = utf8_percent_encode(finding.file.as_deref().unwrap_or("."), UNSAFE_IN_PATH).to_string();
    let mut region = json!({"startLine": finding.line.unwrap_or(1), "startColumn": finding.column.unwrap_or(1)});
    if let Some((line, column)) = finding.end {
        (region["endLine"], region["endColumn"]) = (line.into(), column.into());
    }
    [json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})]
}

/// GitHub requires both descriptions and the help.
fn rule(name: &str) -> Value {
    let of_check = RULES.iter().find(|rule| rule.name == name).map(|rule| rule.description);
    let description = of_check.or(RuleName::description_of(name)).unwrap_or(name);
    let first_sentence = description.split_inclusive(". ").next().unwrap_or(description).trim_end();
    let help = format!("{description} The finding's message gives the cause, and its hint the fix.");
    json!({
        "id": name,
        "shortDescription": {"text": first_sentence},
        "fullDescription": {"text": description},
        "help": {"text": help, "markdown": help},
    })
}

/// A log with one run.
pub fn sarif(findings: &[Finding]) -> String {
    let result = |finding: &Finding| {
        let text = in_full(finding);
        // Viewers read brackets as links and braces as placeholders.
        let text = text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
        json!({"ruleId": finding.rule, "level": finding.severity, "message": {"text": text}, "locations": locations(finding)})
    };
    let names: BTreeSet<_> = findings.iter().map(|finding| finding.rule).collect();
    let rules: Vec<_> = names.into_iter().map(rule).collect();
    let driver = json!({"name": "render", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({"tool": {"driver": driver}, "results": findings.iter().map(result).collect::<Vec<_>>()});
    super::json(&json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}))
}
