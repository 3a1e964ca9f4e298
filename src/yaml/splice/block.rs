//! Adds and removes the lines of a block map or list.

use super::layout::Child;
use super::lines;
use super::values::{Plan, Splicer};

impl Splicer<'_> {
    pub fn block_members(&mut self, children: &[Child], plan: &Plan<'_>) {
        let (text, Some(first)) = (self.text, children.first()) else { return };
        let column = lines::column(text, first.start);
        let after = |child: &Child| lines::next(text, child.value.range.end);
        let mut removed = 0;
        // The first child may share its line with a dash, which the next one then takes over.
        if !lines::is_first_on_its_line(text, first.start) {
            removed = plan.is_kept.iter().position(|&is_kept| is_kept).unwrap_or(0);
            self.edits.replace(first.start..children[removed].start, "");
        }
        let mut previous = 0..0;
        for (child, _) in children.iter().zip(&plan.is_kept).skip(removed).filter(|(_, is_kept)| !**is_kept) {
            let own = lines::start(text, child.start)..after(child);
            let gap = if own.start == previous.end { previous.start } else { own.start };
            // Of the blank lines on both sides of a paragraph, one goes with it.
            let is_blank = |at: usize| at < text.len() && text[at..lines::next(text, at)].trim().is_empty();
            let is_a_paragraph =
                column == 0 && (gap == 0 || is_blank(lines::start(text, gap - 1))) && is_blank(own.end);
            previous = gap..if is_a_paragraph { lines::next(text, own.end) } else { own.end };
            self.edits.replace(own.start..previous.end, "");
        }
        let last = &children[children.len() - 1];
        for (follows, added) in &plan.added {
            let at = match follows {
                _ if column == 0 && first.key.is_some() => after_closing_comments(text, after(last)),
                Some(index) => after(&children[*index]),
                None if plan.is_kept.contains(&true) => above_its_comments(text, first.start),
                None => after(last),
            };
            let mut new = String::new();
            for &(key, value) in added {
                if let Some(old_lines) = self.item_lines.get(&value.span)
                    && key.is_none()
                {
                    new += &self.edits.move_comments(old_lines, column);
                }
                new += &format!("{:column$}{}\n", "", self.manner.child(key, value, column));
            }
            self.edits.insert(at, new);
        }
    }
}

/// Comments at the end of a document are often switched-off lines of its last entry.
fn after_closing_comments(text: &str, from: usize) -> usize {
    let comments = text[from..lines::next_token(text, from)].trim_end();
    if comments.is_empty() { from } else { lines::next(text, from + comments.len()) }
}

fn above_its_comments(text: &str, child: usize) -> usize {
    let mut at = lines::start(text, child);
    while at > 0 && text[lines::start(text, at - 1)..at].trim_start().starts_with('#') {
        at = lines::start(text, at - 1);
    }
    at
}
