//! Reads the `KEY=value` lines of an env file. Quotes are part of the value, as in kubectl.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::yaml::parse;

/// Each key and value with the start of its line, for text that begins at `start`.
pub fn pairs(text: &str, start: Span) -> Result<Vec<(&str, &str, Span)>> {
    if let Some(conflict) = parse::merge_conflict(text, start) {
        return Err(conflict);
    }
    let (mut pairs, mut offset) = (vec![], 0);
    for whole in text.split_inclusive('\n') {
        let span = start.plus(offset);
        offset += whole.len();
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
        let (key, value) = line.split_once('=').unwrap_or((line, ""));
        if key.contains('\r') {
            let message = "this line holds a carriage return with no line feed after it";
            return Err(
                Diagnostic::error(RuleName::Syntax, span, message).hint("save the file with LF or CRLF line ends")
            );
        } else if !key.is_empty() && !key.starts_with('#') {
            pairs.push((key, value, span));
        }
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_values_as_written_and_skips_comments() {
        let read = pairs("# title\r\n\r\n  A=\"x\" # y\r\nB\nC=a=b\n=lost\nD= z ", Span::NONE).unwrap();
        let read: Vec<_> = read.into_iter().map(|(key, value, _)| (key, value)).collect();
        assert_eq!(read, [("A", "\"x\" # y"), ("B", ""), ("C", "a=b"), ("D", " z ")]);
    }
}
