//! The one way to read files: from disk, the embedded catalogue, or git.
//!
//! A `FileSystem` gives entries and bytes, and the others here wrap one to hide or confine a part of it. Builds use
//! a `Loader`, which records every path that they ask about. Other programs and the network are reached only from
//! here. It knows no YAML beyond the names of files.

pub mod boundary;
pub mod cache;
pub mod catalogue;
mod confined;
mod disk;
mod git;
pub mod inputs;
mod links;
pub mod loader;
#[cfg(test)]
pub mod memory;
pub mod process;
pub mod remote;
pub mod temporary;
pub mod unpack;
pub mod view;
pub mod walk;

pub use disk::Disk;
pub use git::GitSnapshot;
pub(crate) use git::origin::{self, OwnNames};
pub use git::sparse::working_tree;
pub(crate) use links::resolve;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What a path is, without following a final symbolic link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Something to read, with its size in bytes where that is known and zero otherwise.
    File(u64),
    /// A directory.
    Directory,
    /// A symbolic link and its target.
    Symlink(PathBuf),
}

/// A read-only tree of files. Paths are absolute and hold no `.` or `..`.
pub trait FileSystem: Send + Sync {
    /// What is at `path`.
    fn entry(&self, path: &Path) -> io::Result<Entry>;

    /// The bytes of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names in a directory, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<OsString>>;

    /// Like [`Self::read`], but a cheaper copy may answer, which can differ in its line ends.
    fn skim(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read(path)
    }

    /// Like [`Self::skim`], for a search that need not hold all of a large file.
    fn skim_gradually(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(io::Cursor::new(self.skim(path)?)))
    }

    /// The paths in or below `directory` that git ignores. A directory stands for all that is in it.
    fn ignored(&self, _directory: &Path) -> Vec<PathBuf> {
        vec![]
    }

    /// Whether a file of unknown size is a pipe or a device, which a read could wait on for ever.
    fn is_stream(&self, _path: &Path) -> bool {
        false
    }

    /// Whether another program that opens `path` sees what [`Self::read`] gives.
    fn is_on_disk(&self, _path: &Path) -> bool {
        true
    }

    /// For helm and exec functions: puts what is at `path` where another program can read it, and says where
    /// that is. Every call of one run gets the same `scratch` directory, which is removed afterwards.
    fn export(&self, path: &Path, _scratch: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}

/// Reads a stream of about `expected` bytes, giving up once it passes the limit on file size.
pub(crate) fn read_limited(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = crate::base::limits::FILE_BYTES;
    let mut bytes = vec![];
    if expected <= limit {
        bytes.reserve(expected as usize + 1);
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(too_large())
}

fn too_large() -> io::Error {
    let message = format!("it is larger than the limit of {} MiB", crate::base::limits::FILE_BYTES >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// Whether a file's name says that it holds manifests.
pub(crate) fn is_manifest_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
