//! Prints a new value in the manner of the file that it goes into.

use super::layout::{Layout, Shape};
use super::lines;
use crate::yaml::scalar_writer::{self, Position, choose_style};
use crate::yaml::{Node, Style, json, scalar};

/// The indentation and style that a file uses.
#[derive(Clone, Copy)]
pub struct Manner {
    /// How far a map, and a list, stand to the right of their key.
    map_indent: usize,
    list_indent: usize,
    is_json: bool,
    /// A comment that follows a new literal block, and is indented as far, would become part of it.
    pub avoids_blocks: bool,
}

impl Manner {
    pub fn of(text: &str, document: Option<&Layout>) -> Self {
        let first_indent = |of_map| document.and_then(|document| first_indent(text, document, of_map));
        let is_json = document.is_some_and(|root| {
            matches!(&root.shape, Shape::Flow(children) if children.iter().all(|one| text[one.start..].starts_with('"')))
        });
        Self {
            map_indent: first_indent(true).unwrap_or(2),
            list_indent: first_indent(false).unwrap_or(0),
            is_json,
            avoids_blocks: false,
        }
    }

    /// An entry, or with no key an item, that starts in `column`. It has no indentation before it and no break after it.
    pub fn child(self, key: Option<&str>, value: &Node, column: usize) -> String {
        let indicator = key.map_or("-".to_owned(), |key| self.key(key) + ":");
        indicator + &self.after_indicator(value, column, key.is_none())
    }

    /// What follows the colon or dash of a child that starts in `column`.
    pub fn after_indicator(self, value: &Node, column: usize, is_item: bool) -> String {
        if value.as_scalar().is_some() {
            return format!(" {}", self.scalar(value, Some(column + self.map_indent.max(2))));
        } else if value.style == Style::Flow || value.is_empty_collection() {
            return format!(" {}", self.flow(value));
        }
        let indent = if value.is_map() { self.map_indent } else { self.list_indent };
        let column = column + if is_item { 2 } else { indent };
        let margin = format!("\n{:column$}", "");
        let children: Vec<_> = children_of(value).map(|(key, value)| self.child(key, value, column)).collect();
        [if is_item { " " } else { &margin }, &children.join(&margin)].concat()
    }

    pub fn flow_member(self, key: Option<&str>, value: &Node) -> String {
        key.map_or(String::new(), |key| self.key(key) + ": ") + &self.flow(value)
    }

    pub fn flow(self, value: &Node) -> String {
        if value.as_scalar().is_some() {
            return self.scalar(value, None);
        }
        let children: Vec<_> = children_of(value).map(|(key, value)| self.flow_member(key, value)).collect();
        if value.is_map() { format!("{{{}}}", children.join(", ")) } else { format!("[{}]", children.join(", ")) }
    }

    pub fn key(self, key: &str) -> String {
        self.scalar(&Node::string(key, Default::default()), None)
    }

    /// `indent` is that of a literal block, and `None` where the value must fit in a flow collection.
    pub fn scalar(self, value: &Node, indent: Option<usize>) -> String {
        if self.is_json {
            return json::compact(value);
        }
        let Some(text) = value.as_string() else {
            return if value.is_blank() { json::compact(value) } else { value.as_scalar().unwrap_or_default().into() };
        };
        // Blank lines at either end of a block depend on what is around it.
        let fits_a_block =
            indent.is_some() && !self.avoids_blocks && !text.starts_with([' ', '\n']) && !text.ends_with("\n\n");
        let style = match (value.style, choose_style(text)) {
            (Style::DoubleQuoted, _) => Style::DoubleQuoted,
            (Style::Plain, _) if scalar::looks_typed(text) => Style::Plain,
            (_, Style::Literal) if !fits_a_block => Style::DoubleQuoted,
            (Style::SingleQuoted, Style::Plain) => Style::SingleQuoted,
            (_, Style::Plain) if indent.is_none() && text.contains([',', '[', ']', '{', '}', '?']) => {
                Style::SingleQuoted
            }
            (_, needed) => needed,
        };
        let mut out = String::new();
        scalar_writer::write(&mut out, text, style, 0, Position { indent: indent.unwrap_or(0), may_fold: false });
        out.trim_end_matches('\n').to_owned()
    }
}

pub fn children_of(value: &Node) -> impl Iterator<Item = (Option<&str>, &Node)> {
    let entries = value.entries().iter().map(|(key, value)| (Some(key.as_str()), value));
    entries.chain(value.items().iter().map(|item| (None, item)))
}

fn first_indent(text: &str, layout: &Layout, of_map: bool) -> Option<usize> {
    layout.children().iter().find_map(|child| match &child.value.shape {
        Shape::Block(inner) if child.key.is_some() && inner.first()?.key.is_some() == of_map => {
            lines::column(text, inner[0].start).checked_sub(lines::column(text, child.start))
        }
        _ => first_indent(text, &child.value, of_map),
    })
}
