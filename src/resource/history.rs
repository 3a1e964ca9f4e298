//! The record of who wrote what.

use crate::base::source::Span;
use crate::yaml::{FieldPath, Node, Step};

/// How narrowly a step chose its resources. A narrower write may override a broader one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breadth {
    Broad,
    AimedPattern,
    Literal,
}

/// An overlay of the command line and the breadth of its step, packed to fit in `Node::author`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Author(u32);

impl Author {
    pub const BASE: Self = Self(0);

    pub fn new(overlay: usize, breadth: Breadth) -> Self {
        Self((overlay as u32 + 1) << 2 | breadth as u32)
    }

    pub fn of(node: &Node) -> Self {
        Self(node.author)
    }

    /// The overlay's position on the command line.
    pub fn overlay(self) -> Option<usize> {
        (self.0 as usize >> 2).checked_sub(1)
    }

    pub fn is_narrower_than(self, other: Self) -> bool {
        self.0 & 3 > other.0 & 3
    }

    pub fn sign(self, value: &mut Node) {
        if self != Self::BASE {
            value.for_each_mut(&mut |node| node.author = self.0);
        }
    }
}

/// The step of a kustomization that makes a write, and the overlay that it runs for.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    pub step: Span,
    pub author: Author,
}

impl Cause {
    pub fn base(step: Span) -> Self {
        Self { step, author: Author::BASE }
    }
}

/// One change to one field, with the values before and after.
#[derive(Clone, Debug)]
pub struct Write {
    /// With list items named by their keys.
    pub path: FieldPath,
    /// Whether the path leads on into YAML that a string holds.
    pub is_inside_text: bool,
    pub old: Option<Node>,
    /// `None` for a removal.
    pub new: Option<Node>,
    /// The line that asked for it.
    pub span: Span,
    pub cause: Cause,
}

impl Write {
    /// Whether the change can still be seen in `body`, perhaps with more added to it since.
    pub fn stands_in(&self, body: &Node) -> bool {
        match (self.path.split_last(), &self.old, &self.new) {
            // Later writes shift positions, so an item without a key is looked for by value.
            (Some((Step::Index(_), list)), old, new) => {
                let holds = |item| {
                    body.reach(list).is_some_and(|list| list.items().iter().any(|found| holds_all_of(found, item)))
                };
                new.as_ref().map_or_else(|| !old.as_ref().is_some_and(holds), holds)
            }
            (_, _, Some(new)) => body.reach(&self.path).is_some_and(|found| holds_all_of(&found, new)),
            (_, _, None) => body.reach(&self.path).is_none(),
        }
    }
}

/// Whether `whole` is `part`, perhaps with more keys and items.
pub fn holds_all_of(whole: &Node, part: &Node) -> bool {
    if whole.shares(part) {
        return true;
    }
    match (whole.as_map(), part.as_map(), whole.as_list(), part.as_list()) {
        (Some(whole), Some(part), ..) => {
            part.entries().iter().all(|(key, value)| whole.get(key).is_some_and(|found| holds_all_of(found, value)))
        }
        (.., Some(whole), Some(part)) => part.iter().all(|item| whole.iter().any(|found| holds_all_of(found, item))),
        _ => whole == part,
    }
}

/// What names an item of a list. A volume may be mounted twice, so its path goes before its name.
pub(super) const ITEM_KEYS: [&str; 7] =
    ["mountPath", "devicePath", "name", "port", "containerPort", "topologyKey", "ip"];

/// Names a list item by its key where it has one, so that the name survives a change of order.
pub fn item_step(item: &Node, index: usize) -> Step {
    let named =
        ITEM_KEYS.iter().find_map(|key| Some((*key, item.get(key)?.as_scalar().filter(|text| !text.is_empty())?)));
    named.map_or(Step::Index(index), |(key, value)| Step::Where(Box::new((key.into(), value.into()))))
}

/// `path` with each position in a list of `root` replaced by the item's key.
pub fn labelled(root: &Node, path: &[Step]) -> FieldPath {
    let mut node = Some(root);
    let label = |step: &Step| {
        node = node.and_then(|node| node.child(step));
        match (step, node) {
            (Step::Index(index), Some(item)) => item_step(item, *index),
            _ => step.clone(),
        }
    };
    FieldPath(path.iter().map(label).collect())
}
