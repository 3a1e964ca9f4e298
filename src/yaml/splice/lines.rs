//! Positions in text, by lines.

pub fn start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// Before the line break.
pub fn end(text: &str, at: usize) -> usize {
    at + text[at..].find(['\r', '\n']).unwrap_or(text.len() - at)
}

pub fn next(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

pub fn column(text: &str, at: usize) -> usize {
    at - start(text, at)
}

pub fn indentation(text: &str, at: usize) -> usize {
    text[start(text, at)..].bytes().take_while(|&byte| byte == b' ').count()
}

pub fn is_first_on_its_line(text: &str, at: usize) -> bool {
    text[start(text, at)..at].trim().is_empty()
}

/// The next thing that is neither blank nor a comment.
pub fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        at = text.len() - text[at..].trim_start_matches([' ', '\t', '\r', '\n']).len();
        if !text[at..].starts_with('#') {
            return at;
        }
        at = next(text, at);
    }
}
