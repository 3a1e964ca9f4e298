//! Moves the reader over spaces, comments and line ends.

use super::{Reader, require};
use crate::yaml::scan;

/// Stands for the end of the text, which has no such byte.
pub const END: u8 = 0;

impl Reader<'_> {
    pub(super) fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub(super) fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    pub(super) fn is_blank_at(&self, at: usize) -> bool {
        matches!(self.byte_at(at), b' ' | b'\n' | END)
    }

    /// Whether the reader is at this sign, with a blank after it.
    pub(super) fn is_at_sign(&self, sign: u8) -> bool {
        self.byte() == sign && self.is_blank_at(self.at + 1)
    }

    pub(super) fn column(&self) -> usize {
        self.at - self.line_start
    }

    pub(super) fn line_end(&self) -> usize {
        scan::find(self.text.as_bytes(), self.at, [b'\n'])
    }

    /// For the gaps inside a line, which are mostly one space or none.
    pub(super) fn skip_gap(&mut self) {
        while self.byte() == b' ' {
            self.at += 1;
        }
    }

    /// Whether the line has nothing more but a comment.
    pub(super) fn is_line_done(&self) -> bool {
        matches!(self.byte(), b'\n' | b'#' | END)
    }

    /// From a line feed to the next byte that is neither that nor a space. Gives the number of line feeds.
    pub(super) fn skip_line_feeds(&mut self) -> usize {
        let mut count = 0;
        while self.byte() == b'\n' {
            self.line_start = self.at + 1;
            self.at = scan::skip_spaces(self.text.as_bytes(), self.line_start);
            count += 1;
        }
        count
    }

    /// Goes to the content of a later line, if this one has no more.
    pub(super) fn finish_line(&mut self) -> Option<()> {
        self.skip_gap();
        require(self.is_line_done() && (self.byte() != b'#' || self.byte_at(self.at - 1) == b' '))?;
        self.skip_to_content();
        Some(())
    }

    /// Goes past blanks and comments to the first thing on a line, and notes its indent.
    pub(super) fn skip_to_content(&mut self) {
        self.skip_gap();
        self.skip_line_feeds();
        while self.byte() == b'#' {
            self.at = self.line_end();
            self.skip_line_feeds();
        }
        self.indent = (!self.is_at_document_end()).then(|| self.column());
    }

    pub(super) fn is_at_document_end(&self) -> bool {
        let is_marker = || matches!(self.text.as_bytes()[self.at..].first_chunk(), Some(b"---" | b"..."));
        self.byte() == END || (self.column() == 0 && is_marker() && self.is_blank_at(self.at + 3))
    }

    /// Adds what a run of line feeds stands for in a folded scalar.
    pub(super) fn fold(&mut self, line_feeds: usize) {
        match line_feeds {
            1 => self.joined.push(' '),
            _ => self.add_line_feeds(line_feeds - 1),
        }
    }

    pub(super) fn add_line_feeds(&mut self, count: usize) {
        for _ in 0..count {
            self.joined.push('\n');
        }
    }
}
