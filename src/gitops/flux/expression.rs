//! Flux's `${NAME}` in all its forms.

use crate::base::go::glob::{self, Dialect};
use crate::base::limits;

/// The longest pattern with wildcards, and the longest value for one. The time is their product.
const LONGEST_MATCHED: usize = 4 << 10;

/// Why an expression cannot be filled in.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    Malformed,
    TooLarge,
}

/// Gives a variable's value from its name, and from whether a default follows. `None` is a value that is not known.
pub type Resolve<'a> = &'a mut dyn FnMut(&str, bool) -> Option<String>;

/// The text with each expression replaced, and whether all were known. One that is not stays as written.
pub fn expand(text: &str, resolve: Resolve<'_>) -> Result<(String, bool), Fault> {
    let (mut reader, mut expanded, mut is_known) =
        (Reader { rest: text, resolve, depth: 0, resolved: 0 }, String::new(), true);
    while let Some(at) = reader.rest.find('$') {
        expanded += &reader.rest[..at];
        reader.rest = &reader.rest[at..];
        let from_here = reader.rest;
        if reader.skip("${") {
            let value = reader.expression()?;
            is_known &= value.is_some();
            expanded += value.as_deref().unwrap_or(&from_here[..from_here.len() - reader.rest.len()]);
        } else {
            _ = reader.skip("$$") || reader.skip("$");
            expanded.push('$');
        }
        if expanded.len() > limits::EXPANDED_BYTES {
            return Err(Fault::TooLarge);
        }
    }
    Ok((expanded + reader.rest, is_known))
}

struct Reader<'a> {
    rest: &'a str,
    resolve: Resolve<'a>,
    depth: usize,
    /// The bytes of all the values that it has looked up, of which little may be left in the result.
    resolved: usize,
}

impl Reader<'_> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Result<(), Fault> {
        if self.skip(prefix) { Ok(()) } else { Err(Fault::Malformed) }
    }

    /// What follows `${`, up to and with its `}`.
    fn expression(&mut self) -> Result<Option<String>, Fault> {
        const OPERATORS: [&str; 18] =
            [":=", ":-", ":+", ":?", "=", ":", ",,", ",", "^^", "^", "##", "#", "%%", "%", "//", "/#", "/%", "/"];
        let wants_length = self.skip("#");
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(length);
        if name.is_empty() {
            return Err(Fault::Malformed);
        }
        self.rest = rest;
        let operator = OPERATORS.into_iter().find(|operator| !wants_length && self.skip(operator)).unwrap_or_default();
        let has_default = matches!(operator, ":=" | ":-" | ":+" | ":?" | "=");
        let (first, second) = match operator {
            "" | "," | ",," | "^" | "^^" => (Some(String::new()), Some(String::new())),
            ":" => (
                self.argument(&[':', '}'], false)?,
                if self.skip(":") { self.argument(&['}'], false)? } else { Some(String::new()) },
            ),
            "/" | "//" | "/#" | "/%" => {
                (self.argument(&['/'], true)?, self.expect("/").and_then(|()| self.argument(&['}'], true))?)
            }
            _ => (self.argument(&['}'], false)?, Some(String::new())),
        };
        self.expect("}")?;
        let value = (self.resolve)(name, has_default);
        self.resolved += value.as_ref().map_or(0, String::len);
        if self.resolved > limits::EXPANDED_BYTES {
            return Err(Fault::TooLarge);
        }
        match (value, first, second) {
            (Some(value), default, _) if has_default => Ok(if value.is_empty() { default } else { Some(value) }),
            (Some(value), ..) if wants_length => Ok(Some(value.len().to_string())),
            (Some(value), Some(first), Some(second)) => apply(operator, value, &first, &second).map(Some),
            _ => Ok(None),
        }
    }

    fn argument(&mut self, ends: &[char], has_escapes: bool) -> Result<Option<String>, Fault> {
        let (mut text, mut is_known) = (String::new(), true);
        self.depth += 1;
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            if self.depth > limits::NESTING || text.len() > limits::EXPANDED_BYTES {
                return Err(Fault::TooLarge);
            } else if let Some(escape) =
                ["$$", r"\/", r"\\"].into_iter().find(|escape| has_escapes && self.skip(escape))
            {
                text += &escape[1..];
            } else if self.skip("${") {
                let value = self.expression()?;
                is_known &= value.is_some();
                text += &value.unwrap_or_default();
            } else {
                text.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        self.depth -= 1;
        Ok(is_known.then_some(text))
    }
}

