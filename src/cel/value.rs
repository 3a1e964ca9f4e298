//! What an expression is given, and what it gives.

use std::collections::HashMap;

use cel_runtime::common::types::{
    CelBool, CelBytes, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelOptional, CelString,
};
use cel_runtime::common::value::Val;

use super::cost::Bounds;
use super::library::time::{Duration, Timestamp};

/// A value of any type. It knows its own size, so that the cost of an expression over it can be bounded.
pub struct Value {
    pub(super) inner: Box<dyn Val>,
    pub(super) bounds: Bounds,
}

impl Value {
    fn scalar(inner: impl Val + 'static, bytes: usize) -> Self {
        Self { inner: Box::new(inner), bounds: Bounds::of_text(bytes) }
    }

    pub fn null() -> Self {
        Self::scalar(CelNull, 0)
    }

    pub fn boolean(truth: bool) -> Self {
        Self::scalar(CelBool::from(truth), 0)
    }

    pub fn integer(number: i64) -> Self {
        Self::scalar(CelInt::from(number), 0)
    }

    pub fn double(number: f64) -> Self {
        Self::scalar(CelDouble::from(number), 0)
    }

    pub fn string(text: &str) -> Self {
        Self::scalar(CelString::from(text.to_owned()), text.len())
    }

    pub fn bytes(bytes: Vec<u8>) -> Self {
        let length = bytes.len();
        Self::scalar(CelBytes::from(bytes), length)
    }

    /// From Go's notation.
    pub fn duration(text: &str) -> Option<Self> {
        Some(Self::scalar(Duration::parse(text)?, 0))
    }

    /// From RFC 3339.
    pub fn timestamp(text: &str) -> Option<Self> {
        Some(Self::scalar(Timestamp::parse(text)?, 0))
    }

    pub fn list(items: Vec<Self>) -> Self {
        let bounds = Bounds::of_collection(items.len(), items.iter().map(|item| item.bounds));
        Self { inner: Box::new(CelList::from(items.into_iter().map(|item| item.inner).collect::<Vec<_>>())), bounds }
    }

    /// Of two entries with one key, the later stays.
    pub fn map(entries: Vec<(String, Self)>) -> Self {
        let parts = entries.iter().flat_map(|(key, value)| [Bounds::of_key(key), value.bounds]);
        let bounds = Bounds::of_collection(entries.len(), parts);
        let entries: HashMap<_, _> =
            entries.into_iter().map(|(key, value)| (CelMapKey::from(key), value.inner)).collect();
        Self { inner: Box::new(CelMap::from(entries)), bounds }
    }

    pub fn optional(value: Option<&Self>) -> Self {
        let inner = CelOptional::from(value.map(|value| value.inner.clone_as_boxed()));
        Self { inner: Box::new(inner), bounds: value.map_or(Bounds::of_text(0), |value| value.bounds) }
    }

    pub fn as_boolean(&self) -> Option<bool> {
        self.inner.downcast_ref::<CelBool>().map(|truth| *truth.inner())
    }
}
