//! Replaces and removes files, whole and together.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::vfs::temporary::{Temporary, uninterrupted};

/// It names the file that could not be written.
pub type Failure = (PathBuf, io::Error);

/// A change that needs only one rename or removal more.
pub struct Staged<'a> {
    pub path: &'a Path,
    /// `None` removes the file.
    pub new: Option<Temporary>,
    /// What is put back if a later change fails.
    pub old: Option<Temporary>,
}

/// Changes every file or none. A link at one of the paths is replaced too, and not followed.
pub fn replace_all(files: &[(&Path, &[u8])]) -> Result<(), Failure> {
    commit(&stage_all(&files.iter().map(|&(path, contents)| (path, Some(contents))).collect::<Vec<_>>())?)
}

/// Puts all the new contents safely on disk. `None` stands for no file.
pub fn stage_all<'a>(files: &[(&'a Path, Option<&[u8]>)]) -> Result<Vec<Staged<'a>>, Failure> {
    let stage = |path: &'a Path, contents: Option<&[u8]>| {
        let existing = fs::symlink_metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::Error::other("it is a directory"));
        }
        let new = contents.map(|contents| write_beside(path, contents)).transpose()?;
        let old = (existing.is_some() && files.len() > 1).then(|| keep_beside(path)).transpose()?;
        Ok(Staged { path, new, old })
    };
    files.iter().map(|&(path, contents)| stage(path, contents).map_err(|error| (path.to_owned(), error))).collect()
}

pub fn commit(staged: &[Staged<'_>]) -> Result<(), Failure> {
    let put = |contents: &Option<Temporary>, path: &Path| match contents {
        Some(contents) => fs::rename(contents.path(), path),
        None => fs::remove_file(path),
    };
    uninterrupted(|| {
        for (done, Staged { path, new, .. }) in staged.iter().enumerate() {
            if let Err(error) = put(new, path) {
                for earlier in staged[..done].iter() {
                    _ = put(&earlier.old, earlier.path);
                }
                return Err((path.to_path_buf(), error));
            }
        }
        Ok(())
    })
}

/// The new file takes the owner and the permissions of the one at `path`.
fn write_beside(path: &Path, contents: &[u8]) -> io::Result<Temporary> {
    // Created like any other file, so that a new one gets the permissions that the umask allows.
    let (temporary, mut file) = Temporary::make_in(path.parent().unwrap_or(path), |name| fs::File::create_new(name))?;
    if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away. Anyone else can at most keep its group.
            _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
        }
        file.set_permissions(old.permissions())?;
    }
    file.write_all(contents)?;
    file.sync_data()?;
    Ok(temporary)
}

/// A second name for the file or, where the file system has no such thing, a copy.
fn keep_beside(path: &Path) -> io::Result<Temporary> {
    match Temporary::make_in(path.parent().unwrap_or(path), |name| fs::hard_link(path, name)) {
        Ok((link, ())) => Ok(link),
        Err(_) => write_beside(path, &fs::read(path)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_takes_back_the_earlier_ones() {
        let directory = tempfile::tempdir().unwrap();
        let [changed, added, removed, last] = ["a", "b", "c", "d"].map(|name| directory.path().join(name));
        for path in [&changed, &removed].iter() {
            fs::write(path, "old").unwrap();
        }
        let new = Some(&b"new"[..]);
        let staged = stage_all(&[(&changed, new), (&added, new), (&removed, None), (&last, new)]).unwrap();
        fs::create_dir(&last).unwrap();
        assert_eq!(commit(&staged).unwrap_err().0, last);
        drop(staged);
        assert_eq!([&changed, &removed].map(|path| fs::read_to_string(path).unwrap()), ["old", "old"]);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 3);
    }
}
