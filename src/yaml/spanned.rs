//! A decoded value that remembers where it was written.

use super::{Node, Text};
use crate::base::source::Span;

/// The span of a value that was left out is that of the map which could have held it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spanned<T = Text> {
    pub value: T,
    pub span: Span,
}

impl Spanned {
    pub fn new(text: impl Into<Text>, span: Span) -> Self {
        Self { value: text.into(), span }
    }

    pub fn text(&self) -> &str {
        &self.value
    }

    /// `None` for empty text, which kustomize reads as "not set".
    pub fn given(&self) -> Option<&str> {
        Some(self.text()).filter(|text| !text.is_empty())
    }

    /// The text as a string that can be written into a resource.
    pub fn node(&self) -> Node {
        Node::string(self.value.clone(), self.span)
    }
}
