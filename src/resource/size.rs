//! How much a build holds. Copies share their contents, so a few lines could ask for output without end.

use std::ops::{Add, AddAssign, Sub};

use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::base::source::Span;
use crate::yaml::Extent;

/// The counts that are held against the limits of a build.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    /// Of text as it is printed, with its indentation.
    pub bytes: usize,
    pub writes: usize,
}

impl Size {
    pub fn ensure_within_limit(self, span: Span) -> Result<()> {
        let limit = if self.values > limits::BUILD_VALUES {
            format!("{} values", limits::BUILD_VALUES)
        } else if self.bytes > limits::BUILD_BYTES {
            format!("{} MiB of text", limits::BUILD_BYTES >> 20)
        } else if self.writes > limits::BUILD_WRITES {
            format!("{} writes", limits::BUILD_WRITES)
        } else {
            return Ok(());
        };
        Err(limits::exceeded(span, format!("the whole build is past the limit of {limit}")))
    }

    /// Adds `more`, which `span` asks for.
    pub fn grow(&mut self, more: Self, span: Span) -> Result<()> {
        *self += more;
        self.ensure_within_limit(span)
    }

    /// For a value that is printed this many levels deep.
    pub fn of(extent: Extent, depth: usize) -> Self {
        Self { values: extent.values, bytes: extent.bytes + extent.indentation_at(depth), writes: 0 }
    }

    pub fn of_text(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { values: self.values + other.values, bytes: self.bytes + other.bytes, writes: self.writes + other.writes }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { values: self.values - other.values, bytes: self.bytes - other.bytes, writes: self.writes - other.writes }
    }
}
