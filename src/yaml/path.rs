//! The address of a value, written `spec.ports[name=https].nodePort`.

use super::{Map, Node, Text};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// One step down from a map or a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(Text),
    Index(usize),
    /// The list item whose field has this value.
    Where(Box<(Text, Text)>),
}

/// The steps from the top of a document to one value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

impl Step {
    pub fn key(key: &str) -> Self {
        Self::Key(key.into())
    }

    /// Reads `key=value`.
    pub fn selector(text: &str) -> Option<Self> {
        text.split_once('=').map(|(key, value)| Self::Where(Box::new((key.into(), value.into()))))
    }

    /// Whether this is a `Where` step that `item` satisfies. An empty key tests the item itself.
    pub fn selects(&self, item: &Node) -> bool {
        let Self::Where(selector) = self else { return false };
        let field = if selector.0.is_empty() { Some(item) } else { item.get(&selector.0) };
        field.and_then(Node::as_scalar) == Some(&selector.1)
    }

    /// The index that this step names in `items`.
    pub fn position(&self, items: &[Node]) -> Option<usize> {
        match self {
            Self::Index(index) => (*index < items.len()).then_some(*index),
            _ => items.iter().position(|item| self.selects(item)),
        }
    }
}

impl FieldPath {
    pub fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| Step::key(key)).collect())
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.iter().cloned().chain([step]).collect())
    }

    pub fn key(&self, key: &str) -> Self {
        self.join(Step::key(key))
    }

    /// Reads the form that `Display` writes. A dot in a key may also be escaped: `data.app\.yaml`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut steps = vec![];
        let mut rest = text;
        while !rest.is_empty() {
            if let Some(bracketed) = rest.strip_prefix('[') {
                let (inner, after) = bracketed.split_once(']')?;
                let quoted = inner.strip_prefix('"').and_then(|inner| inner.strip_suffix('"'));
                let step = quoted.map(Step::key).or_else(|| inner.parse().ok().map(Step::Index));
                steps.push(step.or_else(|| Step::selector(inner)).unwrap_or_else(|| Step::key(inner)));
                rest = after;
            } else {
                let ends_key = |&(at, _): &(usize, &str)| !rest[..at].ends_with('\\');
                let end = rest.match_indices(['.', '[']).find(ends_key).map_or(rest.len(), |(at, _)| at);
                if end > 0 {
                    steps.push(Step::key(&rest[..end].replace("\\.", ".")));
                }
                rest = &rest[end..];
            }
            rest = rest.strip_prefix('.').unwrap_or(rest);
        }
        Some(Self(steps))
    }
}

impl Node {
    pub fn child(&self, step: &Step) -> Option<&Node> {
        match step {
            Step::Key(key) => self.get(key),
            _ => step.position(self.items()).map(|index| &self.items()[index]),
        }
    }

    pub fn child_mut(&mut self, step: &Step) -> Option<&mut Node> {
        match step {
            Step::Key(key) => self.get_mut(key),
            _ => step.position(self.items()).and_then(|index| self.as_list_mut()?.get_mut(index)),
        }
    }

    pub fn at(&self, path: &[Step]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    pub fn at_mut(&mut self, path: &[Step]) -> Option<&mut Node> {
        path.iter().try_fold(self, Node::child_mut)
    }

    /// Like [`Self::at`], but a path may go on into YAML that a string holds.
    pub fn reach(&self, path: &[Step]) -> Option<Node> {
        let Some((step, rest)) = path.split_first() else { return Some(self.clone()) };
        let Some(text) = self.as_scalar() else { return self.child(step)?.reach(rest) };
        let mut inner = super::parse::embedded(text)?.reach(path)?;
        inner.for_each_mut(&mut |node| {
            // Only a string that is a whole file starts at its first byte, and only there do offsets carry over.
            let offset = if self.span.offset() == 0 { node.span.offset() } else { 0 };
            (node.span, node.author, node.secret) = (self.span.plus(offset), self.author, self.secret);
        });
        Some(inner)
    }

    /// Stores `value` at `path` and returns what was there. Absent and null parents are created.
    /// Fails with the length of the path to a value that is in the way, and that value's type.
    pub fn put(&mut self, path: &[Step], value: Node) -> Result<Option<Node>, (usize, &'static str)> {
        let (span, mut node, mut existed) = (value.span, self, true);
        for (depth, step) in path.iter().enumerate() {
            let is_key = matches!(step, Step::Key(_));
            if node.is_null() {
                *node = if is_key { Node::map(Map::default(), span) } else { Node::list(vec![], span) };
            }
            let blocked = (depth, node.type_name());
            node = if let Step::Key(key) = step {
                node.as_map_mut().ok_or(blocked)?.get_or_insert(key, || {
                    existed = false;
                    Node::null(span)
                })
            } else {
                let items = node.as_list_mut().ok_or(blocked)?;
                let index = step.position(items).unwrap_or_else(|| {
                    existed = false;
                    items.push(match step {
                        Step::Where(selector) if !selector.0.is_empty() => {
                            Node::map_of([(selector.0.clone(), Node::plain(selector.1.clone(), span))], span)
                        }
                        _ => Node::null(span),
                    });
                    items.len() - 1
                });
                &mut items[index]
            };
        }
        let old = std::mem::replace(node, value);
        Ok(existed.then_some(old))
    }

    /// The value at `path`, or its closest ancestor that exists.
    pub fn closest(&self, path: &[Step]) -> &Node {
        match path.split_first().and_then(|(step, rest)| Some((self.child(step)?, rest))) {
            Some((child, rest)) => child.closest(rest),
            None => self,
        }
    }

    /// Visits every scalar with its path.
    pub fn for_each_scalar(&self, path: &mut FieldPath, visit: &mut impl FnMut(&FieldPath, &Node)) {
        if self.as_scalar().is_some() {
            return visit(path, self);
        }
        for (step, child) in self.steps() {
            path.push(step);
            child.for_each_scalar(path, visit);
            path.pop();
        }
    }
}

impl From<&[Step]> for FieldPath {
    fn from(steps: &[Step]) -> Self {
        Self(steps.to_vec())
    }
}

impl Deref for FieldPath {
    type Target = Vec<Step>;

    fn deref(&self) -> &Vec<Step> {
        &self.0
    }
}

impl DerefMut for FieldPath {
    fn deref_mut(&mut self) -> &mut Vec<Step> {
        &mut self.0
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.iter().enumerate() {
            match step {
                Step::Key(key) if key.is_empty() || key.contains('=') => write!(f, "[\"{key}\"]")?,
                Step::Key(key) if key.contains(['.', '[']) => write!(f, "[{key}]")?,
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Where(selector) => write!(f, "[{}={}]", selector.0, selector.1)?,
            }
        }
        Ok(())
    }
}

/// Splits at each `separator` that has no backslash before it. A leading one is ignored.
pub fn split_escaped(path: &str, separator: char) -> Vec<Text> {
    let mut parts: Vec<Text> = vec![];
    for part in path.strip_prefix(separator).unwrap_or(path).split([separator]) {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            None => parts.push(part.into()),
        }
    }
    parts
}
