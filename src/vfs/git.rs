//! A repository as it is in git's index or at a revision, seen at the paths of its working tree.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Disk, Entry, FileSystem, read_limited};
use crate::base::paths;
use crate::vfs::process::{git, output_of};

const SYMLINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

/// Files as git has them. Paths outside the repository or inside a submodule are read from disk.
pub struct GitSnapshot {
    top: PathBuf,
    /// Each file's mode and object name.
    files: FxHashMap<PathBuf, (String, String)>,
    directories: FxHashMap<PathBuf, BTreeSet<OsString>>,
    submodules: Vec<PathBuf>,
    reader: Mutex<Option<Child>>,
}

fn git_text(directory: &Path, arguments: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&output_of(git(directory).args(arguments))?).into_owned())
}

/// Git is started in `directory` itself: a hook's `GIT_INDEX_FILE` may be relative to it.
fn top_level(directory: &Path) -> io::Result<PathBuf> {
    Ok(paths::clean(&directory.join(git_text(directory, &["rev-parse", "--show-cdup"])?.trim())))
}

impl GitSnapshot {
    /// What is staged in the repository that holds `directory`.
    pub fn index(directory: &Path) -> io::Result<Self> {
        let top = top_level(directory)?;
        let listing = git_text(&top, &["ls-files", "--stage", "-z"])?;
        Ok(Self::from_listing(top, &listing, 1))
    }

    /// The repository that holds `directory`, at `revision`.
    pub fn revision(directory: &Path, revision: &str) -> io::Result<Self> {
        let top = top_level(directory)?;
        let listing = git_text(&top, &["ls-tree", "-r", "-z", "--end-of-options", revision])?;
        Ok(Self::from_listing(top, &listing, 2))
    }

    /// The files that the next commit would add, change or delete.
    pub fn staged_changes(&self) -> io::Result<Vec<PathBuf>> {
        let names = git_text(&self.top, &["diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z"])?;
        Ok(names.split_terminator('\0').map(|name| self.top.join(name)).collect())
    }

    /// The top directory of the repository.
    pub fn top(&self) -> &Path {
        &self.top
    }

    fn from_listing(top: PathBuf, listing: &str, object_column: usize) -> Self {
        let (files, directories) = Default::default();
        let mut snapshot = Self { top, files, directories, submodules: vec![], reader: Mutex::new(None) };
        snapshot.directories.insert(snapshot.top.clone(), BTreeSet::new());
        for (columns, name) in listing.split('\0').filter_map(|row| row.split_once('\t')) {
            let path = snapshot.top.join(name);
            for inner in path.ancestors().take_while(|inner| *inner != snapshot.top) {
                let (Some(parent), Some(name)) = (inner.parent(), inner.file_name()) else { break };
                if !snapshot.directories.entry(parent.to_owned()).or_default().insert(name.to_owned()) {
                    break;
                }
            }
            let column = |index| columns.split(' ').nth(index).unwrap_or_default().to_owned();
            if column(0) == SUBMODULE_MODE {
                snapshot.submodules.push(path);
            } else {
                snapshot.files.insert(path, (column(0), column(object_column)));
            }
        }
        snapshot
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        !path.starts_with(&self.top) || self.submodules.iter().any(|submodule| path.starts_with(submodule))
    }

    fn blob(&self, object: &str) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        // Taken out while in use, so a failed read never leaves half a blob for the next one.
        let mut child = match reader.take() {
            Some(child) => child,
            None => {
                git(&self.top).args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?
            }
        };
        let (Some(requests), Some(answers)) = (&mut child.stdin, &mut child.stdout) else {
            return Err(io::Error::other("git closed its pipes"));
        };
        requests.write_all(format!("{object}\n").as_bytes())?;
        let mut answers = BufReader::new(answers);
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse().ok());
        let size: u64 = size.ok_or_else(|| io::Error::other(format!("git has no object {object}")))?;
        let bytes = read_limited(answers.by_ref().take(size), size)?;
        answers.read_exact(&mut [0])?;
        *reader = Some(child);
        Ok(bytes)
    }
}

impl Drop for GitSnapshot {
    fn drop(&mut self) {
        if let Ok(Some(child)) = self.reader.get_mut() {
            // Waiting closes its input, which ends it; there is nothing to do if that fails.
            let _ = child.wait();
        }
    }
}

impl FileSystem for GitSnapshot {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match self.files.get(path) {
            Some((mode, object)) if mode == SYMLINK_MODE => {
                Ok(Entry::Symlink(String::from_utf8_lossy(&self.blob(object)?).as_ref().into()))
            }
            Some(_) => Ok(Entry::File(0)),
            None if self.directories.contains_key(path) => Ok(Entry::Directory),
            None if self.is_on_disk(path) => Disk.entry(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.files.get(path) {
            Some((_, object)) => self.blob(object),
            None if self.is_on_disk(path) => Disk.read(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        match self.directories.get(path) {
            Some(names) => Ok(names.iter().cloned().collect()),
            None if self.is_on_disk(path) => Disk.list(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}
