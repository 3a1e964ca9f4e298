//! Files behind a boundary. Links are followed here, so a reader that forgets them gets no further than the others.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::boundary::{Boundary, is_git_directory};
use super::{Entry, FileSystem, resolve};
use crate::base::memo::Memo;

/// A file system that refuses what lies outside a boundary.
pub struct Confined {
    files: Arc<dyn FileSystem>,
    boundary: Arc<Boundary>,
    // Both go by the text of a path, which hashes faster.
    real_directories: Memo<OsString, PathBuf>,
    /// A search, its builds and the boundary all ask about the same paths. What is absent may yet be fetched.
    found: Memo<OsString, Entry>,
}

impl Confined {
    pub fn new(files: Arc<dyn FileSystem>, boundary: Arc<Boundary>) -> Self {
        Self { files, boundary, real_directories: Memo::default(), found: Memo::default() }
    }

    /// Where `path` leads, if that may be read. It need not exist.
    fn allowed(&self, path: &Path) -> io::Result<PathBuf> {
        let (parent, name) = path.parent().zip(path.file_name()).unwrap_or((path, "".as_ref()));
        let real = self.follow(&self.real_directory(parent)?, name.as_ref())?;
        self.boundary.judge(&real)?;
        Ok(real)
    }

    /// A walk has come from the directory above, so that is seldom followed again.
    fn real_directory(&self, path: &Path) -> io::Result<PathBuf> {
        self.real_directories.get_or_make(path.into(), || {
            let above = path.parent().and_then(|above| self.real_directories.get(&above.into()));
            match above.zip(path.file_name()) {
                Some((above, name)) => self.follow(&above, name.as_ref()),
                None => self.follow(Path::new(""), path),
            }
        })
    }

    fn follow(&self, directory: &Path, path: &Path) -> io::Result<PathBuf> {
        resolve(|path| self.entry(path).or(Ok(Entry::File(0))), directory, path).map(|(real, _)| real)
    }
}

impl FileSystem for Confined {
    /// The way to an admitted path may lead through any other.
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.found.get_or_make(path.into(), || self.files.entry(path))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(&self.allowed(path)?)
    }

    fn skim(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.skim(&self.allowed(path)?)
    }

    fn skim_gradually(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        self.files.skim_gradually(&self.allowed(path)?)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let directory = self.allowed(path)?;
        let mut names = self.files.list(&directory)?;
        if names.iter().any(|name| is_git_directory(name)) {
            self.boundary.notice_repository(&directory);
        }
        names.retain(|name| self.boundary.judge(&directory.join(name)).is_ok());
        Ok(names)
    }

    fn ignored(&self, directory: &Path) -> Vec<PathBuf> {
        self.allowed(directory).map(|_| self.files.ignored(directory)).unwrap_or_default()
    }

    fn is_stream(&self, path: &Path) -> bool {
        self.files.is_stream(path)
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        self.files.is_on_disk(path)
    }

    fn export(&self, path: &Path, scratch: &Path) -> io::Result<PathBuf> {
        self.files.export(&self.allowed(path)?, scratch)
    }
}
