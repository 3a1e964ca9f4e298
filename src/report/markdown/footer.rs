//! The end of a page: what was not looked at, and which revisions were used.

use super::page::{Page, code, folded};
use crate::analysis::unseen::Unseen;
use crate::report::{count, unseen};

/// What the rest of a page leaves free in a comment.
const MOST_BYTES: usize = 3_500;

pub fn footer(unseen: &Unseen) -> String {
    let rows =
        unseen::rows(unseen).into_iter().map(|(what, names)| format!("- {}\n", code(&format!("{what}: {names}"))));
    let used = unseen::revisions(unseen).into_iter().map(|line| format!("- {}\n", code(&line)));
    let mut text = list("Not looked at", rows.collect(), "cause") + &list("Revisions used", used.collect(), "source");
    text.extend(unseen::standing(unseen).map(|sentence| format!("\n{sentence}.\n")));
    text
}

fn list(title: &str, items: Vec<String>, noun: &str) -> String {
    if items.is_empty() {
        return String::new();
    }
    let (title, mut page) = (format!("{title}: {}", count(items.len(), noun)), Page::default());
    page.add(items.into_iter(), MOST_BYTES / 2, noun);
    format!("\n{}", folded(&title, &page.finish()))
}
