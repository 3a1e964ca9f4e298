//! A field of the resource that is being judged, whether or not it is there.

use super::judge::Judge;
use crate::k8s::api::Releases;
use crate::k8s::quantity::Quantity;
use crate::yaml::{FieldPath, Node, Step};

/// As to the server, a null field is absent, and a null list item or map value is an empty one.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub judge: &'a Judge<'a>,
    node: Option<&'a Node>,
    place: usize,
    /// In most fields, empty text or an empty list means "not set".
    empty_is_a_value: bool,
}

impl<'a> Field<'a> {
    pub(super) fn new(judge: &'a Judge<'a>, node: Option<&'a Node>, place: usize) -> Self {
        Self { judge, node, place, empty_is_a_value: false }
    }

    fn child(self, step: Step, node: Option<&'a Node>) -> Self {
        Self::new(self.judge, node, self.judge.place(self.place, step))
    }

    /// One or more keys, with dots between them.
    pub fn get(self, keys: &str) -> Self {
        keys.split('.').fold(self, Self::key)
    }

    /// One key, which may hold dots.
    pub fn key(self, key: &str) -> Self {
        self.child(Step::key(key), self.node.and_then(|node| node.get(key)).filter(|value| !value.is_null()))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = self.node.map_or(&[][..], Node::items).iter().enumerate();
        items.map(move |(index, item)| self.child(Step::Index(index), Some(item)).even_if_empty())
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.node.map_or(&[][..], Node::entries).iter();
        entries.map(move |(key, value)| (key.as_str(), self.child(Step::Key(key.clone()), Some(value)).even_if_empty()))
    }

    pub fn each(self, rule: impl FnMut(Self)) -> Self {
        self.items().for_each(rule);
        self
    }

    /// Runs `rule` if the field is there.
    pub fn then(self, rule: impl FnOnce(Self)) -> Self {
        if self.exists() {
            rule(self);
        }
        self
    }

    /// For a field in which the server tells empty from absent.
    pub fn even_if_empty(self) -> Self {
        Self { empty_is_a_value: true, ..self }
    }

    /// For a number in which zero means "not set".
    pub fn unless_zero(self) -> Self {
        self.only_if(self.number() != Some(0))
    }

    /// The field counts as absent unless `is_read`.
    pub fn only_if(self, is_read: bool) -> Self {
        Self { node: self.node.filter(|_| is_read), ..self }
    }

    /// For a field that the server drops unread before this minor release, in which its feature is first on.
    pub fn since(self, minor: u8) -> Self {
        self.only_if(self.releases().are_all_since(minor))
    }

    pub fn releases(self) -> Releases {
        self.judge.releases
    }

    pub fn path(self) -> FieldPath {
        self.judge.path_to(self.place)
    }

    pub fn node(self) -> Option<&'a Node> {
        self.node
    }

    pub fn exists(self) -> bool {
        self.node.is_some()
    }

    /// Whether it is absent, empty text or an empty list. A map is something even with nothing in it.
    pub fn is_empty(self) -> bool {
        self.node.is_none_or(|node| !node.is_map() && node.text().is_empty() && node.items().is_empty())
    }

    pub fn is_set(self) -> bool {
        if self.empty_is_a_value { self.exists() } else { !self.is_empty() }
    }

    pub fn text(self) -> &'a str {
        self.node.map_or("", Node::text)
    }

    /// Its text, or the default that the server gives it.
    pub fn text_or(self, default: &'a str) -> &'a str {
        if self.is_set() { self.text() } else { default }
    }

    pub fn number(self) -> Option<i64> {
        self.node?.as_integer()
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::of(self.node?)
    }

    pub fn is_true(self) -> bool {
        self.node.is_some_and(Node::is_true)
    }

    pub fn is_false(self) -> bool {
        self.node.and_then(Node::as_boolean) == Some(false)
    }

    /// How many items or entries it has.
    pub fn count(self) -> usize {
        self.node.map_or(0, |node| node.items().len() + node.entries().len())
    }

    /// Whether it is a list with this text in it.
    pub fn lists(self, text: &str) -> bool {
        self.node.is_some_and(|node| node.items().iter().any(|item| item.text() == text))
    }

    /// Its value as a message may show it.
    pub fn shown(self) -> String {
        self.node.map_or("empty".to_owned(), |value| self.judge.resource.show(&self.path(), value))
    }
}
