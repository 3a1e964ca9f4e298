//! Writes one string with the quoting and line folding that kustomize would choose.

use super::{Style, scalar, scan};
use std::fmt::Write;

pub const FOLD_AFTER_COLUMN: usize = 80;

/// Where a string is written.
#[derive(Clone, Copy)]
pub struct Position {
    /// Indentation of continuation lines.
    pub indent: usize,
    pub may_fold: bool,
}

/// The style for a string with no style of its own.
pub fn choose_style(text: &str) -> Style {
    let bytes = text.as_bytes();
    let classes = classes_in(bytes);
    if classes & UNUSUAL != 0 && !text.chars().all(is_printable) {
        return Style::DoubleQuoted;
    }
    if classes & NEWLINE != 0 {
        return if text.ends_with(' ') || text.contains(" \n") { Style::DoubleQuoted } else { Style::Literal };
    }
    if scalar::looks_typed(text) {
        return Style::DoubleQuoted;
    }
    let starts_with_indicator = match bytes {
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [first, ..] => CLASSES[usize::from(*first)] & INDICATOR != 0,
        [] => true,
    };
    let has_separator = classes & SEPARATOR != 0 && (text.contains(": ") || text.contains(" #") || text.ends_with(':'));
    if starts_with_indicator || has_separator || text.ends_with(' ') { Style::SingleQuoted } else { Style::Plain }
}

/// The classes of the bytes that matter anywhere in a text, and not only at its start.
fn classes_in(bytes: &[u8]) -> u8 {
    if bytes.len() < scan::STEP {
        return bytes.iter().fold(0, |classes, &byte| classes | CLASSES[usize::from(byte)]);
    }
    let if_found = |position: usize, class: u8| if position < bytes.len() { class } else { 0 };
    if_found(scan::find_unusual(bytes, 0), UNUSUAL)
        | if_found(scan::find(bytes, 0, [b'\n']), NEWLINE)
        | if_found(scan::find(bytes, 0, [b':', b'#']), SEPARATOR)
}

const UNUSUAL: u8 = 1;
const NEWLINE: u8 = 2;
const SEPARATOR: u8 = 4;
const INDICATOR: u8 = 8;

/// One pass over this table rules out most of the checks for most strings.
static CLASSES: [u8; 256] = {
    let mut classes = [UNUSUAL; 256];
    let mut byte = 0x20;
    while byte < 0x7f {
        classes[byte] = match byte as u8 {
            b'#' => SEPARATOR | INDICATOR,
            b':' => SEPARATOR,
            b' ' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!' | b'|' | b'>' => INDICATOR,
            b'\'' | b'"' | b'%' | b'@' | b'`' => INDICATOR,
            _ => 0,
        };
        byte += 1;
    }
    classes[b'\n' as usize] = NEWLINE;
    classes
};

/// kustomize prints U+2028 and U+2029 raw and indents after them, which only YAML 1.1 readers undo.
pub fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{A0}'..='\u{D7FF}' | '\u{E000}'..='\u{FFFD}')
        && !matches!(c, '\u{FEFF}' | '\u{2028}' | '\u{2029}')
}

pub fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

#[inline]
pub fn indent(out: &mut String, columns: usize) {
    const SPACES: &str = "                                                                ";
    let mut left = columns;
    while left > 0 {
        let step = left.min(SPACES.len());
        out.push_str(&SPACES[..step]);
        left -= step;
    }
}

/// Writes `text` at `column`. Only a literal block can end its own line.
pub fn write(out: &mut String, text: &str, style: Style, column: usize, position: Position) {
    match style {
        Style::Literal | Style::Folded => write_literal(out, text, position.indent),
        Style::DoubleQuoted => write_double_quoted(out, text, column, position),
        Style::SingleQuoted => {
            out.push('\'');
            write_folded(out, &text.replace('\'', "''"), column + 1, position);
            out.push('\'');
        }
        _ => write_folded(out, text, column, position),
    }
}

/// Breaks the line at each lone inner space that lies past the folding column.
fn write_folded(out: &mut String, mut rest: &str, mut column: usize, position: Position) {
    while position.may_fold
        && column + rest.len() > FOLD_AFTER_COLUMN
        && let Some(space) = place_to_fold(rest, column)
    {
        out.push_str(&rest[..space]);
        out.push('\n');
        indent(out, position.indent);
        (rest, column) = (&rest[space + 1..], position.indent);
    }
    out.push_str(rest);
}

fn place_to_fold(line: &str, column: usize) -> Option<usize> {
    let mut past_column = line.chars();
    past_column.nth(FOLD_AFTER_COLUMN.saturating_sub(column))?;
    let bytes = line.as_bytes();
    let is_lone_space = |&at: &usize| bytes[at] == b' ' && bytes[at - 1] != b' ' && bytes[at + 1] != b' ';
    (line.len() - past_column.as_str().len()..line.len() - 1).find(is_lone_space)
}

fn write_literal(out: &mut String, text: &str, columns: usize) {
    out.push('|');
    if text.starts_with([' ', '\n']) {
        out.push('2');
    }
    match text.strip_suffix('\n') {
        None => out.push('-'),
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => out.push('+'),
        Some(_) => {}
    }
    out.push('\n');
    let mut start = 0;
    while start < text.len() {
        let end = text.len().min(scan::find(text.as_bytes(), start, [b'\n']) + 1);
        if text.as_bytes()[start] != b'\n' {
            indent(out, columns);
        }
        out.push_str(&text[start..end]);
        start = end;
    }
}

fn write_double_quoted(out: &mut String, text: &str, mut column: usize, position: Position) {
    // kustomize escapes every character of a string that starts with a byte order mark.
    let escape_all = text.starts_with('\u{FEFF}');
    out.push('"');
    column += 1;
    let mut after_space = false;
    for (at, c) in text.char_indices() {
        if escape_all || !is_printable(c) || matches!(c, '\n' | '"' | '\\') {
            let before = out.len();
            write_escape(out, c);
            column += out.len() - before;
        } else if c == ' '
            && position.may_fold
            && !after_space
            && column > FOLD_AFTER_COLUMN
            && at > 0
            && at + 1 < text.len()
        {
            out.push('\n');
            indent(out, position.indent);
            column = position.indent;
            if text[at + 1..].starts_with(' ') {
                out.push('\\');
                column += 1;
            }
        } else {
            out.push(c);
            column += 1;
        }
        after_space = c == ' ';
    }
    out.push('"');
}

fn write_escape(out: &mut String, c: char) {
    out.push('\\');
    let code = u32::from(c);
    // Writing to a String cannot fail.
    let _ = match c {
        '\0' => out.write_char('0'),
        '\x07'..='\r' => out.write_char(char::from(b"abtnvfr"[code as usize - 7])),
        '\x1b' => out.write_char('e'),
        '"' | '\\' => out.write_char(c),
        '\u{85}' => out.write_char('N'),
        '\u{A0}' => out.write_char('_'),
        '\u{2028}' => out.write_char('L'),
        '\u{2029}' => out.write_char('P'),
        ..='\u{FF}' => write!(out, "x{code:02X}"),
        ..='\u{FFFF}' => write!(out, "u{code:04X}"),
        _ => write!(out, "U{code:08X}"),
    };
}
