//! Reads and changes the maps of a kustomization as it is written, where the case of a key does not matter.

use crate::base::source::Span;
use crate::yaml::{Map, Node, Text};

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

pub trait Form {
    /// Even if it is null.
    fn written(&self, key: &str) -> Option<&Node>;
    /// A null counts as absent.
    fn field(&self, key: &str) -> Option<&Node>;
    fn field_text(&self, key: &str) -> &str;
    fn field_items(&self, key: &str) -> &[Node];
    /// Empty text removes the field.
    fn set_text(&mut self, key: &str, value: &str);
    fn set_field(&mut self, key: &str, value: Node);
    fn take(&mut self, key: &str) -> Option<Node>;
    /// Lets `change` work on a list, which is added if it gains items and removed if it loses all.
    fn change_list<T>(&mut self, key: &str, change: impl FnOnce(&mut Vec<Node>) -> T) -> T;
    /// The same for a map.
    fn change_map<T>(&mut self, key: &str, change: impl FnOnce(&mut Map) -> T) -> T;
}

/// A value that keeps the span of the one that it replaces keeps its place in the text.
pub fn put(map: &mut Map, key: &str, value: Node) {
    let span = map.get(key).map_or(value.span, |old| old.span);
    map.insert(key.into(), Node { span, ..value });
}

fn settle(map: &mut Node, key: &str, was_empty: bool, value: Node) {
    if !value.is_empty_collection() {
        map.set_field(key, value);
    } else if !was_empty {
        map.take(key);
    }
}

impl Form for Node {
    fn written(&self, key: &str) -> Option<&Node> {
        self.get(self.key_in_any_case(key))
    }

    fn field(&self, key: &str) -> Option<&Node> {
        self.written(key).filter(|value| !value.is_null())
    }

    fn field_text(&self, key: &str) -> &str {
        self.field(key).map_or("", Node::text)
    }

    fn field_items(&self, key: &str) -> &[Node] {
        self.field(key).map_or(&[], Node::items)
    }

    fn set_text(&mut self, key: &str, value: &str) {
        if value.is_empty() { drop(self.take(key)) } else { self.set_field(key, text(value)) }
    }

    fn set_field(&mut self, key: &str, value: Node) {
        let key = Text::from(self.key_in_any_case(key));
        self.as_map_mut().into_iter().for_each(|map| put(map, &key, value.clone()));
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        let key = Text::from(self.key_in_any_case(key));
        self.as_map_mut()?.remove(&key)
    }

    fn change_list<T>(&mut self, key: &str, change: impl FnOnce(&mut Vec<Node>) -> T) -> T {
        let mut items = self.field_items(key).to_vec();
        let (was_empty, result) = (items.is_empty(), change(&mut items));
        settle(self, key, was_empty, list(items));
        result
    }

    fn change_map<T>(&mut self, key: &str, change: impl FnOnce(&mut Map) -> T) -> T {
        let mut entries = self.field(key).and_then(Node::as_map).cloned().unwrap_or_default();
        let (was_empty, result) = (entries.is_empty(), change(&mut entries));
        settle(self, key, was_empty, Node::map(entries, Span::NONE));
        result
    }
}
