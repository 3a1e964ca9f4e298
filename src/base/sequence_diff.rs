//! What differs between two sequences of lines, words or bytes.

use std::hash::Hash;
use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

/// Past this time the answer is longer than it need be, and still right.
const PATIENCE: Duration = Duration::from_secs(1);

/// A run of the old sequence, and the run that stands in its place in the new one. Either may be empty.
pub struct Run {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub is_equal: bool,
}

/// Whether a search may take as long as the shortest answer needs.
#[derive(Clone, Copy)]
pub enum Effort {
    Exact,
    Bounded,
}

/// Runs that cover both sequences, in order.
pub fn runs<T: Hash + Eq>(old: &[T], new: &[T], effort: Effort) -> Vec<Run> {
    let mut numbers = FxHashMap::default();
    let mut number = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let old: Vec<_> = old.iter().map(&mut number).collect();
    let new: Vec<_> = new.iter().map(&mut number).collect();
    runs_of_numbers(&old, &new, effort)
}

/// Not generic, as the search is slow to compile for each type.
fn runs_of_numbers(old: &[usize], new: &[usize], effort: Effort) -> Vec<Run> {
    let deadline = match effort {
        Effort::Exact => None,
        Effort::Bounded => Some(Instant::now() + PATIENCE),
    };
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline);
    let as_run = |step: &similar::DiffOp| Run {
        old: step.old_range(),
        new: step.new_range(),
        is_equal: step.tag() == DiffTag::Equal,
    };
    steps.iter().map(as_run).collect()
}
