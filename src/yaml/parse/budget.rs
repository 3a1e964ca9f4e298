//! Holds a file to the limits, though its pieces are read apart and by either parser.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::RepeatedKeys;
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::Span;
use crate::yaml::{Extent, Node, Text};

/// Values are added to the file's shared count in batches of this many.
pub const COUNT_BATCH: usize = 4096;

/// What all the pieces of one file have used up.
#[derive(Default)]
pub struct Budget {
    file_bytes: usize,
    values: AtomicUsize,
    expanded_values: AtomicUsize,
    expanded_bytes: AtomicUsize,
    indentation: AtomicUsize,
    /// `None` if one is an error.
    repeated_keys: Option<Mutex<RepeatedKeys>>,
}

impl Budget {
    pub fn for_file(text: &str) -> Self {
        Self { file_bytes: text.len(), ..Self::default() }
    }

    pub fn allowing_repeated_keys(self) -> Self {
        Self { repeated_keys: Some(Mutex::default()), ..self }
    }

    /// Notes a key that its map already has, and says whether that is allowed.
    pub fn repeat_key(&self, key: &Text, span: Span) -> bool {
        let Some(Ok(mut keys)) = self.repeated_keys.as_ref().map(Mutex::lock) else { return false };
        keys.push((key.clone(), span));
        true
    }

    /// In the order of the file.
    pub fn into_repeated_keys(self) -> RepeatedKeys {
        let mut keys = self.repeated_keys.and_then(|keys| keys.into_inner().ok()).unwrap_or_default();
        keys.sort_by_key(|(_, span)| span.offset());
        keys
    }

    /// Counts keys and values, in whole batches. Past the limit it counts none of them, and says no.
    pub fn take_values(&self, count: usize) -> bool {
        let batches = count - count % COUNT_BATCH;
        let within_limit =
            |used: usize| (used + batches <= limits::VALUES_PER_FILE + COUNT_BATCH).then_some(used + batches);
        self.values.try_update(Relaxed, Relaxed, within_limit).is_ok()
    }

    pub fn expand_alias(&self, extent: Extent, span: Span) -> Result<()> {
        let values = self.expanded_values.fetch_add(extent.values, Relaxed) + extent.values;
        let bytes = self.expanded_bytes.fetch_add(extent.bytes, Relaxed) + extent.bytes;
        if values > limits::EXPANDED_VALUES || bytes > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(span, "aliases expand"));
        }
        Ok(())
    }

    /// Without aliases a printed line takes two bytes of input, so most files need no measuring.
    pub fn may_be_too_indented(&self, depth: usize) -> bool {
        self.file_bytes.saturating_mul(depth) > limits::INDENTATION_BYTES
    }

    pub fn take_indentation(&self, document: &Node) -> Result<()> {
        let bytes = document.extent().indentation_at(0);
        if self.indentation.fetch_add(bytes, Relaxed) + bytes > limits::INDENTATION_BYTES {
            return Err(limits::too_indented(document.span));
        }
        Ok(())
    }
}
