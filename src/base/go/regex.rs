//! Regular expressions in Go's syntax. Matching takes time in proportion to the text, so none can hang a run.

use std::ops::Range;
use std::sync::Arc;

use regex::RegexBuilder;
pub use regex::{Captures, Regex, escape as quote};
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::syntax;
use regex_syntax::ast::ErrorKind;

use crate::base::memo::Once;

/// A compiled pattern larger than this, times the length of a text, would take too long to run.
const MOST_BYTES: usize = 2 << 20;
const LONGEST_TEXT: usize = 1 << 20;

/// The error says in one line what is wrong with the pattern.
pub fn compile(pattern: &str) -> Result<Regex, String> {
    let translated = translate(pattern);
    let compiled = RegexBuilder::new(&translated).octal(true).size_limit(MOST_BYTES).build();
    compiled.map_err(|_| complaint(&translated))
}

/// A pattern whose first group picks a part of a few short texts. It is compiled in half the time of a [`Regex`].
pub struct GroupPattern(PikeVM);

impl GroupPattern {
    pub fn compile(pattern: &str) -> Result<Self, String> {
        let (translated, mut builder) = (translate(pattern), PikeVM::builder());
        builder.syntax(syntax::Config::new().octal(true));
        builder.thompson(thompson::Config::new().nfa_size_limit(Some(MOST_BYTES)));
        builder.build(&translated).map(Self).map_err(|_| complaint(&translated))
    }

    pub fn has_group(&self) -> bool {
        self.0.get_nfa().group_info().all_group_len() > 1
    }

    /// For each match, where its first group lies, if that took part.
    pub fn groups_in(&self, text: &str) -> Vec<Option<Range<usize>>> {
        let mut cache = self.0.create_cache();
        self.0.captures_iter(&mut cache, text).map(|found| Some(found.get_group(1)?.range())).collect()
    }
}

/// For a pattern that is written in our own source.
pub fn fixed(pattern: &'static str) -> Regex {
    compile(pattern).expect("our own patterns are valid")
}

/// True only for the faults that Go surely finds too.
pub fn is_malformed(pattern: &str) -> bool {
    use ErrorKind::{ClassUnclosed, GroupUnclosed, GroupUnopened, RepetitionMissing, UnsupportedLookAround};
    let parsed = regex_syntax::ast::parse::ParserBuilder::new().octal(true).build().parse(&translate(pattern));
    parsed.is_err_and(|error| {
        matches!(
            error.kind(),
            ClassUnclosed | GroupUnclosed | GroupUnopened | RepetitionMissing | UnsupportedLookAround
        )
    })
}

/// The crate's own message quotes the translation, which the user did not write.
fn complaint(translated: &str) -> String {
    match regex_syntax::ParserBuilder::new().octal(true).build().parse(translated) {
        Err(regex_syntax::Error::Parse(error)) if *error.kind() == ErrorKind::GroupUnclosed => {
            "found open group without closing ')'".to_owned()
        }
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        _ => "it is too large".to_owned(),
    }
}

/// Compiled patterns, for a caller that meets the same ones again and again.
#[derive(Default)]
pub struct Patterns(Once<String, Option<Arc<Regex>>>);

impl Patterns {
    /// The pattern, for a search of `text`. `None` if it does not compile, or the text is too long to search.
    pub fn for_search(&self, pattern: &str, text: &str) -> Option<Arc<Regex>> {
        if text.len() > LONGEST_TEXT {
            return None;
        }
        self.0.get_or_make(pattern.to_owned(), || compile(pattern).ok().map(Arc::new))
    }

    /// `None` if it cannot be told.
    pub fn matches(&self, pattern: &str, text: &str) -> Option<bool> {
        Some(self.for_search(pattern, text)?.is_match(text))
    }
}

/// In Go, `\d`, `\w`, `\s` and `\b` are ASCII, classes do not nest, and a brace that starts no count is itself.
fn translate(pattern: &str) -> String {
    let (mut rust, mut rest) = (String::new(), pattern);
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            '\\' if rest.starts_with('Q') => {
                let (literal, after) = rest[1..].split_once("\\E").unwrap_or((&rest[1..], ""));
                rust += &regex::escape(literal);
                rest = after;
            }
            '\\' => rust += &escape(&mut rest),
            '[' => rust += &class(&mut rest),
            '{' if !starts_a_count(rest) => rust += "\\{",
            _ => rust.push(first),
        }
    }
    rust
}

fn starts_a_count(rest: &str) -> bool {
    rest.split_once('}').is_some_and(|(count, _)| {
        count.starts_with(|first: char| first.is_ascii_digit())
            && count.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
    })
}

/// Takes what follows a backslash.
fn escape(rest: &mut &str) -> String {
    let Some(letter) = rest.chars().next() else { return "\\".to_owned() };
    let has_argument = matches!(letter, 'p' | 'P' | 'x') && rest[1..].starts_with('{');
    let length = if has_argument { rest.find('}').map_or(rest.len(), |end| end + 1) } else { letter.len_utf8() };
    let (written, after) = rest.split_at(length);
    *rest = after;
    match letter {
        'd' => "[0-9]".to_owned(),
        'D' => "[^0-9]".to_owned(),
        'w' => "[0-9A-Za-z_]".to_owned(),
        'W' => "[^0-9A-Za-z_]".to_owned(),
        's' => "[\\t\\n\\f\\r ]".to_owned(),
        'S' => "[^\\t\\n\\f\\r ]".to_owned(),
        'b' | 'B' => format!("(?-u:\\{letter})"),
        _ if letter.is_ascii_alphanumeric() => format!("\\{written}"),
        _ => regex::escape(written),
    }
}

/// Takes a class, from after its `[`.
fn class(rest: &mut &str) -> String {
    let mut rust = String::from("[");
    if let Some(after) = rest.strip_prefix('^') {
        rust.push('^');
        *rest = after;
    }
    let mut is_first = true;
    while !rest.is_empty() && (is_first || !rest.starts_with(']')) {
        is_first = false;
        let member = class_member(rest);
        rust += &member;
        let starts_range = !member.starts_with('[') && rest.starts_with('-') && !rest.starts_with("-]");
        if starts_range {
            *rest = &rest[1..];
            rust += &format!("-{}", class_member(rest));
        }
    }
    rest.strip_prefix(']').map_or(rust.clone(), |after| {
        *rest = after;
        rust + "]"
    })
}

fn class_member(rest: &mut &str) -> String {
    let named = if rest.starts_with("[:") { rest.find(":]").map(|end| end + 2) } else { None };
    let (written, after) = rest.split_at(named.or(rest.chars().next().map(char::len_utf8)).unwrap_or(0));
    *rest = after;
    match written {
        "\\" => escape(rest),
        _ if named.is_some() => written.to_owned(),
        _ => regex::escape(written),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_patterns_as_go_does() {
        let cases = [
            (r"^\d+$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^a{,2}$", "a{,2}", "aa"),
            (r"^[[a&&b]+$", "[&b", "c"),
            (r"^[^]x]$", "a", "]"),
            (r"^\Qa.b\E\/\<$", "a.b/<", "axb/<"),
            (r"^[[:alpha:]+--]{2}\pL$", "a,é", "a.é"),
        ];
        let patterns = Patterns::default();
        for (pattern, fitting, other) in cases {
            assert_eq!(
                [fitting, other].map(|text| patterns.matches(pattern, text)),
                [Some(true), Some(false)],
                "{pattern}"
            );
        }
        assert_eq!(patterns.matches("(?=a)", "a"), None);
    }
}
