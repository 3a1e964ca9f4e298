//! The shipped bases, overlays and patches, embedded in the binary.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use super::{Entry, FileSystem};
use crate::base::paths::CATALOGUE;

static DIRECTORIES: [(&str, Dir<'_>); 3] = [
    ("bases", include_dir!("$CARGO_MANIFEST_DIR/bases")),
    ("overlays", include_dir!("$CARGO_MANIFEST_DIR/overlays")),
    ("patches", include_dir!("$CARGO_MANIFEST_DIR/patches")),
];

/// The embedded files, as a file system.
pub struct Catalogue;

fn find(path: &Path) -> io::Result<DirEntry<'static>> {
    let found = path.strip_prefix(CATALOGUE).ok().and_then(|inside| {
        let mut names = inside.iter();
        let top = names.next()?;
        let (_, directory) = DIRECTORIES.iter().find(|(name, _)| top == *name)?;
        names.try_fold(DirEntry::Dir(directory.clone()), |entry, name| {
            let ends_so = |path: &Path| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
            let named = |child: &&DirEntry<'_>| ends_so(child.path()) && child.path().file_name() == Some(name);
            entry.as_dir()?.entries().iter().find(named).cloned()
        })
    });
    found.ok_or_else(|| io::ErrorKind::NotFound.into())
}

impl FileSystem for Catalogue {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        if path == Path::new(CATALOGUE) {
            return Ok(Entry::Directory);
        }
        Ok(find(path)?.as_file().map_or(Entry::Directory, |file| Entry::File(file.contents().len() as u64)))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(find(path)?.as_file().ok_or(io::ErrorKind::IsADirectory)?.contents().to_vec())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let entries = find(path)?.as_dir().ok_or(io::ErrorKind::NotADirectory)?.entries();
        Ok(entries.iter().filter_map(|entry| Some(entry.path().file_name()?.to_owned())).collect())
    }
}
