//! A few resources, and many small changes to them.

use serde_json::Value;

use super::{Outcome, Scratch};

/// YAML documents, in which a test replaces some text.
#[derive(Clone)]
pub struct Situation(pub String);

impl Situation {
    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Each change is `OLD => NEW` for text that stands once, or `+ DOCUMENT`. They are parted by ` ; `.
    pub fn with(&self, changes: &str) -> Self {
        let mut text = self.0.clone();
        for change in changes.split(" ; ").filter(|change| !change.is_empty()) {
            if let Some(document) = change.strip_prefix("+ ") {
                text += &format!("\n---\n{document}\n");
            } else {
                let (old, new) = change.split_once(" =>").unwrap();
                assert_eq!(text.matches(old).count(), 1, "{old}");
                text = text.replace(old, new.trim_start());
            }
        }
        Self(text)
    }

    pub fn run(&self, line: &str) -> Outcome {
        Scratch::new().write("all.yaml", &self.0).run(line)
    }

    pub fn ports(&self) -> Vec<Value> {
        self.run("render ports --base all.yaml --format json").json().as_array().unwrap().clone()
    }

    /// A line for each finding of these rules. Any other must be a warning, so that no test rests on a bad input.
    pub fn findings(&self, rules: &[&str]) -> String {
        let report = self.run("render check all.yaml --format json").json();
        let mut lines = String::new();
        for finding in report.as_array().unwrap() {
            let text = |key: &str| finding[key].as_str().unwrap_or_default();
            if rules.contains(&text("rule")) {
                lines +=
                    &format!("  {} at {}: {} ({})\n", text("severity"), text("field"), text("message"), text("hint"));
            } else {
                assert_eq!(text("severity"), "warning", "{finding}");
            }
        }
        lines
    }

    /// `table` has a row for each variant: `found` or `quiet`, and its changes. Gives what is found, for a snapshot.
    pub fn judge(&self, rules: &[&str], table: &str) -> String {
        let (mut report, mut wrong) = (String::new(), vec![]);
        for (expected, changes) in rows(table) {
            let found = self.with(changes).findings(rules);
            if expected != if found.is_empty() { "quiet" } else { "found" } {
                wrong.push(format!("not {expected}: {changes}\n{found}"));
            } else if !found.is_empty() {
                report += &format!("{changes}\n{found}");
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        report
    }
}

/// The first word of each line, and the rest.
pub fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.trim().lines().map(|row| row.split_once(' ').unwrap_or((row, "")))
}
