//! The machine's own files.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Entry, FileSystem, read_limited};
use crate::base::limits;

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
        let mut file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size == 0 || size > limits::FILE_BYTES {
            return read_limited(file, size);
        }
        // With room for one byte more, one call both reads a file and shows that it has not grown.
        let mut bytes = vec![0; size as usize + 1];
        let length = file.read(&mut bytes)?;
        bytes.truncate(length);
        if length as u64 == size { Ok(bytes) } else { read_limited(bytes.as_slice().chain(file), size) }
    }

    fn skim_gradually(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(fs::File::open(path)?.take(limits::FILE_BYTES)))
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
