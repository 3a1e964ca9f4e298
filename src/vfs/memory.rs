//! Files in memory, below `/top`, for tests.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::{Entry, FileSystem};

/// The contents of a file, or the target of a link.
#[derive(Clone, PartialEq)]
pub enum File {
    Text(String),
    Link(String),
}

/// As in git, a directory exists while it holds a file.
#[derive(Clone, Default)]
pub struct Tree(pub BTreeMap<PathBuf, File>);

impl FileSystem for Tree {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match self.0.get(path) {
            Some(File::Text(_)) => Ok(Entry::File(0)),
            Some(File::Link(target)) => Ok(Entry::Symlink(target.into())),
            None => self.list(path).map(|_| Entry::Directory),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.0.get(path) {
            Some(File::Text(text)) => Ok(text.clone().into()),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let below = self.0.range(path.to_owned()..).map_while(|(file, _)| file.strip_prefix(path).ok());
        let names: BTreeSet<_> = below.filter_map(|rest| Some(rest.iter().next()?.to_owned())).collect();
        if names.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(names.into_iter().collect()) }
    }
}

impl Tree {
    pub fn write(&mut self, path: &str, contents: impl ToString) {
        self.0.insert(Path::new("/top").join(path), File::Text(contents.to_string()));
    }

    pub fn link(&mut self, path: &str, target: &str) {
        self.0.insert(Path::new("/top").join(path), File::Link(target.to_owned()));
    }
}
