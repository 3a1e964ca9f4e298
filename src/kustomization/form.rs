//! Reads and changes the fields of a kustomization that has not been decoded: for the commands that rewrite one, and
//! for the controllers, which edit theirs before they build it.

use crate::base::source::Span;
use crate::yaml::{Map, Node, Text};

/// A map of a kustomization as it is written, where the case of a key does not matter.
pub trait Form {
    /// Even if it is null.
    fn written(&self, key: &str) -> Option<&Node>;
    /// A null counts as absent.
    fn field(&self, key: &str) -> Option<&Node>;
    fn field_text(&self, key: &str) -> &str;
    fn field_items(&self, key: &str) -> &[Node];
    /// Empty text removes the field.
    fn set_text(&mut self, key: &str, value: &str);
    /// The value takes the place in the text of the one that it replaces.
    fn set_field(&mut self, key: &str, value: Node);

    /// For a value from another file, which keeps the line that wrote it. An absent or empty one changes nothing.
    fn override_field(&mut self, key: &str, value: Option<&Node>);

    /// Adds to a list. A field that is no list stays, for the reader to refuse.
    fn append(&mut self, key: &str, items: impl IntoIterator<Item = Node>);

    /// Lets `change` work on the first entry of a list that has this `name`, or on a new one at its end.
    fn change_named(&mut self, key: &str, name: &str, change: impl FnOnce(&mut Node));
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
        if value.is_empty() { drop(self.take(key)) } else { self.set_field(key, Node::string(value, Span::NONE)) }
    }

    fn set_field(&mut self, key: &str, value: Node) {
        let key = Text::from(self.key_in_any_case(key));
        if let Some(map) = self.as_map_mut() {
            put(map, &key, value);
        }
    }

    fn override_field(&mut self, key: &str, value: Option<&Node>) {
        let key = Text::from(self.key_in_any_case(key));
        if let Some(value) = value.filter(|value| !value.is_null() && value.as_scalar() != Some(""))
            && let Some(map) = self.as_map_mut()
        {
            map.insert(key, value.clone());
        }
    }

    fn append(&mut self, key: &str, items: impl IntoIterator<Item = Node>) {
        if self.field(key).is_none_or(Node::is_list) {
            self.change_list(key, |known| known.extend(items));
        }
    }

    fn change_named(&mut self, key: &str, name: &str, change: impl FnOnce(&mut Node)) {
        self.change_list(key, |entries| {
            let at = entries.iter().position(|entry| entry.field_text("name") == name).unwrap_or_else(|| {
                entries.push(Node::map_of([("name", Node::string(name, Span::NONE))], Span::NONE));
                entries.len() - 1
            });
            change(&mut entries[at]);
        });
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        let key = Text::from(self.key_in_any_case(key));
        self.as_map_mut()?.remove(&key)
    }

    fn change_list<T>(&mut self, key: &str, change: impl FnOnce(&mut Vec<Node>) -> T) -> T {
        let mut items = self.field_items(key).to_vec();
        let (was_empty, result) = (items.is_empty(), change(&mut items));
        settle(self, key, was_empty, Node::list(items, Span::NONE));
        result
    }

    fn change_map<T>(&mut self, key: &str, change: impl FnOnce(&mut Map) -> T) -> T {
        let mut entries = self.field(key).and_then(Node::as_map).cloned().unwrap_or_default();
        let (was_empty, result) = (entries.is_empty(), change(&mut entries));
        settle(self, key, was_empty, Node::map(entries, Span::NONE));
        result
    }
}
