//! Prints a tree with the bytes that kustomize prints: block style, sorted keys, no comments.

use std::fmt::Write;

use super::scalar::{self, Resolved};
use super::scalar_writer::{self, Position, choose_style, indent, is_break};
use super::{Map, Node, Style, Text, Value, key_order};
use crate::base::source::Span;

/// Longer keys are written in the `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

pub fn to_string(node: &Node) -> String {
    Segment::whole("", node, 0).append_to(String::with_capacity(1024))
}

/// The printed text, and for each printed scalar its byte offset there and its source.
pub fn with_spans(node: &Node) -> (String, Vec<(usize, Span)>) {
    let mut emitter = Emitter { spans: Some(vec![]), ..Emitter::default() };
    emitter.value(node, 0, 0);
    (emitter.out, emitter.spans.unwrap_or_default())
}

/// A stretch of the output that can be printed apart from the rest: some text, and the value after it.
pub struct Segment<'a> {
    lead: Text,
    value: Option<(&'a Node, usize)>,
    /// An estimate of its printed size.
    pub bytes: usize,
}

impl<'a> Segment<'a> {
    pub fn whole(lead: &str, document: &'a Node, bytes: usize) -> Self {
        Self { lead: lead.into(), value: Some((document, 0)), bytes }
    }

    pub fn append_to(&self, text: String) -> String {
        let mut emitter = Emitter { out: text + &self.lead, sorted: Vec::with_capacity(32), ..Emitter::default() };
        if let Some((node, depth)) = self.value {
            emitter.value(node, depth, depth);
        }
        emitter.out
    }
}

/// Prints only the frame of a large document, and leaves each small collection in it for later.
pub fn in_segments<'a>(lead: &str, document: &'a Node) -> Vec<Segment<'a>> {
    let mut emitter = Emitter { out: lead.to_owned(), segments: Some(vec![]), ..Emitter::default() };
    emitter.value(document, 0, 0);
    let rest = Segment { bytes: emitter.out.len(), lead: emitter.out.into(), value: None };
    emitter.segments.into_iter().flatten().chain([rest]).collect()
}

#[derive(Default)]
struct Emitter<'a> {
    out: String,
    /// The sorted entries of every map being printed, innermost last; one buffer serves them all.
    sorted: Vec<&'a (Text, Node)>,
    spans: Option<Vec<(usize, Span)>>,
    segments: Option<Vec<Segment<'a>>>,
}

impl<'a> Emitter<'a> {
    /// Writes a value that starts at `column`, and ends its last line.
    fn value(&mut self, node: &'a Node, column: usize, depth: usize) {
        // Only a value that was written in under 64 KiB knows its length.
        if let Some(segments) = &mut self.segments
            && node.has_children()
            && node.span.end() != node.span
        {
            let bytes = self.out.len() + node.span.end().offset() - node.span.offset();
            segments.push(Segment { lead: self.out.as_str().into(), value: Some((node, depth)), bytes });
            return self.out.clear();
        }
        match &node.value {
            Value::Map(map) if !map.is_empty() => return self.map(map, depth),
            Value::List(items) if !items.is_empty() => return self.list(items, depth),
            _ => {}
        }
        if let Some(spans) = &mut self.spans {
            spans.push((self.out.len(), node.span));
        }
        match node.resolve() {
            None if node.is_list() => self.out.push_str("[]"),
            None => self.out.push_str("{}"),
            Some(Resolved::Null) => self.out.push_str("null"),
            Some(Resolved::Boolean(truth)) => self.out.push_str(if truth { "true" } else { "false" }),
            Some(Resolved::Integer(number)) => write!(self.out, "{number}").expect("a String accepts any write"),
            Some(Resolved::Float(number)) => self.out.push_str(&scalar::format_float(number)),
            Some(Resolved::String) => return self.string(node.as_scalar().unwrap_or_default(), column, depth),
        }
        self.out.push('\n');
    }

    fn string(&mut self, text: &str, column: usize, depth: usize) {
        let style = choose_style(text);
        scalar_writer::write(&mut self.out, text, style, column, Position { indent: depth.max(2), may_fold: true });
        if !(style == Style::Literal && text.ends_with('\n')) {
            self.out.push('\n');
        }
    }

    fn list(&mut self, items: &'a [Node], depth: usize) {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                indent(&mut self.out, depth);
            }
            self.out.push_str("- ");
            self.value(item, depth + 2, depth + 2);
        }
    }

    fn map(&mut self, map: &'a Map, depth: usize) {
        let start = self.sorted.len();
        self.sorted.extend(map.entries());
        key_order::sort(&mut self.sorted[start..]);
        for index in 0..map.len() {
            if index > 0 {
                indent(&mut self.out, depth);
            }
            let (key, value) = self.sorted[start + index];
            self.entry(key, value, depth);
        }
        self.sorted.truncate(start);
    }

    fn entry(&mut self, key: &str, value: &'a Node, depth: usize) {
        // Unquoted, `<<` would be read back as a merge key.
        let style = if key == "<<" { Style::DoubleQuoted } else { choose_style(key) };
        if key.len() > LONGEST_SIMPLE_KEY || (style != Style::Plain && key.contains(is_break)) {
            self.out.push_str("? ");
            self.string(key, depth + 2, depth + 2);
            indent(&mut self.out, depth);
            self.out.push_str(": ");
            return self.value(value, depth + 2, depth + 2);
        }
        let key_start = self.out.len();
        scalar_writer::write(&mut self.out, key, style, depth, Position { indent: 0, may_fold: false });
        if value.has_children() {
            let inner = if value.is_list() { depth } else { depth + 2 };
            self.out.push_str(":\n");
            indent(&mut self.out, inner);
            self.value(value, inner, inner);
        } else {
            self.out.push_str(": ");
            let column =
                depth + if key.is_ascii() { self.out.len() - key_start } else { self.out[key_start..].chars().count() };
            self.value(value, column, depth + 2);
        }
    }
}
