//! Counts builds for whoever shows progress.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::parallel;

/// With fewer builds than this, threads cost more than they save.
const PARALLEL_BUILDS: usize = 4;

/// The count of the builds that are done, and of those that are known so far.
pub struct Progress<'a> {
    report: &'a (dyn Fn(usize, usize) + Sync),
    done: AtomicUsize,
    known: AtomicUsize,
}

impl<'a> Progress<'a> {
    /// `report` is called with both counts whenever a build is done.
    pub fn new(report: &'a (dyn Fn(usize, usize) + Sync)) -> Self {
        Self { report, done: AtomicUsize::new(0), known: AtomicUsize::new(0) }
    }

    /// For a build of a cluster, which is not known before its turn.
    pub fn count_unforeseen(&self) {
        self.known.fetch_add(1, Relaxed);
        self.count();
    }

    fn count(&self) {
        (self.report)(self.done.fetch_add(1, Relaxed) + 1, self.known.load(Relaxed));
    }

    /// Does `work` for each build, on all cores.
    pub fn each<T: Sync, R: Send>(&self, builds: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.known.fetch_add(builds.len(), Relaxed);
        parallel::map(builds, builds.len() >= PARALLEL_BUILDS || parallel::has_started(), |build| {
            let result = work(build);
            self.count();
            result
        })
    }
}
