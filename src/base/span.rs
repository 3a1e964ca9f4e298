//! Where a value is written.

use std::hash::{Hash, Hasher};

/// A stretch of a loaded text, which `Sources::locate` turns into a file name and lines. Spans that start at
/// one place are equal, since a value is known by where it starts.
// Packed, it fits in what would be padding in a node of the tree.
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(2))]
pub struct Span {
    /// The position of the text among the sources, from 1.
    source: u32,
    offset: u32,
    /// Zero if the end is not known, or is more than 64 KiB away.
    length: u16,
}

impl Span {
    /// No place in any file, such as a command-line argument.
    pub const NONE: Self = Self { source: 0, offset: 0, length: 0 };

    pub(super) fn start_of_source(index: usize) -> Self {
        Self { source: index as u32 + 1, ..Self::NONE }
    }

    /// The same for all spans in one text.
    pub fn source_index(self) -> Option<usize> {
        (self.source as usize).checked_sub(1)
    }

    /// The point that lies `bytes` after its start.
    pub const fn plus(self, bytes: usize) -> Self {
        Self { source: self.source, offset: self.offset.saturating_add(bytes as u32), length: 0 }
    }

    /// From its start to `end`, which is a point in the same text.
    pub fn up_to(self, end: Self) -> Self {
        Self { length: u16::try_from(end.offset.saturating_sub(self.offset)).unwrap_or(0), ..self }
    }

    /// The point just after it.
    pub fn end(self) -> Self {
        self.plus(usize::from(self.length))
    }

    pub fn offset(self) -> usize {
        self.offset as usize
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        (self.source, self.offset) == (other.source, other.offset)
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source, self.offset).hash(state);
    }
}
