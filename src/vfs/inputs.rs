//! What a build depends on, and the one answer to "does this change affect that build?".

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashSet;

use crate::base::path_map::PathSet;

/// A directory that a path merely passes through is no input: it can come or go only with a file
/// in it, and the build looked for that file or did not depend on it.
#[derive(Clone, Debug)]
pub enum Input {
    /// Found, and perhaps passed over.
    File(PathBuf),
    /// A file whose contents went into the result.
    Used(PathBuf),
    Link(PathBuf),
    /// Looked for in vain.
    Missing(PathBuf),
    /// A directory in which every file counts, at any depth.
    Directory(PathBuf),
    /// A directory in which the files count, and those further down do not.
    Listing(PathBuf),
    /// Every file of this name, wherever it is.
    EachNamed(&'static str),
    /// Another program ran, and may have read any file.
    Anything,
}

/// The inputs of one piece of work. A base that several builds share is recorded once, as a part of each.
#[derive(Default)]
pub struct Inputs(Mutex<Record>);

#[derive(Default)]
struct Record {
    own: Vec<Input>,
    parts: Vec<Arc<Inputs>>,
}

impl Inputs {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, input: Input) {
        self.record().own.push(input);
    }

    pub fn add_part(&self, part: Arc<Inputs>) {
        self.record().parts.push(part);
    }

    /// The files whose contents went into the result.
    pub fn used(self: &Arc<Self>) -> FxHashSet<PathBuf> {
        let mut used = FxHashSet::default();
        self.for_each(|input| {
            if let Input::Used(path) = input {
                used.insert(path.clone());
            }
        });
        used
    }

    /// Those, and the files that were only found.
    pub fn found(self: &Arc<Self>) -> FxHashSet<PathBuf> {
        let mut found = FxHashSet::default();
        self.for_each(|input| {
            if let Input::File(path) | Input::Used(path) = input {
                found.insert(path.clone());
            }
        });
        found
    }

    pub fn for_each(self: &Arc<Self>, mut visit: impl FnMut(&Input)) {
        self.any(|input| {
            visit(input);
            false
        });
    }

    pub fn any(self: &Arc<Self>, mut test: impl FnMut(&Input) -> bool) -> bool {
        let (mut unvisited, mut seen) = (vec![self.clone()], FxHashSet::default());
        while let Some(inputs) = unvisited.pop() {
            let record = inputs.record();
            if record.own.iter().any(&mut test) {
                return true;
            }
            unvisited.extend(record.parts.iter().filter(|part| seen.insert(Arc::as_ptr(part))).cloned());
        }
        false
    }
}

/// Paths that were added, changed or deleted. They are absolute, and their directories hold no links.
pub struct Changes<'a> {
    paths: PathSet,
    /// The paths and every directory above them.
    holders: PathSet,
    parents: PathSet,
    names: FxHashSet<&'a OsStr>,
}

impl<'a> Changes<'a> {
    pub fn new(paths: &'a [PathBuf]) -> Self {
        Self {
            paths: paths.iter().collect(),
            holders: paths.iter().flat_map(|path| path.ancestors()).collect(),
            parents: paths.iter().filter_map(|path| path.parent()).collect(),
            names: paths.iter().filter_map(|path| path.file_name()).collect(),
        }
    }

    /// In doubt, yes. The inputs may come from before the change or from after it: a build goes the
    /// same way on both sides until it meets a path that differs.
    pub fn affect(&self, inputs: &Arc<Inputs>) -> bool {
        inputs.any(|input| match input {
            Input::File(path)
            | Input::Used(path)
            | Input::Link(path)
            | Input::Missing(path)
            | Input::Directory(path) => self.touch(path),
            Input::Listing(directory) => self.parents.contains(directory) || self.replace(directory),
            Input::EachNamed(name) => self.names.contains(OsStr::new(name)),
            Input::Anything => !self.paths.is_empty(),
        })
    }

    /// Whether a file that went into the result has changed. A listing that is longer or shorter does not count.
    pub fn edit(&self, inputs: &Arc<Inputs>) -> bool {
        inputs.any(|input| matches!(input, Input::Used(path) if self.touch(path)))
    }

    /// A change below `path` counts even for a file, which may have been a directory before.
    pub fn touch(&self, path: &Path) -> bool {
        self.holders.contains(path) || self.replace(path)
    }

    /// A change above `path` is a link or a submodule that leads elsewhere now.
    fn replace(&self, path: &Path) -> bool {
        self.paths.covers(path)
    }
}
