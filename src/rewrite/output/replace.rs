//! Replaces files whole and together.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// No file is replaced until all the new ones are safely on disk. A link at one of the paths is
/// replaced too, and not followed. A failure names its file.
pub fn replace_all(files: &[(&Path, &[u8])]) -> Result<(), (PathBuf, io::Error)> {
    let mut staged = vec![];
    for &(path, contents) in files {
        staged.push((stage(path, contents).map_err(|error| (path.to_owned(), error))?, path));
    }
    staged
        .into_iter()
        .try_for_each(|(temporary, path)| temporary.persist(path).map_err(|failure| (path.to_owned(), failure.error)))
}

/// Writes a hidden file beside `path`, which is removed unless it is persisted.
fn stage(path: &Path, contents: &[u8]) -> io::Result<TempPath> {
    let existing = fs::symlink_metadata(path).ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(io::Error::other("it is a directory"));
    }
    // Created like any other file, so that a new one gets the permissions that the umask allows.
    let mut file = tempfile::Builder::new()
        .prefix(".render-")
        .suffix(".tmp")
        .make_in(path.parent().unwrap_or(path), |name| fs::File::create_new(name))?;
    if let Some(old) = existing.filter(fs::Metadata::is_file) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}
