//! Prints a document that lives inside a string, after one of its fields has been replaced.
//!
//! Unlike `emit`, this keeps the order of keys, their quotes and the comments, as kustomize does.

use std::iter::Peekable;

use super::parse::{self, Comment};
use super::scalar::{self, Resolved};
use super::scalar_writer::{self, Position, choose_style, indent};
use super::{Node, Style, Text, json};

/// Prints `document`, an edited `parse::embedded(original)`, as JSON if the original was JSON.
pub fn reprint(document: &Node, original: &str) -> String {
    if original.trim_start().starts_with(['{', '[']) {
        let indented = original.contains('\n') && original.contains("  ");
        return json::escape_like_go(if indented { json::pretty(document) } else { json::compact(document) });
    }
    let mut printer =
        Printer { out: String::new(), original, comments: parse::comments(original).into_iter().peekable() };
    printer.block(document, 0, false);
    printer.comments_before(usize::MAX, 0);
    printer.out.trim().to_owned()
}

struct Printer<'a> {
    out: String,
    original: &'a str,
    comments: Peekable<std::vec::IntoIter<Comment>>,
}

impl Printer<'_> {
    /// Where `node` was in the original text; `None` for a value that was put in afterwards.
    fn offset(node: &Node) -> Option<usize> {
        let offset = node.span.offset();
        (node.span == crate::base::source::Span::NONE.plus(offset)).then_some(offset)
    }

    fn in_order(node: &Node) -> Vec<&(Text, Node)> {
        let mut entries: Vec<_> = node.entries().iter().collect();
        entries.sort_by_key(|(_, value)| Self::offset(value).unwrap_or(usize::MAX));
        entries
    }

    fn comments_before(&mut self, offset: usize, depth: usize) {
        while let Some(comment) = self.comments.next_if(|comment| comment.offset < offset) {
            indent(&mut self.out, depth);
            self.out.push_str(&comment.text);
            self.out.push('\n');
            let next_line = self.original[comment.offset..].lines().nth(1);
            if next_line.is_some_and(|line| line.trim().is_empty()) {
                self.out.push('\n');
            }
        }
    }

    fn end_line(&mut self, node: &Node) {
        let rest = Self::offset(node).and_then(|offset| Some((offset, self.original.get(offset..)?)));
        let line_end = rest.map_or(0, |(offset, rest)| offset + rest.find('\n').unwrap_or(rest.len()));
        if let Some(comment) = self.comments.next_if(|comment| comment.follows_value && comment.offset < line_end) {
            self.out.push(' ');
            self.out.push_str(&comment.text);
        }
        self.out.push('\n');
    }

    fn block(&mut self, node: &Node, depth: usize, mut line_is_open: bool) {
        let entries = Self::in_order(node).into_iter().map(|(key, value)| (Some(key), value));
        for (key, value) in entries.chain(node.items().iter().map(|item| (None, item))) {
            if !std::mem::take(&mut line_is_open) {
                self.comments_before(Self::offset(value).unwrap_or_default(), depth);
                indent(&mut self.out, depth);
            }
            match key {
                Some(key) => self.key(key, value),
                None => self.out.push('-'),
            }
            if value.style == Style::Flow || value.children().next().is_none() {
                self.out.push_str(if value.is_blank() { "" } else { " " });
                self.inline(value, depth + 2, false);
                if !self.out.ends_with('\n') {
                    self.end_line(value);
                }
            } else if key.is_none() {
                self.out.push(' ');
                self.block(value, depth + 2, true);
            } else {
                self.end_line(value);
                self.block(value, if value.is_list() { depth } else { depth + 2 }, false);
            }
        }
    }

    fn key(&mut self, key: &str, value: &Node) {
        let written = Self::offset(value).and_then(|offset| self.original.get(offset..)).unwrap_or_default();
        let style = match written.as_bytes().first() {
            Some(b'"') => Style::DoubleQuoted,
            Some(b'\'') => Style::SingleQuoted,
            _ => Style::Plain,
        };
        self.scalar(key, style, 0, true);
        self.out.push(':');
    }

    fn inline(&mut self, node: &Node, depth: usize, in_flow: bool) {
        if let Some(text) = node.as_scalar() {
            return self.scalar(text, node.style, depth, in_flow);
        }
        let is_list = node.is_list();
        self.out.push(if is_list { '[' } else { '{' });
        let entries = Self::in_order(node).into_iter().map(|(key, value)| (Some(key), value));
        for (index, (key, value)) in entries.chain(node.items().iter().map(|item| (None, item))).enumerate() {
            self.out.push_str(if index > 0 { ", " } else { "" });
            if let Some(key) = key {
                self.key(key, value);
                self.out.push(' ');
            }
            match value.as_scalar() {
                Some(text)
                    if value.as_string().is_some()
                        && value.style != Style::DoubleQuoted
                        && text.contains([',', '[', ']', '{', '}', ':', '?']) =>
                {
                    self.scalar(text, Style::SingleQuoted, depth, true)
                }
                _ => self.inline(value, depth, true),
            }
        }
        self.out.push(if is_list { ']' } else { '}' });
    }

    /// Writes `text` in the `wanted` style, or in the nearest one that keeps its value.
    fn scalar(&mut self, text: &str, wanted: Style, depth: usize, one_line: bool) {
        let needed = choose_style(text);
        let only_typed = scalar::looks_typed(text);
        let style = match (wanted, needed) {
            (Style::DoubleQuoted, _) => wanted,
            (Style::Plain, _) if only_typed => wanted,
            (Style::Made, _) if only_typed && scalar::resolve(text) == Resolved::String => Style::Plain,
            (Style::SingleQuoted, _) if only_typed || needed == Style::Plain => wanted,
            (_, Style::Literal) if one_line => Style::DoubleQuoted,
            (Style::Literal | Style::Folded, Style::Plain) if !one_line => Style::Literal,
            _ => needed,
        };
        scalar_writer::write(&mut self.out, text, style, 0, Position { indent: depth, may_fold: false });
    }
}
