//! Scalars in single and double quotes.

use super::{Reader, require};
use crate::yaml::{Style, Text, scan};

impl Reader<'_> {
    /// Leaves the reader after the closing quote.
    pub(super) fn quoted(&mut self, parent: Option<usize>) -> Option<(Text, Style)> {
        let quote = self.byte();
        let (style, escape) = if quote == b'"' { (Style::DoubleQuoted, b'\\') } else { (Style::SingleQuoted, quote) };
        self.joined.clear();
        self.at += 1;
        loop {
            let start = self.at;
            self.at = scan::find(self.text.as_bytes(), start, [quote, escape, b'\n']);
            let stretch = &self.text[start..self.at];
            match self.byte() {
                b'\n' => {
                    self.joined.push_str(stretch.trim_end_matches([' ', '\t']));
                    let line_feeds = self.continue_quoted(parent)?;
                    self.fold(line_feeds);
                }
                b'\\' => {
                    self.joined.push_str(stretch);
                    self.escape(parent)?;
                }
                b'\'' if self.byte_at(self.at + 1) == b'\'' => {
                    self.joined.push_str(&self.text[start..=self.at]);
                    self.at += 2;
                }
                b'\'' | b'"' => {
                    self.at += 1;
                    self.last_end = self.at;
                    if self.joined.is_empty() {
                        return Some((stretch.into(), style));
                    }
                    self.joined.push_str(stretch);
                    return Some((self.joined.as_str().into(), style));
                }
                _ => return None,
            }
        }
    }

    /// Goes to the next line of the scalar, and gives the number of line feeds before it.
    fn continue_quoted(&mut self, parent: Option<usize>) -> Option<usize> {
        let line_feeds = self.skip_line_feeds();
        require(Some(self.column()) > parent && self.byte() != b'\t' && !self.is_at_document_end())?;
        Some(line_feeds)
    }

    fn escape(&mut self, parent: Option<usize>) -> Option<()> {
        self.at += 1;
        let sign = self.byte();
        if sign == b'\n' {
            return require(self.continue_quoted(parent)? == 1);
        }
        self.at += 1;
        let meant = match sign {
            b'"' | b'\\' | b'/' | b' ' => char::from(sign),
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'_' => '\u{A0}',
            b'x' => self.character_code(2)?,
            b'u' => self.character_code(4)?,
            b'U' => self.character_code(8)?,
            _ => return None,
        };
        self.joined.push(meant);
        Some(())
    }

    fn character_code(&mut self, digits: usize) -> Option<char> {
        let code = self.text.get(self.at..self.at + digits).filter(|code| !code.starts_with('+'))?;
        self.at += digits;
        char::from_u32(u32::from_str_radix(code, 16).ok()?)
    }
}
