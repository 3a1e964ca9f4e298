//! What is kept on disk between runs. It is for its owner alone, and an entry appears whole or not at all.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::temporary::{Temporary, private_directory};
use crate::base::digest::digest_of_parts;
use crate::base::paths;

/// Something that is fetched into a directory, such as a checkout or a chart.
pub struct Fetched<'a> {
    /// The cache's directory for things of its kind.
    pub section: &'static str,
    /// All that decides its contents. Only a digest of this is written, so it may hold a login.
    pub identity: &'a [&'a str],
    /// Whether it can never change. Only then is it kept.
    pub is_pinned: bool,
}

impl Fetched<'_> {
    /// Its directory: in the cache, or else below `scratch`. `fetch` fills a new directory, and says which one in
    /// that to keep.
    pub fn directory(&self, scratch: &Path, fetch: impl FnOnce(&Path) -> io::Result<PathBuf>) -> io::Result<PathBuf> {
        if self.is_pinned
            && let Some(section) = section(self.section)
        {
            let place = section.join(digest_of_parts(self.identity));
            if place.is_dir() {
                return Ok(place);
            } else if let Ok(fresh) = Temporary::directory_in(&section) {
                return publish(&fetch(fresh.path())?, place);
            }
        }
        fetch(&tempfile::tempdir_in(scratch)?.keep())
    }
}

/// Moves a finished directory to where others look for it. If another run got there first, its copy is as good.
pub fn publish(finished: &Path, place: PathBuf) -> io::Result<PathBuf> {
    match fs::rename(finished, &place) {
        Err(error) if !place.is_dir() => Err(error),
        _ => Ok(place),
    }
}

/// The directory `name` of the cache, free of links. `None` if it cannot be made, which only makes the next run slower.
pub fn section(name: &str) -> Option<PathBuf> {
    let top = paths::cache()?;
    private_directory().recursive(true).create(top.join(name)).ok()?;
    // It may have been restored from an archive, with any mode. One that is read-only is still of use.
    #[cfg(unix)]
    {
        _ = fs::set_permissions(&top, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    }
    fs::canonicalize(top.join(name)).ok()
}
