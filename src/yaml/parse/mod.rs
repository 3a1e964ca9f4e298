//! Reads text into trees.
//!
//! A large file is cut between its documents. `fast` makes the trees of each piece, or else leaves it to `library`,
//! which is the authority and has the messages. Outside this folder only `splice::layout` sees granit-parser.

#[cfg(any(test, feature = "fuzzing"))]
pub mod agreement;
mod budget;
mod fast;
mod library;
#[cfg(test)]
mod random_text;
#[cfg(test)]
mod tests;

use std::ops::Range;

use granit_parser::{Event, Parser, Placement};

use super::{Node, Text, syntax_error};
use crate::base::diagnostic::Symptom;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::{Source, Span};

use budget::Budget;
pub(super) use library::scalar_style;
pub use syntax_error::merge_conflict;

/// A file is cut between documents into pieces of at least this size, which parse in parallel.
const PIECE_BYTES: usize = 48 << 10;

/// The documents of a source, without the empty ones.
pub fn documents(source: &Source) -> Result<Vec<Node>> {
    documents_in(&source.text, source.start)
}

/// Like [`documents`], for text whose first byte is at `start`.
pub fn documents_in(text: &str, start: Span) -> Result<Vec<Node>> {
    documents_under(&Budget::for_file(text), text, start)
}

/// Each key that a map has twice, and where it last stands.
pub type RepeatedKeys = Vec<(Text, Span)>;

/// Like [`documents`], but the last of a repeated key wins.
pub fn documents_with_repeated_keys(source: &Source) -> Result<(Vec<Node>, RepeatedKeys)> {
    let budget = Budget::for_file(&source.text).allowing_repeated_keys();
    let documents = documents_under(&budget, &source.text, source.start)?;
    Ok((documents, budget.into_repeated_keys()))
}

fn documents_under(budget: &Budget, text: &str, start: Span) -> Result<Vec<Node>> {
    let worth_threads = parallel::is_worth_threads(text.len());
    let pieces = parallel::map(&pieces(text, PIECE_BYTES), worth_threads, |piece| {
        documents_of_piece(&text[piece.clone()], start.plus(piece.start), budget)
    });
    Ok(pieces.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn documents_of_piece(text: &str, start: Span, budget: &Budget) -> Result<Vec<Node>> {
    let Some(documents) = fast::documents(text, start, budget) else { return library::documents(text, start, budget) };
    for (document, depth) in &documents {
        if budget.may_be_too_indented(*depth) {
            budget.take_indentation(document)?;
        }
    }
    Ok(documents.into_iter().map(|(document, _)| document).collect())
}

/// Like [`documents`], with an error in the place of each one that is broken. It fails as a whole only at a
/// limit, or where the fault casts doubt on all of the file.
pub fn each_document(source: &Source) -> Result<Vec<Result<Node>>> {
    let is_of_whole_file = |error: &Diagnostic| error.is(RuleName::Limit) || error.symptom == Some(Symptom::NotYamlYet);
    match documents(source) {
        Ok(documents) => return Ok(documents.into_iter().map(Ok).collect()),
        Err(error) if is_of_whole_file(&error) => return Err(error),
        Err(_) => {}
    }
    if let Some(conflict) = merge_conflict(&source.text, source.start) {
        return Err(conflict);
    }
    let (budget, mut found) = (Budget::for_file(&source.text), vec![]);
    for piece in pieces(&source.text, 1) {
        match documents_of_piece(&source.text[piece.clone()], source.start.plus(piece.start), &budget) {
            Ok(documents) => found.extend(documents.into_iter().map(Ok)),
            Err(error) if is_of_whole_file(&error) => return Err(error),
            Err(error) => found.push(Err(error)),
        }
    }
    Ok(found)
}

/// The only document of a source; null if it has none.
pub fn document(source: &Source) -> Result<Node> {
    let mut documents = documents(source)?.into_iter();
    let first = documents.next().unwrap_or_else(|| Node::null(source.start));
    match documents.next() {
        None => Ok(first),
        Some(second) => {
            Err(Diagnostic::error(RuleName::Syntax, second.span, "this file may hold only one YAML document")
                .hint("remove the `---` above this line, or move what follows it to a file of its own"))
        }
    }
}

/// A map or list written inside a string, with spans that count from the start of the string.
pub fn embedded(text: &str) -> Option<Node> {
    let [document] = <[Node; 1]>::try_from(documents_in(text, Span::NONE).ok()?).ok()?;
    document.as_scalar().is_none().then_some(document)
}

/// A comment, and where it stands in its text.
pub struct Comment {
    pub offset: usize,
    pub text: String,
    pub follows_value: bool,
}

pub fn comments(text: &str) -> Vec<Comment> {
    let comment = |(event, span): (Event<'_>, granit_parser::Span)| match event {
        Event::Comment { value, placement, .. } => Some(Comment {
            offset: span.start.byte_offset()?,
            text: format!("#{value}"),
            follows_value: placement == Placement::Right,
        }),
        _ => None,
    };
    Parser::new_from_str(text).map_while(|event| event.ok()).filter_map(comment).collect()
}

/// The tags in a text, in order. A tree keeps none of them.
pub fn tags(text: &str) -> Vec<String> {
    let tag = |(event, _): (Event<'_>, granit_parser::Span)| match event {
        Event::Scalar { tag, .. } | Event::SequenceStart { tag, .. } | Event::MappingStart { tag, .. } => {
            Some(tag?.original().to_string())
        }
        _ => None,
    };
    Parser::new_from_str(text).map_while(|event| event.ok()).filter_map(tag).collect()
}

/// Cuts `text` between documents, into pieces of at least `least_bytes`.
fn pieces(text: &str, least_bytes: usize) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut pieces = vec![];
    let mut start = 0;
    // A directive belongs to the document after it, so a file with one stays whole.
    if bytes.len() > 2 * least_bytes && !text.starts_with('%') && memchr::memmem::find(bytes, b"\n%").is_none() {
        for at in memchr::memmem::find_iter(bytes, b"\n---") {
            if at - start.min(at) >= least_bytes && bytes.get(at + 4).is_some_and(u8::is_ascii_whitespace) {
                pieces.push(start..at + 1);
                start = at + 1;
            }
        }
    }
    pieces.push(start..bytes.len());
    pieces
}
