//! Maps and lists that go by indentation.
//!
//! Each function leaves the reader at the content of the next line. `parent` is the column of the collection
//! around a value, and `None` for a whole document.

use super::{Key, Reader, require};
use crate::yaml::{Node, Style, Text};

impl Reader<'_> {
    /// A value where a map or list may begin: at the start of a line, or after a dash.
    pub(super) fn block_value(&mut self, parent: Option<usize>) -> Option<Node> {
        let (start, column) = (self.at, self.column());
        match self.byte() {
            b'-' if self.is_blank_at(start + 1) => self.block_list(),
            b'[' | b'{' | b'|' | b'>' => self.inline_value(parent),
            b'"' | b'\'' => {
                let (text, style) = self.quoted(parent)?;
                self.skip_gap();
                if self.is_at_sign(b':') {
                    let key = self.key(text, style, start)?;
                    return self.block_map(key, column);
                }
                require(parent.is_some())?;
                self.finish_line()?;
                self.scalar(text, style, start)
            }
            _ => {
                let line = self.first_plain_line()?;
                if self.byte() == b':' {
                    let key = self.key(line.into(), Style::Plain, start)?;
                    return self.block_map(key, column);
                }
                self.plain_value(line, start, parent?)
            }
        }
    }

    /// A value that is no block map or list.
    fn inline_value(&mut self, parent: Option<usize>) -> Option<Node> {
        let start = self.at;
        match self.byte() {
            b'|' | b'>' => self.block_scalar(parent?),
            b'[' | b'{' | b'"' | b'\'' => {
                let value = self.flow_value(parent)?;
                self.finish_line()?;
                Some(value)
            }
            _ => {
                let line = self.first_plain_line()?;
                self.plain_value(line, start, parent?)
            }
        }
    }

    fn block_map(&mut self, mut key: Key, column: usize) -> Option<Node> {
        self.open_collection()?;
        let (first_entry, start) = (self.entries.len(), key.start);
        loop {
            let value = self.value_after_colon(column)?;
            self.add_entry(key, value)?;
            if self.indent < Some(column) {
                return self.close_map(first_entry, start);
            }
            require(self.indent == Some(column))?;
            key = self.block_key()?;
        }
    }

    fn block_key(&mut self) -> Option<Key> {
        let start = self.at;
        let (text, style) = match self.byte() {
            b'"' | b'\'' => self.quoted(None)?,
            _ => (self.first_plain_line()?.into(), Style::Plain),
        };
        self.skip_gap();
        require(self.is_at_sign(b':'))?;
        self.key(text, style, start)
    }

    fn value_after_colon(&mut self, column: usize) -> Option<Node> {
        self.skip_gap();
        if !self.is_line_done() {
            return self.inline_value(Some(column));
        }
        self.skip_to_content();
        if self.indent > Some(column) {
            self.block_value(Some(column))
        } else if self.indent == Some(column) && self.is_at_sign(b'-') {
            self.block_list()
        } else {
            Some(Node::plain(Text::default(), self.start))
        }
    }

    fn block_list(&mut self) -> Option<Node> {
        self.open_collection()?;
        let (first_item, start, column) = (self.items.len(), self.at, self.column());
        loop {
            self.at += 1;
            self.skip_gap();
            if self.is_line_done() {
                self.skip_to_content();
                require(self.indent > Some(column))?;
            }
            let item = self.block_value(Some(column))?;
            self.add_item(item)?;
            require(self.indent <= Some(column))?;
            if self.indent < Some(column) || !self.is_at_sign(b'-') {
                return Some(self.close_list(first_item, start));
            }
        }
    }
}
