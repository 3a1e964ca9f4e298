//! What our values note while an expression runs. The crate gives them no context, so it is kept for the thread.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::Failure;
use crate::yaml::{FieldPath, Text};

const READS_KEPT: usize = 12;

/// Those of one run.
#[derive(Default)]
pub struct Notes {
    /// An unknown value was asked for, which failed. The rest of the expression may settle the answer without it.
    pub asked_for: Option<Failure>,
    /// One took part in a comparison, so the answer is worth nothing.
    pub used: Option<Failure>,
    reads: VecDeque<(Arc<FieldPath>, Text)>,
}

thread_local! {
    static NOTES: RefCell<Notes> = RefCell::default();
}

impl Notes {
    /// The last few fields that were read, whether or not they are there.
    pub fn reads(&self) -> impl DoubleEndedIterator<Item = FieldPath> {
        self.reads.iter().map(|(holder, key)| holder.key(key))
    }
}

pub fn during<T>(run: impl FnOnce() -> T) -> (T, Notes) {
    let outer = NOTES.take();
    let result = run();
    (result, NOTES.replace(outer))
}

/// For our own looks at a value, which are no part of an expression.
pub fn aside<T>(look: impl FnOnce() -> T) -> T {
    during(look).0
}

pub fn read(holder: &Arc<FieldPath>, key: &str) {
    NOTES.with_borrow_mut(|notes| {
        if notes.reads.len() == READS_KEPT {
            notes.reads.pop_front();
        }
        notes.reads.push_back((holder.clone(), key.into()));
    });
}

pub fn asked_for(unknown: &Failure) {
    NOTES.with_borrow_mut(|notes| notes.asked_for = Some(unknown.clone()));
}

pub fn used(unknown: &Failure) {
    NOTES.with_borrow_mut(|notes| notes.used = Some(unknown.clone()));
}
