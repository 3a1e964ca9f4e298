//! The machine's own files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Entry, FileSystem, read_limited};

/// Reads from disk.
pub struct Disk;

impl FileSystem for Disk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let metadata = fs::symlink_metadata(path)?;
        Ok(if metadata.is_dir() {
            Entry::Directory
        } else if metadata.is_file() {
            Entry::File(metadata.len())
        } else if self.is_stream(path) {
            // The link behind a shell's `<(command)` has a target that cannot be opened by name.
            Entry::File(0)
        } else {
            Entry::Symlink(fs::read_link(path)?)
        })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        read_limited(file, size)
    }

    fn ignored(&self, directory: &Path) -> Vec<PathBuf> {
        super::origin::ignored_below(directory)
    }

    fn is_stream(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|target| !target.is_file() && !target.is_dir())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect()
    }
}
