//! The tree as JSON.

use serde::{Serialize, Serializer};

use super::Node;
use super::scalar::Resolved;
use crate::base::source::Span;

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.resolve() {
            Some(Resolved::Null) => serializer.serialize_unit(),
            Some(Resolved::Boolean(truth)) => serializer.serialize_bool(truth),
            Some(Resolved::Integer(number)) => serializer.serialize_i128(number),
            Some(Resolved::Float(number)) => serializer.serialize_f64(number),
            Some(Resolved::String) => serializer.serialize_str(self.as_scalar().unwrap_or_default()),
            None if self.is_list() => serializer.collect_seq(self.items()),
            None => {
                let mut entries: Vec<_> = self.entries().iter().map(|(key, value)| (key.as_str(), value)).collect();
                entries.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(entries)
            }
        }
    }
}

const INFALLIBLE: &str = "keys are strings and integers fit in 64 bits";

pub fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(INFALLIBLE)
}

/// The bytes of it as Go writes it, which are counted without writing them.
pub fn length(node: &Node) -> usize {
    match node.resolve() {
        Some(Resolved::String) => length_of_text(node.text()),
        Some(Resolved::Null) => "null".len(),
        Some(_) => node.text().len(),
        None => {
            let entries: usize =
                node.entries().iter().map(|(key, value)| length_of_text(key) + length(value) + 2).sum();
            let items: usize = node.items().iter().map(|item| length(item) + 1).sum();
            1 + (entries + items).max(1)
        }
    }
}

fn length_of_text(text: &str) -> usize {
    const ADDED_BY_ESCAPE: [u8; 256] = {
        let (mut added, mut byte) = ([0; 256], 0);
        while byte < 256 {
            added[byte] = match byte as u8 {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 1,
                b'<' | b'>' | b'&' | ..b' ' => 5,
                _ => 0,
            };
            byte += 1;
        }
        added
    };
    text.len() + 2 + text.bytes().map(|byte| usize::from(ADDED_BY_ESCAPE[usize::from(byte)])).sum::<usize>()
}

pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect(INFALLIBLE)
}

pub fn to_value(node: &Node) -> serde_json::Value {
    serde_json::to_value(node).expect(INFALLIBLE)
}

/// The key that one part of a JSON pointer stands for.
pub fn pointer_key(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// For a value that stands in no file of the user's.
pub fn from_value(value: &serde_json::Value) -> Node {
    use serde_json::Value;
    match value {
        Value::String(text) => Node::string(text, Span::NONE),
        Value::Array(items) => Node::list(items.iter().map(from_value).collect(), Span::NONE),
        Value::Object(map) => Node::map_of(map.iter().map(|(key, value)| (key, from_value(value))), Span::NONE),
        scalar => Node::plain(scalar.to_string(), Span::NONE),
    }
}

/// Adds the escapes of Go's JSON encoder, on which kustomize's name hashes depend.
pub fn escape_like_go(json: String) -> String {
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(json, |json, c| {
        if json.contains(c) { json.replace(c, &format!("\\u{:04x}", u32::from(c))) } else { json }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_is_that_of_the_text() {
        for text in ["{}", "[[], {a: }]", r#"{"a<b": [1, true, "é\"\n\u0001&"], c: {d: 1.5}}"#] {
            let node = crate::yaml::parse::embedded(text).unwrap();
            assert_eq!(length(&node), escape_like_go(compact(&node)).len(), "{text}");
        }
    }
}
