//! For a quick search of a file's text, which an escape such as `"\u006bind"` must not get past.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

/// A stretch of this size stays in the processor's cache, and its memory is used again for the next.
const STRETCH_BYTES: usize = 64 << 10;
/// Most files are smaller than this, and clearing a whole stretch would take longer than their search.
const FIRST_STRETCH_BYTES: usize = 8 << 10;

/// Whether YAML or JSON with this text could hold all the `words`. It may say yes in vain, and never no.
pub fn may_spell(text: &str, words: &[&str]) -> bool {
    is_true_of_a_spelling(text.as_bytes(), |text| words.iter().all(|word| has(text, word)))
}

/// Like [`may_spell`], for one of the `words`, which have no colon, in a file that is not decoded yet.
/// For UTF-16 it always says yes.
pub fn may_spell_any(mut file: impl Read, words: &[&str]) -> io::Result<bool> {
    let is_utf_16 = |text: &[u8]| Encoding::for_bom(text).is_some_and(|(encoding, _)| encoding != UTF_8);
    let has_any = |text: &[u8]| is_utf_16(text) || words.iter().any(|word| has(text, word));
    let (mut buffer, mut filled) = (vec![0; FIRST_STRETCH_BYTES], 0);
    loop {
        let added = file.read(&mut buffer[filled..])?;
        filled += added;
        if added == 0 {
            return Ok(is_true_of_a_spelling(&buffer[..filled], has_any));
        } else if filled < buffer.len() {
            continue;
        }
        // Neither a word nor an escape has a colon in it.
        match memchr::memrchr(b':', &buffer) {
            Some(colon) if is_true_of_a_spelling(&buffer[..colon], has_any) => return Ok(true),
            Some(colon) => {
                buffer.copy_within(colon + 1.., 0);
                filled -= colon + 1;
                buffer.resize(buffer.len().max(STRETCH_BYTES), 0);
            }
            None => buffer.resize(2 * filled, 0),
        }
    }
}

fn has(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

fn is_true_of_a_spelling(text: &[u8], test: impl Fn(&[u8]) -> bool) -> bool {
    test(text) || matches!(spelt_out(text), Cow::Owned(plain) if test(&plain))
}

/// With each escape that can stand for a letter, a slash or nothing replaced, inside quotes or not.
fn spelt_out(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut plain, mut copied) = (vec![], 0);
    for at in memchr::memchr_iter(b'\\', text) {
        if let Some((meaning, rest)) = escape(&text[at + 1..]) {
            plain.extend_from_slice(&text[copied..at]);
            plain.extend(meaning);
            copied = text.len() - rest.len();
        }
    }
    if copied == 0 {
        return text.into();
    }
    plain.extend_from_slice(&text[copied..]);
    plain.into()
}

/// What the text after a backslash stands for, and what follows that.
fn escape(text: &[u8]) -> Option<(Option<u8>, &[u8])> {
    match text {
        [b'/', rest @ ..] => Some((Some(b'/'), rest)),
        [b'\r' | b'\n', ..] => Some((None, text.trim_ascii_start())),
        _ => {
            let code = [&b"x"[..], b"u00", b"U000000"].into_iter().find_map(|sign| text.strip_prefix(sign))?;
            let (digits, rest) = code.split_at_checked(2)?;
            let byte = u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
            (b' '..=0x7f).contains(&byte).then_some((Some(byte), rest))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_escape_is_seen_through() {
        for text in [r"a/kind", r"a\/kind", r"a/\u006bind", r"a/\x6Bind", r"a/\U0000006bind", "a/ki\\\r\n   nd"] {
            assert!(may_spell(text, &["a/kind"]), "{text}");
        }
        assert!(!may_spell(r"a/\u006cind \", &["a/kind"]));
    }

    #[test]
    fn a_word_is_found_wherever_the_stretches_of_a_file_end() {
        let is_in = |file: &[u8]| may_spell_any(file, &["other", "a/kind"]).unwrap();
        for filler in ["a: b\n", "no colon"] {
            let ends = [FIRST_STRETCH_BYTES, STRETCH_BYTES, FIRST_STRETCH_BYTES + STRETCH_BYTES];
            for before in ends.into_iter().flat_map(|end| end - 24..end + 2).chain([0, 5 * STRETCH_BYTES]) {
                let padding = &filler.repeat(STRETCH_BYTES)[..before];
                assert!(is_in(format!("{padding}a/\\u006bi\\\n  nd: {padding}").as_bytes()), "{filler} {before}");
                assert!(!is_in(format!("{padding}a/\\u006ci\\\n  nd: {padding}").as_bytes()), "{filler} {before}");
            }
        }
        assert!(is_in(&"\u{FEFF}a/kind".encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()));
    }
}
