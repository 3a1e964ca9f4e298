//! The one way to change a user's YAML: change the tree, and splice what differs into the text.
//!
//! A value that keeps its span is the same value: it stays where it is, under a new key if it has one,
//! or takes its comments along to another list.

mod block;
mod edits;
mod flow;
mod layout;
mod lines;
mod print;
#[cfg(test)]
mod tests;
mod values;

use super::{Node, parse};
use crate::base::source::Span;
use print::Manner;
use values::Splicer;

/// `text`, whose first byte is at `start`, changed so that its documents are `wanted`. The result has been
/// parsed and compared with them. `None` if the text has a form that cannot be changed so.
pub fn splice(text: &str, start: Span, wanted: &[Node]) -> Option<String> {
    let line_end = if text[lines::end(text, 0)..].starts_with('\r') { "\r\n" } else { "\n" };
    let is_open = !text.is_empty() && !text.ends_with('\n');
    let closed = if is_open { [text, line_end].concat() } else { text.to_owned() };
    let is_right = |edited: &String| parse::documents_in(edited, start).is_ok_and(|found| found == wanted);
    // A block scalar at the very end has another value once a line break follows it.
    [(text, false), (&closed, false), (&closed, true)].into_iter().find_map(|(read, is_plain)| {
        let old = parse::documents_in(read, start).ok()?;
        let edited = match (&old[..], wanted) {
            ([], [only]) => closed.clone() + &print(only).replace('\n', line_end),
            _ => Splicer::new(&closed, is_plain).documents(&old, wanted)?.apply(line_end)?,
        };
        let reopened = if is_open { edited.strip_suffix(line_end).map(str::to_owned) } else { None };
        reopened.into_iter().chain([edited]).find(is_right)
    })
}

/// The text of a new file, with its keys in their order.
pub fn print(document: &Node) -> String {
    let manner = Manner::of("", None);
    print::children_of(document).map(|(key, value)| manner.child(key, value, 0) + "\n").collect()
}
