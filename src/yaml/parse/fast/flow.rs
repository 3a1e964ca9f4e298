//! Maps and lists between brackets, which is all of JSON.

use super::{Reader, require};
use crate::yaml::{Node, Style, Text};

impl Reader<'_> {
    /// Leaves the reader just after the value. `parent` is the column of the block collection around it.
    pub(super) fn flow_value(&mut self, parent: Option<usize>) -> Option<Node> {
        let start = self.at;
        let collection = match self.byte() {
            b'[' => self.flow_list(parent)?,
            b'{' => self.flow_map(parent)?,
            _ => {
                let (text, style) = self.flow_scalar(parent)?;
                return self.scalar(text, style, start);
            }
        };
        Some(Node { style: Style::Flow, ..collection })
    }

    fn flow_scalar(&mut self, parent: Option<usize>) -> Option<(Text, Style)> {
        match self.byte() {
            b'"' | b'\'' => self.quoted(parent),
            _ => Some((self.plain_in_flow()?, Style::Plain)),
        }
    }

    fn flow_list(&mut self, parent: Option<usize>) -> Option<Node> {
        let (first_item, start) = (self.items.len(), self.at);
        self.between_brackets(b']', parent, |reader| {
            let item = reader.flow_value(parent)?;
            reader.add_item(item)
        })?;
        Some(self.close_list(first_item, start))
    }

    fn flow_map(&mut self, parent: Option<usize>) -> Option<Node> {
        let (first_entry, start) = (self.entries.len(), self.at);
        self.between_brackets(b'}', parent, |reader| {
            let key_start = reader.at;
            let (text, style) = reader.flow_scalar(parent)?;
            reader.skip_gap();
            require(reader.byte() == b':' && (style != Style::Plain || reader.is_at_sign(b':')))?;
            let key = reader.key(text, style, key_start)?;
            reader.skip_to_flow_content(parent)?;
            let value = reader.flow_value(parent)?;
            reader.add_entry(key, value)
        })?;
        self.close_map(first_entry, start)
    }

    fn between_brackets(
        &mut self,
        closing: u8,
        parent: Option<usize>,
        read_child: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.open_collection()?;
        loop {
            // Past the opening bracket, or a comma.
            self.at += 1;
            self.skip_to_flow_content(parent)?;
            if self.byte() != closing {
                read_child(self)?;
                self.skip_to_flow_content(parent)?;
            }
            if self.byte() == closing {
                self.at += 1;
                self.last_end = self.at;
                return Some(());
            }
            require(self.byte() == b',')?;
        }
    }

    fn skip_to_flow_content(&mut self, parent: Option<usize>) -> Option<()> {
        self.skip_gap();
        if self.is_line_done() {
            self.finish_line()?;
            let closes = matches!(self.byte(), b']' | b'}');
            require(self.indent > parent || (closes && self.indent == parent))?;
        }
        Some(())
    }
}
