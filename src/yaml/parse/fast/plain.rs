//! Scalars without quotes.

use super::lines::END;
use super::{Reader, require};
use crate::yaml::{Node, Style, Text, scan};

impl<'a> Reader<'a> {
    /// Leaves the reader at what ends the text: a key's colon, a comment or the end of the line.
    pub(super) fn first_plain_line(&mut self) -> Option<&'a str> {
        require(self.may_start_plain())?;
        self.plain_line()
    }

    fn may_start_plain(&self) -> bool {
        match self.byte() {
            b'-' | b'?' | b':' => !self.is_blank_at(self.at + 1),
            b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' => false,
            b'\'' | b'"' | b'%' | b'@' | b'`' | END => false,
            _ => true,
        }
    }

    fn plain_line(&mut self) -> Option<&'a str> {
        let start = self.at;
        loop {
            self.at = scan::find(self.text.as_bytes(), self.at, [b'\n', b':', b'#', b'\t']);
            match self.byte() {
                b'\t' => return None,
                b':' if !self.is_blank_at(self.at + 1) => self.at += 1,
                b'#' if self.byte_at(self.at - 1) != b' ' => self.at += 1,
                _ => return Some(self.text_from(start)),
            }
        }
    }

    /// The text from `start` up to the reader, without the spaces at its end.
    fn text_from(&mut self, start: usize) -> &'a str {
        self.last_end = self.at;
        while self.last_end > start && self.byte_at(self.last_end - 1) == b' ' {
            self.last_end -= 1;
        }
        &self.text[start..self.last_end]
    }

    /// The value that has this first line, and goes on over the lines that are indented past `parent`.
    pub(super) fn plain_value(&mut self, first_line: &str, start: usize, parent: usize) -> Option<Node> {
        self.joined.clear();
        loop {
            require(self.byte() != b':')?;
            let line_feeds = self.skip_line_feeds();
            if self.is_line_done() || self.column() <= parent {
                break;
            }
            if self.joined.is_empty() {
                self.joined.push_str(first_line);
            }
            self.fold(line_feeds);
            let line = self.plain_line()?;
            self.joined.push_str(line);
        }
        self.skip_to_content();
        let text = if self.joined.is_empty() { first_line } else { &self.joined };
        self.scalar(text.into(), Style::Plain, start)
    }

    /// One line of text between brackets, where they and commas end it too.
    pub(super) fn plain_in_flow(&mut self) -> Option<Text> {
        let ends_text = |byte| matches!(byte, b',' | b'[' | b']' | b'{' | b'}' | b'\n' | END);
        let start = self.at;
        require(self.may_start_plain() && !matches!(self.byte(), b'?' | b':'))?;
        require(self.byte() != b'-' || !ends_text(self.byte_at(start + 1)))?;
        loop {
            match self.byte() {
                b'\t' => return None,
                b':' if self.is_blank_at(self.at + 1) || ends_text(self.byte_at(self.at + 1)) => break,
                b'#' if self.byte_at(self.at - 1) == b' ' => break,
                byte if ends_text(byte) => break,
                _ => self.at += 1,
            }
        }
        let text = self.text_from(start);
        require(!text.ends_with(" -"))?;
        Some(text.into())
    }
}
