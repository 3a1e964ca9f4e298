//! A place in a document, which may hold nothing. Code that reads optional fields walks with this, and has the
//! path at hand when it has something to report.

use super::{FieldPath, Node, Step};

/// How a [`Cursor`] remembers where it is. It may carry more, such as the resource that is being read.
pub trait Trail: Clone {
    /// For the settings of a program that does not mind the case of a key.
    const IGNORES_CASE: bool = false;

    fn then(&self, step: Step) -> Self;

    fn path(&self) -> FieldPath;
}

/// A field, whether or not it is there. As to the API server, a null field is absent, and a null list item or
/// map value is an empty one.
#[derive(Clone, Copy)]
pub struct Cursor<'a, T> {
    pub trail: T,
    node: Option<&'a Node>,
    /// In most fields, empty text or an empty list means "not set".
    empty_is_a_value: bool,
}

impl<'a, T: Trail> Cursor<'a, T> {
    pub fn new(node: &'a Node, trail: T) -> Self {
        Self { trail, node: Some(node), empty_is_a_value: false }
    }

    /// One or more keys, with dots between them.
    pub fn get(&self, keys: &str) -> Self {
        // With a set of characters `split` starts faster than with one, which counts for keys as short as these.
        let mut keys = keys.split(['.']);
        let first = self.key(keys.next().unwrap_or_default());
        keys.fold(first, |holder, key| holder.key(key))
    }

    /// One key, which may hold dots.
    pub fn key(&self, key: &str) -> Self {
        let key = match self.node {
            Some(map) if T::IGNORES_CASE => map.key_in_any_case(key),
            _ => key,
        };
        let node = self.node.and_then(|map| map.get(key)).filter(|value| !value.is_null());
        Self { trail: self.trail.then(Step::key(key)), node, empty_is_a_value: false }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + Clone + use<'a, T> {
        let (items, trail) = (self.node.map_or(&[][..], Node::items), self.trail.clone());
        items.iter().enumerate().map(move |(at, item)| Self::new(item, trail.then(Step::Index(at))).even_if_empty())
    }

    pub fn entries(&self) -> impl Iterator<Item = (&'a str, Self)> + use<'a, T> {
        let (entries, trail) = (self.node.map_or(&[][..], Node::entries), self.trail.clone());
        entries.iter().map(move |(key, value)| {
            (key.as_str(), Self::new(value, trail.then(Step::Key(key.clone()))).even_if_empty())
        })
    }

    /// Each value that `keys` lead to, through the items of any list on the way.
    pub fn reach(&self, keys: &[&str]) -> Vec<Self> {
        match (self.node, keys) {
            (None, _) => vec![],
            (Some(list), _) if list.is_list() => self.items().flat_map(|item| item.reach(keys)).collect(),
            (_, [key, rest @ ..]) => self.key(key).reach(rest),
            (_, []) => vec![self.clone()],
        }
    }

    /// For a field in which empty differs from absent.
    pub fn even_if_empty(self) -> Self {
        Self { empty_is_a_value: true, ..self }
    }

    /// The field counts as absent unless `is_read`.
    pub fn only_if(self, is_read: bool) -> Self {
        if is_read { self } else { Self { node: None, ..self } }
    }

    pub fn path(&self) -> FieldPath {
        self.trail.path()
    }

    pub fn node(&self) -> Option<&'a Node> {
        self.node
    }

    pub fn exists(&self) -> bool {
        self.node.is_some()
    }

    /// Whether it is absent, empty text or an empty list. A map is something even with nothing in it.
    pub fn is_empty(&self) -> bool {
        self.node.is_none_or(|node| !node.is_map() && node.text().is_empty() && node.items().is_empty())
    }

    pub fn is_set(&self) -> bool {
        if self.empty_is_a_value { self.exists() } else { !self.is_empty() }
    }

    pub fn text(&self) -> &'a str {
        self.node.map_or("", Node::text)
    }

    /// Its text, or `default` if it is not set.
    pub fn text_or(&self, default: &'a str) -> &'a str {
        if self.is_set() { self.text() } else { default }
    }

    pub fn number(&self) -> Option<i64> {
        self.node?.as_integer()
    }

    pub fn is_true(&self) -> bool {
        self.node.is_some_and(Node::is_true)
    }

    pub fn is_false(&self) -> bool {
        self.node.and_then(Node::as_boolean) == Some(false)
    }

    /// How many items or entries it has.
    pub fn count(&self) -> usize {
        self.node.map_or(0, |node| node.items().len() + node.entries().len())
    }

    /// Whether it is a list with this text in it.
    pub fn lists(&self, text: &str) -> bool {
        self.node.is_some_and(|node| node.items().iter().any(|item| item.text() == text))
    }
}

impl Trail for FieldPath {
    fn then(&self, step: Step) -> Self {
        self.join(step)
    }

    fn path(&self) -> FieldPath {
        self.clone()
    }
}
