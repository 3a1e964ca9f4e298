//! What a run fetches or hands to other programs: each thing once, in one temporary directory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Directory, Loader, unreadable};
use crate::base::credentials::redact_for;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::memo::Once;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::Entry;
use crate::vfs::boundary::Private;
use crate::vfs::remote::{self, GitUrl};
use crate::vfs::temporary::Temporary;

/// What another program gave, or why it failed.
pub type Answer = std::result::Result<Arc<str>, String>;

/// The checkouts, downloads and answers of programs that one run has had.
#[derive(Default)]
pub struct Outside {
    scratch: Mutex<Option<Temporary>>,
    /// By repository, reference, and whether the submodules are wanted.
    checkouts: Once<(String, String, bool), std::result::Result<Arc<Path>, String>>,
    downloads: Once<String, std::result::Result<Arc<[u8]>, Arc<io::Error>>>,
    pulled_charts: Once<PathBuf, Result<PathBuf>>,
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

    /// Runs `pull` for the first build that needs the chart at `location`. It gives the chart's real place.
    pub fn pull_once(&self, location: &Path, pull: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
        self.store.outside.pulled_charts.get_or_make(location.to_owned(), pull)
    }

    /// Runs `ask` once for each `question`, so that even a program with random output answers both revisions alike.
    pub fn ask_once(&self, question: String, ask: impl FnOnce() -> Answer) -> Answer {
        self.store.outside.answers.get_or_make(question, ask)
    }

    pub(super) fn download(&self, url: &str) -> io::Result<Vec<u8>> {
        let fetch = || remote::download(url).map(Arc::from).map_err(Arc::new);
        match self.store.outside.downloads.get_or_make(url.to_owned(), fetch) {
            Ok(bytes) => Ok(bytes.to_vec()),
            Err(error) => Err(io::Error::new(error.kind(), redact_for(url, &error.to_string()))),
        }
    }

    pub fn checkout(&self, url: &GitUrl, span: Span) -> Result<Directory> {
        let refuse = |cause: String| {
            Diagnostic::error(RuleName::Remote, span, format!("cannot fetch {}: {cause}", url.repository))
        };
        let on_this_machine = if span == Span::NONE { None } else { url.repository.strip_prefix("file://") };
        if on_this_machine.is_some_and(|path| !self.may_clone(Path::new(path))) {
            return Err(unreadable(&url.repository, span, &Private::Outside.into()));
        }
        let fetch = || {
            let fetched = self.scratch().and_then(|scratch| remote::checkout(url, &scratch));
            let directory = fetched.map_err(|error| redact_for(&url.repository, &error.to_string()))?;
            self.sources().name_remote(directory.clone(), &url.repository, &url.reference);
            Ok(directory.into())
        };
        let key = (url.repository.clone(), url.reference.clone(), url.submodules);
        let checkout = self.store.outside.checkouts.get_or_make(key, fetch).map_err(refuse)?;
        self.admit(&checkout);
        let top = Directory { path: checkout.to_path_buf(), checkout: Some(checkout) };
        match self.resolve(&top, Path::new(&url.path)) {
            Ok((path, Entry::Directory)) if path.starts_with(&top.path) => Ok(Directory { path, ..top }),
            _ => Err(refuse(format!("it has no directory \"{}\"", url.path))),
        }
    }
}
