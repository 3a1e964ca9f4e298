//! Breaks long text into lines that fit.

use super::printable;

/// No line of a diff has more characters than this.
pub const LONGEST_LINE: usize = 200;

/// `text` made printable, in pieces of at most `width` characters. A piece ends after a space where it can, and
/// nothing is left out.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let (text, mut pieces) = (printable(text), vec![]);
    let mut rest = &*text;
    // A piece may start with what a CI runner takes for a command, and then gets one more character.
    while let Some((limit, _)) = rest.char_indices().nth(width - 1) {
        let after_space = rest[..limit].rfind(' ').map(|space| space + 1).filter(|end| *end > limit / 2);
        let (piece, remainder) = rest.split_at(after_space.unwrap_or(limit));
        pieces.push(printable(piece).into_owned());
        rest = remainder;
    }
    pieces.push(printable(rest).into_owned());
    pieces
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn pieces_fit_and_lose_nothing() {
        for text in ["one two three four five six".to_owned(), "é".repeat(25), String::new()] {
            let pieces = wrapped(&text, 10);
            assert!(pieces.iter().all(|piece| piece.chars().count() <= 10), "{pieces:?}");
            assert_eq!(pieces.concat(), text);
        }
    }

    #[test]
    fn a_break_makes_no_command_of_the_text() {
        assert_eq!(wrapped("padding ::error::x", 12), ["padding ", "\\::error::x"]);
    }
}
