//! One value of the tree. Collections are shared until written to, so copying a base is cheap.

use std::mem::discriminant;
use std::sync::Arc;

use super::scalar::{self, Resolved};
use super::{Map, Step, Text};
use crate::base::source::Span;

/// A value, with where and how it was written.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
    pub style: Style,
    /// Copied out of a Secret, so reports must not show it.
    pub secret: bool,
    /// Which overlay wrote this; see `resource::Author`. Zero for everything else.
    pub author: u32,
}

/// What a node holds.
#[derive(Clone, Debug)]
pub enum Value {
    /// The text as written. [`Node::resolve`] gives its type.
    Scalar(Text),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
}

/// How a value was written. For a scalar, that decides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A bare scalar, typed by its text, or a block collection.
    Plain,
    /// A string that a program made, with no quotes of its own.
    Made,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
    Flow,
}

impl Node {
    pub fn new(value: Value, style: Style, span: Span) -> Self {
        Self { value, span, style, secret: false, author: 0 }
    }

    pub fn string(text: impl Into<Text>, span: Span) -> Self {
        Self::new(Value::Scalar(text.into()), Style::Made, span)
    }

    /// A scalar typed by its text, as if it were written without quotes.
    pub fn plain(text: impl Into<Text>, span: Span) -> Self {
        Self::new(Value::Scalar(text.into()), Style::Plain, span)
    }

    pub fn null(span: Span) -> Self {
        Self::plain("null", span)
    }

    pub fn list(items: Vec<Node>, span: Span) -> Self {
        Self::new(Value::List(Arc::new(items)), Style::Plain, span)
    }

    pub fn map(map: Map, span: Span) -> Self {
        Self::new(Value::Map(Arc::new(map)), Style::Plain, span)
    }

    pub fn map_of<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Node)>, span: Span) -> Self {
        Self::map(entries.into_iter().collect(), span)
    }

    /// The text of a scalar of any type.
    pub fn as_scalar(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar; empty for null and for collections.
    pub fn text(&self) -> &str {
        if self.is_null() { "" } else { self.as_scalar().unwrap_or_default() }
    }

    /// `key` as this map spells it, if it has that key in any case.
    pub fn key_in_any_case<'a>(&'a self, key: &'a str) -> &'a str {
        self.entries().iter().find(|(written, _)| written.eq_ignore_ascii_case(key)).map_or(key, |(written, _)| written)
    }

    pub fn as_string(&self) -> Option<&str> {
        if self.resolve() == Some(Resolved::String) { self.as_scalar() } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.resolve()? {
            Resolved::Integer(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// The type and value of a scalar; `None` for a collection.
    pub fn resolve(&self) -> Option<Resolved> {
        let text = self.as_scalar()?;
        Some(if self.style == Style::Plain { scalar::resolve(text) } else { Resolved::String })
    }

    pub fn is_null(&self) -> bool {
        self.style == Style::Plain && matches!(self.as_scalar(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// A key with nothing after its colon.
    pub fn is_blank(&self) -> bool {
        self.style == Style::Plain && self.as_scalar() == Some("")
    }

    pub fn as_boolean(&self) -> Option<bool> {
        match self.resolve()? {
            Resolved::Boolean(truth) => Some(truth),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        self.as_boolean() == Some(true)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_empty_collection(&self) -> bool {
        self.as_scalar().is_none() && !self.has_children()
    }

    pub fn has_children(&self) -> bool {
        !(self.items().is_empty() && self.entries().is_empty())
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.value {
            Value::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(Arc::make_mut(map)),
            _ => None,
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        self.as_list().unwrap_or_default()
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[(Text, Node)] {
        self.as_map().map_or(&[], Map::entries)
    }

    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.entries().iter().map(|(_, value)| value))
    }

    /// Its items or values, each with the step that leads there.
    pub fn steps(&self) -> impl Iterator<Item = (Step, &Node)> {
        let items = self.items().iter().enumerate().map(|(index, item)| (Step::Index(index), item));
        items.chain(self.entries().iter().map(|(key, value)| (Step::Key(key.clone()), value)))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.as_map_mut()?.get_mut(key)
    }

    pub fn dig(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text under `keys`; empty if there is none.
    pub fn text_at(&self, keys: &[&str]) -> &str {
        self.dig(keys).map_or("", Node::text)
    }

    pub fn is_true_at(&self, keys: &[&str]) -> bool {
        self.dig(keys).is_some_and(Node::is_true)
    }

    pub fn items_at(&self, keys: &[&str]) -> &[Node] {
        self.dig(keys).map_or(&[], Node::items)
    }

    pub fn entries_at(&self, keys: &[&str]) -> &[(Text, Node)] {
        self.dig(keys).map_or(&[], Node::entries)
    }

    /// Whether both are one shared collection, which makes them equal without looking inside.
    pub fn shares(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b),
            (Value::Map(a), Value::Map(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Visits this value and everything in it, parents first.
    pub fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        match &mut self.value {
            Value::Scalar(_) => {}
            Value::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| item.for_each_mut(visit)),
            Value::Map(map) => Arc::make_mut(map).values_mut().for_each(|(_, value)| value.for_each_mut(visit)),
        }
    }

    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self)
            || match &self.value {
                Value::Scalar(_) => false,
                Value::List(items) => items.iter().any(|item| item.any(test)),
                Value::Map(map) => map.entries().iter().any(|(_, value)| value.any(test)),
            }
    }

    /// Reads bare `yes`, `no`, `on` and `off` as booleans, as kubectl does.
    pub fn read_as_yaml_1_1(&mut self) {
        self.for_each_mut(&mut |node| {
            if node.style == Style::Plain
                && let Some(truth) = node.as_scalar().and_then(scalar::legacy_boolean)
            {
                node.value = Value::Scalar(if truth { "true" } else { "false" }.into());
            }
        });
    }

    /// Whole numbers and fractions are one type here, as they are in JSON.
    pub fn has_type_of(&self, other: &Node) -> bool {
        let is_number = |node: &Node| matches!(node.resolve(), Some(Resolved::Integer(_) | Resolved::Float(_)));
        let kind = |node: &Node| (discriminant(&node.value), node.resolve().as_ref().map(discriminant));
        kind(self) == kind(other) || (is_number(self) && is_number(other))
    }

    /// For messages.
    pub fn type_name(&self) -> &'static str {
        match self.resolve() {
            Some(Resolved::Null) => "null",
            Some(Resolved::Boolean(_)) => "a boolean",
            Some(Resolved::Integer(_) | Resolved::Float(_)) => "a number",
            Some(Resolved::String) => "a string",
            None if self.is_list() => "a list",
            None => "a map",
        }
    }
}

/// Equality of values: where and how they were written does not count.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            _ if self.shares(other) => true,
            (Value::Scalar(a), Value::Scalar(b)) => {
                let resolved = self.resolve();
                resolved == other.resolve() && (resolved != Some(Resolved::String) || a == b)
            }
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => {
                a.len() == b.len() && a.entries().iter().all(|(key, value)| b.get(key) == Some(value))
            }
            _ => false,
        }
    }
}
