//! The one walk over a directory tree. It goes in the order of names, and follows no link.

use std::io;
use std::path::{Path, PathBuf};

use super::Entry;
use super::loader::Loader;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::source::Span;

/// One thing that a walk comes to.
pub enum Visit {
    /// [`Walk::holds`] and [`Walk::skip_directory`] now speak of this directory.
    Enter(PathBuf),
    Leave(PathBuf),
    File(PathBuf),
    Link(PathBuf),
    /// A pipe or a device.
    Stream(PathBuf),
    Unreadable(PathBuf, Diagnostic),
    /// A submodule whose commit this clone lacks.
    AbsentSubmodule(PathBuf, Diagnostic),
}

/// A walk that is under way. It is an iterator of visits.
pub struct Walk<'a> {
    loader: &'a Loader,
    start: Option<PathBuf>,
    skips_hidden: bool,
    open: Vec<OpenDirectory>,
}

struct OpenDirectory {
    path: PathBuf,
    /// Sorted.
    children: Vec<PathBuf>,
    visited: usize,
}

impl<'a> Walk<'a> {
    pub fn new(loader: &'a Loader, directory: &Path) -> Self {
        Self { loader, start: Some(directory.to_owned()), skips_hidden: false, open: vec![] }
    }

    /// Leaves out the names that start with a dot.
    pub fn without_hidden(loader: &'a Loader, directory: &Path) -> Self {
        Self { skips_hidden: true, ..Self::new(loader, directory) }
    }

    /// Whether the directory that was entered last has an entry of this name.
    pub fn holds(&self, name: &str) -> bool {
        self.open.last().is_some_and(|OpenDirectory { path, children, .. }| {
            let wanted = path.join(name);
            children.binary_search_by_key(&wanted.as_os_str(), |child| child.as_os_str()).is_ok()
        })
    }

    /// Passes over the rest of the directory that was entered last, and over its `Leave`.
    pub fn skip_directory(&mut self) {
        self.open.pop();
    }

    fn enter(&mut self, path: PathBuf) -> Visit {
        if self.open.len() > limits::NESTING {
            return Visit::Unreadable(path, limits::too_deep(Span::NONE));
        }
        match self.loader.list(&path) {
            Ok(children) => {
                self.open.push(OpenDirectory { path: path.clone(), children, visited: 0 });
                Visit::Enter(path)
            }
            Err(error) => self.unreadable(path, &error),
        }
    }

    fn unreadable(&self, path: PathBuf, error: &io::Error) -> Visit {
        let problem = self.loader.missing_path(&path, Span::NONE, error);
        if error.kind() == io::ErrorKind::NotConnected {
            return Visit::AbsentSubmodule(path, problem);
        }
        Visit::Unreadable(path, problem)
    }
}

impl Iterator for Walk<'_> {
    type Item = Visit;

    fn next(&mut self) -> Option<Visit> {
        if let Some(start) = self.start.take() {
            return Some(self.enter(start));
        }
        loop {
            let directory = self.open.last_mut()?;
            let Some(path) = directory.children.get(directory.visited).cloned() else {
                return self.open.pop().map(|directory| Visit::Leave(directory.path));
            };
            directory.visited += 1;
            if self.skips_hidden && super::is_hidden(&path) {
                continue;
            }
            return Some(match self.loader.entry(&path) {
                Ok(Entry::Directory) => self.enter(path),
                Ok(Entry::File(0)) if self.loader.is_stream(&path) => Visit::Stream(path),
                Ok(Entry::File(_)) => Visit::File(path),
                Ok(Entry::Symlink(_)) => Visit::Link(path),
                Err(error) => self.unreadable(path, &error),
            });
        }
    }
}
