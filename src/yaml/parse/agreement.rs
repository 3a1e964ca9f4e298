//! Holds the fast path to the library, for the tests and the fuzz target.

use super::budget::Budget;
use super::{fast, library};
use crate::base::source::Span;
use crate::yaml::{Node, Value};

/// Whether the fast path reads this text. Panics if it does so in any other way than the library.
pub fn assert_agreement(text: &str) -> bool {
    let start = Span::NONE.plus(7);
    let Some(ours) = fast::documents(text, start, &Budget::for_file(text)) else { return false };
    let theirs = library::documents(text, start, &Budget::for_file(text));
    let theirs = theirs.unwrap_or_else(|error| panic!("the library says: {}\n{text:?}", error.message));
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
