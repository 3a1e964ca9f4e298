//! Turns results into text, a file for each kind. Terminal styles are always written; whoever
//! prints strips them where they are not wanted.

mod annotations;
mod changes;
mod findings;
mod sarif;
mod table;
mod tables;

pub use crate::base::finding::{Finding, Note};
pub use annotations::github;
pub use changes::{diff, diff_markdown};
pub use findings::findings;
pub use sarif::sarif;
pub use tables::{explanation, listings, ports};

use std::borrow::Cow;

/// Any report as one JSON value.
pub fn json(value: &impl serde::Serialize) -> String {
    crate::yaml::json::pretty(value) + "\n"
}

/// Users' text with its control characters spelt out, so that it can neither steer a terminal nor
/// start a line that a CI runner would take for a command.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
