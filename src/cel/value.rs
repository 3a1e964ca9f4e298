//! What an expression is given, and what it gives.

use std::sync::OnceLock;

use cel_runtime::common::types::{CelBool, CelBytes, CelDouble, CelInt, CelList, CelOptional, CelString};
use cel_runtime::common::value::Val;

use super::Failure;
use super::bounds::Sizes;
use super::fields::{Failed, Fields, Null};
use super::library::time::{Duration, Timestamp};
use crate::yaml::FieldPath;

/// A value of any type.
pub struct Value {
    pub(super) inner: Box<dyn Val>,
    sizes: OnceLock<Sizes>,
}

impl Value {
    pub(super) fn of(inner: Box<dyn Val>) -> Self {
        Self { inner, sizes: OnceLock::new() }
    }

    fn new(inner: impl Val + 'static) -> Self {
        Self::of(Box::new(inner))
    }

    pub(super) fn sizes(&self) -> &Sizes {
        self.sizes.get_or_init(|| Sizes::of(&*self.inner))
    }

    /// One that could not be had. An expression whose answer depends on it gives the same failure.
    pub fn failed(failure: Failure) -> Self {
        Self::new(Failed(failure))
    }

    pub fn null() -> Self {
        Self::new(Null)
    }

    pub fn boolean(truth: bool) -> Self {
        Self::new(CelBool::from(truth))
    }

    pub fn integer(number: i64) -> Self {
        Self::new(CelInt::from(number))
    }

    pub fn double(number: f64) -> Self {
        Self::new(CelDouble::from(number))
    }

    pub fn string(text: &str) -> Self {
        Self::new(CelString::from(text.to_owned()))
    }

    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self::new(CelBytes::from(bytes))
    }

    /// From Go's notation.
    pub fn duration(text: &str) -> Option<Self> {
        Some(Self::new(Duration::parse(text)?))
    }

    /// From RFC 3339.
    pub fn timestamp(text: &str) -> Option<Self> {
        Some(Self::new(Timestamp::parse(text)?))
    }

    /// One item that has failed makes the whole list fail.
    pub fn list(items: Vec<Self>) -> Self {
        match items.iter().find_map(|item| Failed::of(&*item.inner)) {
            Some(failure) => Self::failed(failure.clone()),
            None => Self::new(CelList::from(items.into_iter().map(|item| item.inner).collect::<Vec<_>>())),
        }
    }

    /// Of two entries with one key, the later stays.
    pub fn map(entries: Vec<(String, Self)>) -> Self {
        Self::map_at(None, entries)
    }

    /// A map whose reads are noted under its `place`, if it has one.
    pub fn map_at(place: Option<FieldPath>, entries: Vec<(String, Self)>) -> Self {
        Self::new(Fields::new(entries.into_iter().map(|(key, value)| (key, value.inner)), place))
    }

    /// For a value that [`Self::map`] has made.
    pub fn insert(&mut self, key: &str, value: Self) {
        let Some(mut fields) = self.inner.downcast_ref::<Fields>().cloned() else { return };
        if let Some(sizes) = self.sizes.get_mut() {
            sizes.add_entry(key, &*value.inner);
        }
        // While the entries are shared, adding one would copy them all.
        self.inner = Box::new(Null);
        fields.extend([(key.to_owned(), value.inner)].into_iter());
        self.inner = Box::new(fields);
    }

    pub fn optional(value: Option<&Self>) -> Self {
        Self::new(CelOptional::from(value.map(|value| value.inner.clone_as_boxed())))
    }

    pub fn as_boolean(&self) -> Option<bool> {
        self.inner.downcast_ref::<CelBool>().map(|truth| *truth.inner())
    }

    pub fn as_text(&self) -> Option<&str> {
        self.inner.downcast_ref::<CelString<'_>>().map(CelString::inner)
    }
}
