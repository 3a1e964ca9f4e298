//! The entries of a ConfigMap or Secret, whichever of its maps holds them and however they are encoded.

use std::borrow::Cow;

use super::syntax;
use crate::yaml::{FieldPath, Node, Text};

/// One key of a ConfigMap or Secret.
#[derive(Clone, Copy)]
pub struct DataEntry<'a> {
    /// `data`, `stringData` or `binaryData`.
    pub section: &'static str,
    pub key: &'a Text,
    pub written: &'a Node,
    pub is_base64: bool,
}

/// Of two entries with one key, the later one counts: a Secret's `stringData` wins over its `data`.
pub fn data_entries(holder: &Node) -> impl DoubleEndedIterator<Item = DataEntry<'_>> {
    let sections = match holder.text_at(&["kind"]) {
        "Secret" => [("data", true), ("stringData", false)],
        _ => [("binaryData", true), ("data", false)],
    };
    sections.into_iter().flat_map(move |(section, is_base64)| {
        holder.entries_at(&[section]).iter().map(move |(key, written)| DataEntry { section, key, written, is_base64 })
    })
}

impl<'a> DataEntry<'a> {
    pub fn path(&self) -> FieldPath {
        FieldPath::of(&[self.section, self.key])
    }

    /// `None` if it should be base64, and is not.
    pub fn bytes(&self) -> Option<Cow<'a, [u8]>> {
        let written = self.written.text();
        if self.is_base64 { syntax::base64(written).map(Cow::Owned) } else { Some(written.as_bytes().into()) }
    }

    /// `None` also for bytes that are no text.
    pub fn text(&self) -> Option<String> {
        String::from_utf8(self.bytes()?.into_owned()).ok()
    }
}