fn apply(operator: &str, value: String, first: &str, second: &str) -> Result<String, Fault> {
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    Ok(match operator {
        "," => head.to_lowercase() + tail,
        ",," => value.to_lowercase(),
        "^" => head.to_uppercase() + tail,
        "^^" => value.to_uppercase(),
        ":" => part(&value, first, second).unwrap_or(value),
        "#" | "##" => without_prefix(&value, first, operator == "##")?.to_owned(),
        "%" | "%%" => reversed(without_prefix(&reversed(&value), &reversed(first), operator == "%%")?),
        "/" => value.replacen(first, second, 1),
        "//" if value.matches(first).count().saturating_mul(second.len()) > limits::EXPANDED_BYTES => {
            return Err(Fault::TooLarge);
        }
        "//" => value.replace(first, second),
        "/#" => value.strip_prefix(first).map(|rest| format!("{second}{rest}")).unwrap_or(value),
        "/%" => value.strip_suffix(first).map(|rest| format!("{rest}{second}")).unwrap_or(value),
        _ => value,
    })
}

/// Positions count bytes, and a negative start counts from the end.
fn part(value: &str, start: &str, length: &str) -> Option<String> {
    let start: isize = start.parse().ok()?;
    let start =
        if start < 0 { value.len().saturating_add_signed(start) } else { start.unsigned_abs().min(value.len()) };
    let length = if length.is_empty() { usize::MAX } else { length.parse().ok()? };
    Some(String::from_utf8_lossy(&value.as_bytes()[start..start.saturating_add(length).min(value.len())]).into_owned())
}

fn without_prefix<'a>(value: &'a str, pattern: &str, is_greedy: bool) -> Result<&'a str, Fault> {
    if !pattern.contains(['*', '?', '[', '\\']) {
        return Ok(value.strip_prefix(pattern).unwrap_or(value));
    } else if value.len().max(pattern.len()) > LONGEST_MATCHED {
        return Err(Fault::TooLarge);
    }
    let end = match glob::prefix_length(pattern, Dialect::Variable, value, is_greedy) {
        // Flux tries no empty prefix, so `*` alone takes one character.
        Some(0) => value.ceil_char_boundary(1),
        end => end.unwrap_or(0),
    };
    Ok(value.get(end..).unwrap_or(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<(String, bool), Fault> {
        expand(text, &mut |name, has_default| match name {
            "HOST" => Some("shop.Example.org".to_owned()),
            "IMAGE" => Some("registry.example.org/team/shop".to_owned()),
            "EMPTY" => Some(String::new()),
            "UNSET" if has_default => Some(String::new()),
            _ => None,
        })
    }

    #[test]
    fn every_form() {
        for (text, wanted) in [
            ("a ${HOST} $HOST $$ $${HOST} $", "a shop.Example.org $HOST $ ${HOST} $"),
            ("${#HOST} ${HOST^} ${HOST^^} ${HOST,,}", "16 Shop.Example.org SHOP.EXAMPLE.ORG shop.example.org"),
            ("${HOST:5} ${HOST:0:4} ${HOST:99} ${HOST:x}", "Example.org shop  shop.Example.org"),
            (
                "${HOST#*.} ${HOST##*.} ${HOST%.*} ${HOST%%.*} ${HOST#shop}",
                "Example.org org shop.Example shop .Example.org",
            ),
            (
                r"${HOST/./-} ${HOST//./\/} ${HOST/#shop/www} ${HOST/%.org/}",
                "shop-Example.org shop/Example/org www.Example.org shop.Example",
            ),
            ("${UNSET:=a} ${EMPTY:-b} ${UNSET=c} ${UNSET:=${EMPTY:=d}e} ${UNSET:=}", "a b c de "),
            (
                "${HOST#*} ${HOST##*} ${HOST##*e*.} ${HOST#*x?} ${HOST##*q}",
                "hop.Example.org  org mple.org shop.Example.org",
            ),
            ("${IMAGE##*/} ${IMAGE#*/} ${IMAGE%%/*} ${IMAGE##*m?}", "shop team/shop registry.example.org shop"),
            ("${HOST:+other} ${HOST:=${FAR}}", "shop.Example.org shop.Example.org"),
        ] {
            assert_eq!(expanded(text), Ok((wanted.to_owned(), true)), "{text}");
        }
    }

    #[test]
    fn what_is_not_known_stays_as_written() {
        assert_eq!(
            expanded("${HOST:0:4}.${FAR:=a}${UNSET:=${FAR}}"),
            Ok(("shop.${FAR:=a}${UNSET:=${FAR}}".to_owned(), false))
        );
    }

    #[test]
    fn faults() {
        for text in ["${a.b}", "${a[0]}", "${HOST-d}", "${}", "${HOST", "${HOST/a}", "${{ a }}"] {
            assert_eq!(expanded(text), Err(Fault::Malformed), "{text}");
        }
        assert_eq!(expanded(&"${UNSET:=".repeat(5000)), Err(Fault::TooLarge));
    }
}
