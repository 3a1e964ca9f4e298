//! Our own parser, for the plain YAML that manifests are made of.
//!
//! It gives the library's tree or none. So `None` means, all through this folder, that the text has a fault or
//! something rare, such as an anchor, a tag or a carriage return, and that the library must read it.

mod block;
mod block_scalar;
mod flow;
mod lines;
mod plain;
mod quoted;

use super::budget::Budget;
use crate::base::limits;
use crate::base::source::Span;
use crate::yaml::{Map, Node, Style, Text, Value, scalar, scalar_writer, scan};

/// YAML looks no further than 1,024 characters for the colon after a key.
const LONGEST_KEY: usize = 1000;

/// The documents of one piece of a file, and how deep each is nested.
pub fn documents(text: &str, start: Span, budget: &Budget) -> Option<Vec<(Node, usize)>> {
    if !has_usual_characters(text) {
        return None;
    }
    let mut reader = Reader { text, start, ..Reader::default() };
    let documents = reader.documents()?;
    budget.take_values(reader.values).then_some(documents)
}

fn has_usual_characters(text: &str) -> bool {
    let mut at = 0;
    loop {
        at = scan::find_unusual(text.as_bytes(), at);
        match text[at..].chars().next() {
            None => return true,
            Some(c) if c == '\t' || c > '\u{FFFF}' || scalar_writer::is_printable(c) => at += c.len_utf8(),
            Some(_) => return false,
        }
    }
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    start: Span,
    at: usize,
    line_start: usize,
    /// The column of the first thing on this line. `None` at the end of a document.
    indent: Option<usize>,
    /// Where the last scalar or closing bracket ended. A block collection ends there too.
    last_end: usize,
    depth: usize,
    deepest: usize,
    values: usize,
    /// The children of all the open collections, so that each gets one allocation of the right size.
    items: Vec<Node>,
    entries: Vec<(Text, Node)>,
    /// Where a scalar is put together, if it is not one stretch of the text.
    joined: String,
}

/// A key of a map, and where it starts.
struct Key {
    text: Text,
    start: usize,
}

impl Reader<'_> {
    fn documents(&mut self) -> Option<Vec<(Node, usize)>> {
        let mut documents = vec![];
        self.skip_to_content();
        while self.at < self.text.len() {
            if self.indent.is_none() {
                require(self.byte() == b'-')?;
                self.at += "---".len();
                self.finish_line()?;
            }
            if self.indent.is_some() {
                let document = self.block_value(None)?;
                require(self.indent.is_none())?;
                documents.push((document, std::mem::take(&mut self.deepest)));
            }
            self.count(1)?;
        }
        Some(documents)
    }

    fn count(&mut self, values: usize) -> Option<()> {
        self.values += values;
        require(self.values <= limits::VALUES_PER_FILE)
    }

    /// From `start` to the end of the last value.
    fn span_from(&self, start: usize) -> Span {
        self.start.plus(start).up_to(self.start.plus(self.last_end))
    }

    fn scalar(&self, text: Text, style: Style, start: usize) -> Option<Node> {
        require(style != Style::Plain || !scalar::is_not_finite(&text))?;
        Some(Node::new(Value::Scalar(text), style, self.span_from(start)))
    }

    /// With the reader at the colon.
    fn key(&mut self, text: Text, style: Style, start: usize) -> Option<Key> {
        require(start >= self.line_start && self.at - start <= LONGEST_KEY)?;
        require(style != Style::Plain || !(text == "<<" || scalar::is_not_finite(&text)))?;
        self.at += 1;
        Some(Key { text, start })
    }

    fn add_entry(&mut self, key: Key, mut value: Node) -> Option<()> {
        // A field is reported at its key, which for a block value is on an earlier line.
        value.span = self.span_from(key.start);
        self.entries.push((key.text, value));
        self.count(2)
    }

    fn add_item(&mut self, item: Node) -> Option<()> {
        self.items.push(item);
        self.count(1)
    }

    fn open_collection(&mut self) -> Option<()> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        require(self.depth <= limits::NESTING)
    }

    fn close_map(&mut self, first_entry: usize, start: usize) -> Option<Node> {
        self.depth -= 1;
        let map = Map::of_distinct(self.entries.split_off(first_entry))?;
        Some(Node::map(map, self.span_from(start)))
    }

    fn close_list(&mut self, first_item: usize, start: usize) -> Node {
        self.depth -= 1;
        Node::list(self.items.split_off(first_item), self.span_from(start))
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
