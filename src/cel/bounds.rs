//! How large a value is, for the bound on the work of an expression over it.

use std::hash::BuildHasher;

use cel_runtime::common::types::{CelBytes, CelList, CelMap, CelMapKey, CelOptional, CelString};
use cel_runtime::common::value::Val;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// How many bytes of text cost as much to copy as one value.
const BYTES_PER_STEP: u64 = 64;

/// How large a value, or any part of it, can be.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    /// Its own items or entries.
    pub count: u64,
    /// The items of any list or map inside it.
    pub inner_count: u64,
    /// The bytes of one string.
    pub text: u64,
    /// The steps that a copy of it takes.
    pub weight: u64,
    /// Whether it may hold a map that the expression has made, whose fields no [`Sizes`] know.
    pub has_new_map: bool,
}

/// The bounds of a value, and of whatever stands under each key anywhere in it.
#[derive(Default)]
pub struct Sizes {
    pub whole: Bounds,
    /// By the hash of the key. A collision only loosens a bound.
    fields: FxHashMap<u64, Bounds>,
}

impl Bounds {
    pub const SCALAR: Self = Self::of_text(32);

    pub const fn of_text(bytes: u64) -> Self {
        Self { count: 0, inner_count: 0, text: bytes, weight: 1 + bytes / BYTES_PER_STEP, has_new_map: false }
    }

    /// For a value that is one of the two.
    pub fn or(self, other: Self) -> Self {
        Self {
            count: self.count.max(other.count),
            inner_count: self.inner_count.max(other.inner_count),
            text: self.text.max(other.text),
            weight: self.weight.max(other.weight),
            has_new_map: self.has_new_map || other.has_new_map,
        }
    }

    /// For a value that is made of the contents of both.
    pub fn beside(self, other: Self) -> Self {
        Self { weight: self.weight.saturating_add(other.weight), ..self.or(other) }
    }

    /// For a list or map with one more item.
    pub fn holding(self, item: Self) -> Self {
        let inner_count = item.count.max(item.inner_count);
        Self { count: self.count.saturating_add(1), ..self.beside(Self { inner_count, ..item }) }
    }

    /// For any one of its items, keys or values.
    pub fn part(self) -> Self {
        Self { count: self.inner_count, ..self }
    }
}

impl Sizes {
    pub fn of(value: &dyn Val) -> Self {
        let mut sizes = Self::default();
        sizes.whole = sizes.measure(value);
        sizes
    }

    pub fn of_field(&self, key: &str) -> Option<Bounds> {
        self.fields.get(&FxBuildHasher.hash_one(key)).copied()
    }

    /// For a map that gains this entry.
    pub fn add_entry(&mut self, key: &str, value: &dyn Val) {
        self.whole = self.with_entry(self.whole, key, value);
    }

    fn with_entry(&mut self, map: Bounds, key: &str, value: &dyn Val) -> Bounds {
        let bounds = self.measure(value);
        let known = self.fields.entry(FxBuildHasher.hash_one(key)).or_default();
        *known = known.or(bounds);
        map.holding(bounds).beside(Bounds::of_text(key.len() as u64))
    }

    fn measure(&mut self, value: &dyn Val) -> Bounds {
        if let Some(text) = value.downcast_ref::<CelString<'_>>() {
            Bounds::of_text(text.inner().len() as u64)
        } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
            map.inner().iter().fold(Bounds::SCALAR, |whole, (key, inner)| {
                self.with_entry(whole, if let CelMapKey::String(key) = key { key.inner() } else { "" }, &**inner)
            })
        } else if let Some(list) = value.downcast_ref::<CelList<'_>>() {
            list.inner().iter().fold(Bounds::SCALAR, |whole, item| whole.holding(self.measure(&**item)))
        } else if let Some(bytes) = value.downcast_ref::<CelBytes<'_>>() {
            Bounds::of_text(bytes.inner().len() as u64)
        } else if let Some(inner) = value.downcast_ref::<CelOptional<'_>>().and_then(CelOptional::option) {
            self.measure(inner)
        } else {
            Bounds::SCALAR
        }
    }
}
