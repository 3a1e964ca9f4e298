//! What a run hands to other programs: each thing once, in one temporary directory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Loader;
use crate::base::memo::Once;
use crate::vfs::temporary::Temporary;

/// What another program gave, or why it failed.
pub type Answer = Result<Arc<str>, String>;

/// The answers of programs that one run has had.
#[derive(Default)]
pub struct Outside {
    scratch: Mutex<Option<Temporary>>,
    answers: Once<String, Answer>,
}

impl Loader {
    /// The run's temporary directory, which is made on first use.
    pub fn scratch(&self) -> io::Result<PathBuf> {
        let mut scratch = self.store.outside.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let directory = match &mut *scratch {
            Some(directory) => directory,
            empty => empty.insert(Temporary::directory()?),
        };
        Ok(directory.path().to_owned())
    }

    pub fn remove_scratch(&self) {
        self.store.outside.scratch.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    pub fn is_on_disk(&self, path: &Path) -> bool {
        self.store.files.is_on_disk(path)
    }

    /// Where another program finds what this loader sees at `path`. Links below it may still lead anywhere.
    pub fn export(&self, path: &Path) -> io::Result<PathBuf> {
        if self.is_on_disk(path) {
            return self.store.files.export(path, Path::new(""));
        }
        let exports = self.scratch()?.join("exports");
        self.admit(&exports);
        self.store.files.export(path, &exports)
    }

    /// Runs `ask` once for each `question`, so that even a program with random output answers both revisions alike.
    pub fn ask_once(&self, question: String, ask: impl FnOnce() -> Answer) -> Answer {
        self.store.outside.answers.get_or_make(question, ask)
    }
}
