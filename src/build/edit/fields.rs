//! Makes the values that a command writes into a kustomization. They have no place in any file yet.

use crate::base::source::Span;
use crate::yaml::Node;

pub fn text(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

pub fn truth() -> Node {
    Node::plain("true", Span::NONE)
}

pub fn list(items: impl IntoIterator<Item = Node>) -> Node {
    Node::list(items.into_iter().collect(), Span::NONE)
}

pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Node)>) -> Node {
    Node::map_of(entries, Span::NONE)
}

/// A map of those texts that are not empty.
pub fn texts<'k>(entries: impl IntoIterator<Item = (&'k str, &'k str)>) -> Node {
    map(entries.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| (key, text(value))))
}

/// What every kustomization starts with.
pub fn header() -> Node {
    texts([("apiVersion", "kustomize.config.k8s.io/v1beta1"), ("kind", "Kustomization")])
}
