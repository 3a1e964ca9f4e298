//! The work that the templates of one ApplicationSet or ResourceSet may do. A loop can repeat a costly call while it prints nothing.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use gotmpl::{Result, TemplateError};

use crate::base::limits;

/// The steps and the time that have been used so far.
pub struct Budget {
    spent: AtomicUsize,
    start: Instant,
}

impl Budget {
    pub fn new() -> Self {
        Self { spent: AtomicUsize::new(0), start: Instant::now() }
    }

    /// The time is for what cannot be counted: the turns of loops that call no function.
    pub fn spend(&self, steps: usize) -> Result<()> {
        let steps = steps.min(limits::TEMPLATE_WORK + 1);
        let is_spent = self.spent.fetch_add(steps, Relaxed) + steps > limits::TEMPLATE_WORK;
        if is_spent || self.start.elapsed() > limits::TEMPLATE_TIME { Err(TemplateError::Write) } else { Ok(()) }
    }

    /// For one search of `length` bytes, each of which may be held against every state of the pattern.
    pub fn spend_on_search(&self, pattern: &str, length: usize) -> Result<()> {
        let counts = pattern.split('{').skip(1).filter_map(|rest| {
            rest.split_once('}')?.0.split(',').filter_map(|count| count.parse::<usize>().ok()).max()
        });
        let states = counts.fold(pattern.len() + 1, |states, count| states.saturating_mul(count.max(1)));
        self.spend(states.saturating_mul(length + 1))
    }
}
