//! `--only`: the resources and fields that are allowed to change.

use super::Change;
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::resource::Pattern;
use crate::yaml::{FieldPath, Step};
use std::str::FromStr;

/// `KIND[/NAME][:FIELD]`. Kind and name are anchored regular expressions, in which a bare `*` is any text.
/// The field covers all that is inside it, and `*` there is any one key or item.
#[derive(Clone, Debug)]
pub struct Allowance(Vec<Reading>);

/// A name may hold colons, so each colon gives one way to read the text.
#[derive(Clone, Debug)]
struct Reading {
    kind: Pattern,
    name: Pattern,
    field: FieldPath,
}

impl Reading {
    fn new(resource: &str, field: &str) -> Result<Self, Diagnostic> {
        let pattern = |text: &str| Pattern::new(&text.replace(".*", "*").replace('*', ".*"), Span::NONE);
        let (kind, name) = resource.split_once('/').unwrap_or((resource, ""));
        let unclosed = || Diagnostic::error(RuleName::InvalidField, Span::NONE, format!("\"{field}\" is not a field"));
        Ok(Self {
            kind: pattern(&kind.to_lowercase())?,
            name: pattern(name)?,
            field: FieldPath::parse(field).ok_or_else(unclosed)?,
        })
    }
}

impl FromStr for Allowance {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let split = text.match_indices(':').filter_map(|(at, _)| Reading::new(&text[..at], &text[at + 1..]).ok());
        let mut readings: Vec<_> = split.collect();
        match Reading::new(text, "") {
            Ok(whole) => readings.push(whole),
            Err(error) if readings.is_empty() => return Err(error),
            Err(_) => {}
        }
        Ok(Self(readings))
    }
}

impl Allowance {
    /// Whether `change` is within it.
    pub fn covers(&self, change: &Change) -> bool {
        let (kind, name) = change.resource.split_once('/').unwrap_or_default();
        let fits = |(wanted, found): (&Step, &Step)| wanted == found || *wanted == Step::key("*");
        self.0.iter().any(|reading| {
            reading.kind.matches(&kind.to_lowercase())
                && reading.name.matches(name)
                && reading.field.len() <= change.path.len()
                && reading.field.iter().zip(change.path.iter()).all(fits)
        })
    }
}
