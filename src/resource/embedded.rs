//! YAML or JSON that a string of a resource holds: changing it, and finding the line of a part of it.

use super::{Cause, Resource, Write, labelled};
use crate::base::diagnostic::Result;
use crate::base::source::{Origin, Sources, Span};
use crate::yaml::{FieldPath, Node, Step, Style, parse, restyle};

/// Splits `path` where it leads into a string: the string, the document in it, and the rest of the way.
fn enter<'a>(root: &'a Node, path: &'a [Step]) -> Option<(&'a Node, Node, &'a [Step])> {
    let (step, rest) = path.split_first()?;
    match root.as_scalar() {
        Some(text) => Some((root, parse::embedded(text)?, path)),
        None => enter(root.child(step)?, rest),
    }
}

impl Resource {
    /// Lets `change` work on `document`, which the string at `path` holds, as if that were a resource.
    /// The log gets the inner fields.
    pub fn edit_text(
        &mut self,
        path: &[Step],
        mut document: Node,
        cause: Cause,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let holder = self.body.closest(path).clone();
        let is_concealed = self.conceals(path, &holder);
        document.for_each_mut(&mut |node| node.secret = is_concealed);
        let mut inner = Self { id: self.id.clone(), ..Self::new(document) };
        change(&mut inner)?;
        let Self { body: mut document, log, .. } = inner;
        let Some(span) = log.last().map(|write| write.span) else { return Ok(()) };
        let (outer, mut secret) = (labelled(&self.body, path), holder.secret);
        for write in log {
            // The old value's position keeps the field, and its comment, where they were.
            if let (Some(old), Some(_), Some(new)) = (&write.old, &write.new, document.at_mut(&write.path)) {
                new.span = old.span;
            }
            secret |= write.new.as_ref().is_some_and(|new| new.any(&|node| node.secret));
            self.log.push(Write {
                path: FieldPath([&outer[..], &write.path[..]].concat()),
                is_inside_text: true,
                old: write.old.map(|old| Node { span: holder.span, ..old }),
                ..write
            });
        }
        let mut text = Node { secret, ..Node::string(restyle::reprint(&document, holder.text()), span) };
        cause.author.sign(&mut text);
        self.put(path, text).map(drop)
    }

    /// The line that wrote the value at `path`, or else its closest parent.
    pub fn span_of(&self, path: &[Step]) -> Span {
        self.span_by(path, |holder, _| holder.span)
    }

    /// Like [`Self::span_of`], and finds the line inside a literal block too.
    pub fn exact_span_of(&self, path: &[Step], sources: &Sources) -> Span {
        self.span_by(path, |holder, offset| match holder.style {
            Style::Literal => sources.add(Origin::Inline(holder.span), holder.text().to_owned()).start.plus(offset),
            _ => holder.span,
        })
    }

    /// `inside` places an offset in a string that is only a part of its file.
    fn span_by(&self, path: &[Step], inside: impl Fn(&Node, usize) -> Span) -> Span {
        let Some((_, document, inner)) = enter(&self.body, path) else { return self.body.closest(path).span };
        // The string's own line is that of the last write to any part of it.
        let outer = labelled(&self.body, &path[..path.len() - inner.len()]);
        let path = [outer.0, labelled(&document, inner).0].concat();
        let line_in = |root: &Node, path: &[Step]| match enter(root, path) {
            Some((holder, document, inner)) => match document.closest(inner).span.offset() {
                offset if holder.span.offset() == 0 => holder.span.plus(offset),
                offset => inside(holder, offset),
            },
            None => root.closest(path).span,
        };
        let last_write = self.log.iter().rfind(|write| write.new.is_some() && path.starts_with(&write.path));
        match last_write {
            Some(Write { new: Some(new), path: written, .. }) => line_in(new, &path[written.len()..]),
            _ => line_in(&self.original, &path),
        }
    }
}
