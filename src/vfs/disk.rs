//! The machine's own files.

use super::{Entry, FileSystem, read_limited};
use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

/// Reads from disk.
pub struct Disk;

impl FileSystem for Disk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let metadata = fs::symlink_metadata(path)?;
        Ok(if metadata.is_dir() {
            Entry::Directory
        } else if metadata.is_symlink() && !is_link_to_stream(path) {
            Entry::Symlink(fs::read_link(path)?)
        } else {
            Entry::File(metadata.len())
        })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        read_limited(file, size)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect()
    }
}

/// The link behind a shell's `<(command)` has a target that cannot be opened by name.
fn is_link_to_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|target| !target.is_file() && !target.is_dir())
}
