//! Follows symbolic links through any file system.

use super::Entry;
use crate::base::limits;
use crate::base::paths::{clean, is_plain};
use std::io;
use std::path::{Component, Path, PathBuf};

/// Follows `relative` from `directory`, which holds no links, to a path that holds none either.
pub fn resolve(
    entry_at: impl Fn(&Path) -> io::Result<Entry>,
    directory: &Path,
    relative: &Path,
) -> io::Result<(PathBuf, Entry)> {
    let joined = directory.join(relative);
    let name = relative.as_os_str().as_encoded_bytes();
    // Nearly every call is for one name in the directory.
    if !name.is_empty() && !name.contains(&b'/') && is_plain(&joined) {
        match entry_at(&joined)? {
            Entry::Symlink(_) => {}
            entry => return Ok((joined, entry)),
        }
    }
    let mut wanted = clean(&joined);
    for _ in 0..limits::SYMLINK_HOPS {
        let known = wanted.components().zip(directory.components()).take_while(|(a, b)| a == b).count();
        let mut components = wanted.components();
        let mut reached: PathBuf = components.by_ref().take(known).collect();
        let mut entry = Entry::Directory;
        for component in components.by_ref() {
            reached.push(component);
            if matches!(component, Component::Normal(_)) {
                entry = entry_at(&reached)?;
            }
            if matches!(entry, Entry::Symlink(_)) {
                break;
            }
        }
        let Entry::Symlink(target) = entry else { return Ok((reached, entry)) };
        reached.pop();
        wanted = clean(&reached.join(target).join(components.as_path()));
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
