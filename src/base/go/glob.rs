//! Patterns with wildcards. The programs that we follow use several libraries for them, and no two agree.

use regex::{Regex, RegexBuilder, escape};

/// A compiled pattern larger than this would take too long to run.
const MOST_BYTES: usize = 2 << 20;

/// Whose rules a pattern follows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Go's `path.Match`. No wildcard takes a `/`, and braces are plain text.
    Path,
    /// Flux's variables: the same, but wildcards take `/` too.
    Variable,
    /// A git pathspec: wildcards take `/`, and a directory stands for all below it.
    Pathspec,
    /// The doublestar library: like `Path`, with `{a,b}`, and `**/` for any number of directories, or none.
    DoubleStar,
    /// The gobwas library with no separator: wildcards take `/`, and `{a,b}` works.
    Gobwas,
    /// The same with `/` as its separator, which only `**` takes.
    GobwasPath,
}

/// A pattern that must match the whole of a text.
#[derive(Clone)]
pub struct Glob(Regex);

impl Glob {
    /// The error says what is wrong with the pattern.
    pub fn new(pattern: &str, dialect: Dialect) -> Result<Self, &'static str> {
        let mut expression = translate(pattern, dialect)?;
        if dialect == Dialect::Pathspec {
            expression += &format!("|{}/.*", escape(pattern.trim_end_matches('/')));
        }
        compile(&format!("^(?:{expression})$"), true).map(Self)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// The length of the longest or the shortest start of `text` that matches.
pub fn prefix_length(pattern: &str, dialect: Dialect, text: &str, is_longest: bool) -> Option<usize> {
    let expression = compile(&format!("^(?:{})", translate(pattern, dialect).ok()?), is_longest).ok()?;
    Some(expression.find(text)?.end())
}

fn compile(expression: &str, is_greedy: bool) -> Result<Regex, &'static str> {
    let mut builder = RegexBuilder::new(expression);
    builder.dot_matches_new_line(true).swap_greed(!is_greedy).size_limit(MOST_BYTES);
    builder.build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => "it is too large",
        _ => "a class in brackets is malformed, or braces nest too deep",
    })
}

/// The pattern as a regular expression.
fn translate(pattern: &str, dialect: Dialect) -> Result<String, &'static str> {
    use Dialect::{DoubleStar, Gobwas, GobwasPath, Path};
    let any = if matches!(dialect, Path | DoubleStar | GobwasPath) { "[^/]" } else { "." };
    let has_braces = matches!(dialect, DoubleStar | Gobwas | GobwasPath);
    let (mut expression, mut open_braces, mut rest) = (String::new(), 0, pattern);
    while let Some(next) = take(&mut rest) {
        match next {
            '*' => {
                let after_stars = rest.trim_start_matches('*');
                let is_double = after_stars.len() < rest.len();
                let is_whole_name = (expression.is_empty() || expression.ends_with('/'))
                    && (after_stars.is_empty() || after_stars.starts_with('/'));
                rest = after_stars;
                expression += &match dialect {
                    DoubleStar if is_double && is_whole_name => match take(&mut rest) {
                        Some(_) => "(?:.*/)?".to_owned(),
                        None => ".*".to_owned(),
                    },
                    GobwasPath if is_double => ".*".to_owned(),
                    _ => format!("{any}*"),
                };
            }
            '?' => expression += any,
            '[' => expression += &class(&mut rest, dialect)?,
            '\\' => expression += &literal(take(&mut rest).ok_or("it ends in a backslash")?),
            '{' if has_braces => {
                open_braces += 1;
                expression += "(?:";
            }
            ',' if open_braces > 0 => expression.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                expression.push(')');
            }
            _ => expression += &literal(next),
        }
    }
    if open_braces > 0 { Err("a `{` is not closed") } else { Ok(expression) }
}

/// What follows a `[`, up to and with its `]`.
fn class(rest: &mut &str, dialect: Dialect) -> Result<String, &'static str> {
    const UNCLOSED: &str = "a `[` is not closed";
    let negations: &[char] = match dialect {
        Dialect::Path | Dialect::Variable => &['^'],
        Dialect::Gobwas | Dialect::GobwasPath => &['!'],
        Dialect::Pathspec | Dialect::DoubleStar => &['^', '!'],
    };
    let mut expression = "[".to_owned();
    if let Some(members) = rest.strip_prefix(negations) {
        *rest = members;
        expression.push('^');
    }
    loop {
        match take(rest).ok_or(UNCLOSED)? {
            ']' => return Ok(expression + "]"),
            '-' if !expression.ends_with('-') => expression.push('-'),
            '\\' => expression += &literal(take(rest).ok_or(UNCLOSED)?),
            member => expression += &literal(member),
        }
    }
}

fn take(rest: &mut &str) -> Option<char> {
    let next = rest.chars().next()?;
    *rest = &rest[next.len_utf8()..];
    Some(next)
}

fn literal(character: char) -> String {
    escape(character.encode_utf8(&mut [0; 4]))
}

#[cfg(test)]
mod tests {
    use super::Dialect::{DoubleStar, Gobwas, GobwasPath, Path, Pathspec, Variable};
    use super::*;

    #[test]
    fn the_dialects_differ() {
        let all = [Path, Variable, Pathspec, DoubleStar, Gobwas, GobwasPath];
        for (pattern, text, verdicts) in [
            ("apps/*", "apps/web", "yyyyyy"),
            ("apps/*", "apps/eu/web", "nyynyn"),
            ("apps/**", "apps/eu/web", "nyyyyy"),
            ("**/a.yaml", "a.yaml", "nnnynn"),
            ("apps/{a,b}", "apps/b", "nnnyyy"),
            ("apps/{a,b}", "apps/{a,b}", "yyynnn"),
            ("apps", "apps/web", "nnynnn"),
            ("a?b", "a/b", "nyynyn"),
            ("[^a]", "b", "yyyynn"),
            ("[!a]", "b", "nnyyyy"),
            (r"[a-c]\*.(x)", "b*.(x)", "yyyyyy"),
        ] {
            let verdict = |dialect| if Glob::new(pattern, dialect).unwrap().is_match(text) { 'y' } else { 'n' };
            assert_eq!(String::from_iter(all.map(verdict)), verdicts, "{pattern} and {text}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["[a", "a\\", "{a,b", "[z-a]", "[]"] {
            assert!(Glob::new(pattern, Gobwas).is_err(), "{pattern}");
        }
    }
}
