//! Turns results into text, a file for each kind. Terminal styles are always written; whoever
//! prints strips them where they are not wanted.
//!
//! Each function takes the data that an analysis gave, and returns a string. Users' text goes through `printable`.
//! Nothing here reads a file, looks at a resource or decides what is a fault.

mod annotations;
mod changes;
mod coverage;
mod findings;
mod gitlab;
mod lines;
mod markdown;
mod picture;
mod sarif;
mod sections;
mod summary;
mod table;
mod tables;
mod tally;
mod unseen;
mod wrap;

pub use crate::base::finding::Finding;
pub use annotations::github;
pub use changes::{changes, diff};
pub use coverage::coverage;
pub use findings::findings;
pub use gitlab::gitlab;
pub use markdown::{changes_markdown, check_markdown, diff_markdown};
pub use picture::mermaid;
pub use sarif::sarif;
pub use tables::{builds, explanation, images, listings, ports};
pub use tally::tally;
pub use unseen::unseen;

use std::borrow::Cow;

/// As in "1 build" and "2 builds".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("cy") {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}cies"),
        None => format!("{number} {noun}s"),
    }
}

/// Any report as one JSON value.
pub fn json(value: &impl serde::Serialize) -> String {
    // These can stand only in a string, where the escape means the same and is no command to a CI runner.
    crate::yaml::json::pretty(value).replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[") + "\n"
}

/// Users' text with its control characters spelt out and the commands of CI runners broken by a
/// backslash, so that it can steer neither a terminal nor a CI job.
pub fn printable(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    if text.contains(char::is_control) {
        text = text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect();
    }
    // These two count anywhere in a line.
    if text.contains("##") {
        text = text.replace("##[", "##\\[").replace("##vso[", "##vso\\[").into();
    }
    // This one counts only at the start, where the colons of an IPv6 address may stand too.
    let after_colons = text.trim_start().strip_prefix("::");
    if after_colons.is_some_and(|rest| !rest.chars().all(|c| c.is_ascii_hexdigit() || ":./".contains(c))) {
        text = text.replacen("::", "\\::", 1).into();
    }
    text
}
