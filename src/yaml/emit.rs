//! Prints a tree with the bytes that kustomize prints: block style, sorted keys, no comments.

use std::fmt::Write;

use super::scalar::{self, Resolved};
use super::scalar_writer::{self, Position, choose_style, indent, is_break};
use super::{Map, Node, Style, Text, Value, key_order};
use crate::base::source::Span;

/// Longer keys are written in the `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

pub fn to_string(node: &Node) -> String {
    emit(node, None).out
}

/// The printed text, and for each printed scalar its byte offset there and its source.
pub fn with_spans(node: &Node) -> (String, Vec<(usize, Span)>) {
    let emitter = emit(node, Some(vec![]));
    (emitter.out, emitter.spans.unwrap_or_default())
}

fn emit(node: &Node, spans: Option<Vec<(usize, Span)>>) -> Emitter<'_> {
    let mut emitter = Emitter { out: String::with_capacity(1024), sorted: vec![], spans };
    emitter.value(node, 0, 0);
    emitter
}

struct Emitter<'a> {
    out: String,
    /// The sorted entries of every map being printed, innermost last; one buffer serves them all.
    sorted: Vec<&'a (Text, Node)>,
    spans: Option<Vec<(usize, Span)>>,
}

impl<'a> Emitter<'a> {
    /// Writes a value that starts at `column`, and ends its last line.
    fn value(&mut self, node: &'a Node, column: usize, depth: usize) {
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
        if value.children().next().is_some() {
            let inner = if value.is_list() { depth } else { depth + 2 };
            self.out.push_str(":\n");
            indent(&mut self.out, inner);
            self.value(value, inner, inner);
        } else {
            self.out.push_str(": ");
            let column = depth + self.out[key_start..].chars().count();
            self.value(value, column, depth + 2);
        }
    }
}
