//! For a quick search of a file's text, which an escape such as `"\u006bind"` must not get past.

use crate::base::go::regex::{self, Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

/// Whether YAML or JSON with this text could hold all the `words`. It may say yes in vain, and never no.
pub fn may_spell(text: &str, words: &[&str]) -> bool {
    let has_all =
        |text: &str| words.iter().all(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some());
    has_all(text) || matches!(spelt_out(text), Cow::Owned(plain) if has_all(&plain))
}

/// With each escape that can stand for a letter, a slash or nothing replaced, inside quotes or not.
fn spelt_out(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| regex::fixed(r"^(?:(?:x|u00|U000000)([2-7][[:xdigit:]])|(/)|[\r\n]+[ \t]*)"));
    let meaning = |escape: &Captures<'_>| match escape.get(1) {
        Some(code) => u8::from_str_radix(code.as_str(), 16).ok().map(char::from),
        None => escape.get(2).map(|_| '/'),
    };
    let (mut plain, mut copied) = (String::new(), 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let rest = &text[at + 1..];
        if rest.starts_with(['x', 'u', 'U', '/', '\r', '\n'])
            && let Some(escape) = ESCAPE.captures(rest)
        {
            plain += &text[copied..at];
            plain.extend(meaning(&escape));
            copied = at + 1 + escape[0].len();
        }
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::may_spell;

    #[test]
    fn each_escape_is_seen_through() {
        for text in [r"a/kind", r"a\/kind", r"a/\u006bind", r"a/\x6Bind", r"a/\U0000006bind", "a/ki\\\r\n   nd"] {
            assert!(may_spell(text, &["a/kind"]), "{text}");
        }
        assert!(!may_spell(r"a/\u006cind \", &["a/kind"]));
    }
}
