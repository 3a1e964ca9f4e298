//! Holds the fast path to the library, for the tests, the fuzz target and the benchmark.

use super::budget::Budget;
use super::{fast, library};
use crate::base::source::Span;
use crate::yaml::{Node, Value};

const START: Span = Span::NONE.plus(7);

/// The documents, each with its depth.
pub fn read_by_fast_path(text: &str) -> Option<Vec<(Node, usize)>> {
    fast::documents(text, START, &Budget::for_file(text))
}

/// The documents, or the message.
pub fn read_by_library(text: &str) -> Result<Vec<Node>, String> {
    library::documents(text, START, &Budget::for_file(text)).map_err(|error| error.message.clone())
}

/// Whether the fast path reads this text. Panics if it does so in any other way than the library.
pub fn assert_agreement(text: &str) -> bool {
    let Some(ours) = read_by_fast_path(text) else { return false };
    let theirs = read_by_library(text).unwrap_or_else(|message| panic!("the library says: {message}\n{text:?}"));
    assert_eq!(ours.len(), theirs.len(), "{text:?}");
    for ((our_document, depth), their_document) in ours.iter().zip(&theirs) {
        assert_same(our_document, their_document, text);
        assert!(*depth >= their_document.extent().depth, "{text:?}");
    }
    true
}

fn assert_same(ours: &Node, theirs: &Node, text: &str) {
    assert_eq!(outline(ours), outline(theirs), "{text:?}");
    for (our_child, their_child) in ours.children().zip(theirs.children()) {
        assert_same(our_child, their_child, text);
    }
}

/// All that a node has but its children. `==` would pass over styles, spans and the order of keys.
fn outline(node: &Node) -> impl PartialEq + std::fmt::Debug {
    let keys: Vec<_> = node.entries().iter().map(|(key, _)| key).collect();
    let kind = std::mem::discriminant::<Value>(&node.value);
    (kind, node.as_scalar(), node.items().len(), keys, node.style, node.span, node.span.end())
}
