//! Literal (`|`) and folded (`>`) scalars.

use super::lines::END;
use super::{Reader, require};
use crate::yaml::{Node, Style, scan};

/// What becomes of the line feeds after the last line.
#[derive(Clone, Copy, PartialEq)]
enum Chomping {
    Strip,
    KeepOne,
    KeepAll,
}

impl Reader<'_> {
    pub(super) fn block_scalar(&mut self, parent: usize) -> Option<Node> {
        let style = if self.byte() == b'|' { Style::Literal } else { Style::Folded };
        let (chomping, stated_indent) = self.block_header()?;
        let indent = match stated_indent {
            Some(steps) => parent + steps,
            None => self.indent_of_first_line().max(parent + 1),
        };
        self.joined.clear();
        let empty_lines = self.skip_indentation(indent) - 1;
        require(self.column() == indent && !matches!(self.byte(), b'\t' | END))?;
        self.add_line_feeds(empty_lines);

        let start = self.at;
        let line_feeds = self.block_lines(style, indent);
        match chomping {
            Chomping::Strip => {}
            Chomping::KeepOne => self.add_line_feeds(line_feeds.min(1)),
            Chomping::KeepAll => self.add_line_feeds(line_feeds),
        }
        // As in the library, the span takes in the blanks after the text.
        self.last_end = self.at;
        self.skip_to_content();
        self.scalar(self.joined.as_str().into(), style, start)
    }

    /// Leaves the reader at the line feed.
    fn block_header(&mut self) -> Option<(Chomping, Option<usize>)> {
        let (mut chomping, mut indent) = (Chomping::KeepOne, None);
        loop {
            self.at += 1;
            match self.byte() {
                b'-' if chomping == Chomping::KeepOne => chomping = Chomping::Strip,
                b'+' if chomping == Chomping::KeepOne => chomping = Chomping::KeepAll,
                digit @ b'1'..=b'9' if indent.is_none() => indent = Some(usize::from(digit - b'0')),
                b' ' | b'\n' => break,
                _ => return None,
            }
        }
        self.skip_gap();
        if self.byte() == b'#' {
            self.at = self.line_end();
        }
        require(self.byte() == b'\n')?;
        Some((chomping, indent))
    }

    /// An empty line before it counts too.
    fn indent_of_first_line(&self) -> usize {
        let (mut at, mut widest) = (self.at, 0);
        while self.byte_at(at) == b'\n' {
            let line_start = at + 1;
            at = scan::skip_spaces(self.text.as_bytes(), line_start);
            widest = widest.max(at - line_start);
        }
        widest
    }

    /// Like `skip_line_feeds`, but the spaces past `indent` are text.
    fn skip_indentation(&mut self, indent: usize) -> usize {
        let mut line_feeds = 0;
        while self.byte() == b'\n' {
            self.line_start = self.at + 1;
            self.at = scan::skip_spaces(self.text.as_bytes(), self.line_start).min(self.line_start + indent);
            line_feeds += 1;
        }
        line_feeds
    }

    /// Joins the lines, and gives the number of line feeds after the last.
    fn block_lines(&mut self, style: Style, indent: usize) -> usize {
        let is_indented = |byte| matches!(byte, b' ' | b'\t');
        loop {
            let (start, first_byte) = (self.at, self.byte());
            self.at = self.line_end();
            self.joined.push_str(&self.text[start..self.at]);
            let line_feeds = self.skip_indentation(indent);
            if self.column() != indent || self.byte() == END {
                return line_feeds;
            }
            if style == Style::Folded && !is_indented(first_byte) && !is_indented(self.byte()) {
                self.fold(line_feeds);
            } else {
                self.add_line_feeds(line_feeds);
            }
        }
    }
}
