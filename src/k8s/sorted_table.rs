//! Looks up lines in a generated table of sorted text.

/// As `split_once`, which is slow to start for words as short as these.
pub fn split_at(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

fn split(line: &str) -> (&str, &str) {
    split_at(line, b' ').unwrap_or((line, ""))
}

/// Each line whose first word is `key`, as that word and the rest. The text is searched in halves, since an index
/// of its lines would cost a small run more than all its lookups.
pub fn rows<'a>(table: &'static str, key: &'a str) -> impl Iterator<Item = (&'static str, &'static str)> + use<'a> {
    let (bytes, mut first, mut limit) = (table.as_bytes(), 0, table.len());
    while first < limit {
        let start = memchr::memrchr(b'\n', &bytes[first..first.midpoint(limit)]).map_or(first, |at| first + at + 1);
        let end = memchr::memchr(b'\n', &bytes[start..]).map_or(table.len(), |at| start + at + 1);
        if split(table[start..end].trim_end()).0 < key {
            first = end;
        } else {
            limit = start;
        }
    }
    table[first..].lines().map(split).take_while(move |(found, _)| *found == key)
}

#[cfg(test)]
mod tests {
    use super::rows;

    #[test]
    fn every_line_of_a_key_is_found() {
        let of = |key| rows("a 1\nb\nb 2 3\nbb 4\nd 5\n", key).map(|(_, rest)| rest).collect::<Vec<_>>();
        assert_eq!([of("a"), of("b"), of("bb"), of("d")], [vec!["1"], vec!["", "2 3"], vec!["4"], vec!["5"]]);
        assert!(["", "c", "e"].into_iter().all(|key| of(key).is_empty()));
    }
}
