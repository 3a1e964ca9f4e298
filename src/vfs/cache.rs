//! What is kept on disk between runs. It is for its owner alone, and an entry appears whole or not at all.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::temporary::{Temporary, private_directory};
use crate::base::digest::digest;
use crate::base::paths;

/// In the entry of something that floats, this file has its revision.
const CURRENT: &str = "current";

/// A directory with what was fetched.
#[derive(Clone)]
pub struct Fetched {
    pub directory: PathBuf,
    /// The commit, version or digest that it turned out to be.
    pub revision: String,
}

/// The place in the cache for something that is fetched into a directory.
#[derive(Clone)]
pub struct Shelf {
    /// The cache's directory for things of its kind.
    pub section: &'static str,
    /// A digest of all that names it, which may hold a login.
    pub key: String,
    /// Whether it can never change.
    pub is_pinned: bool,
}

impl Shelf {
    /// What was last put there. The revision of a pinned thing is empty.
    pub fn get(&self) -> Option<Fetched> {
        let entry = fs::canonicalize(paths::cache()?.join(self.section).join(&self.key)).ok()?;
        if self.is_pinned {
            return Some(Fetched { directory: entry, revision: String::new() });
        }
        let revision = fs::read_to_string(entry.join(CURRENT)).ok()?;
        let directory = entry.join(digest(&revision));
        directory.is_dir().then_some(Fetched { directory, revision })
    }

    /// A new directory, from which a part can be [`put`](Self::put) on the shelf.
    pub fn workplace(&self) -> io::Result<Temporary> {
        let section = section(self.section).ok_or_else(|| io::Error::other("the cache cannot be written to"))?;
        Temporary::directory_in(&section)
    }

    /// Each revision of what floats has its own directory, so that a run which reads one is not disturbed.
    pub fn put(&self, fresh: Fetched, workplace: &Temporary) -> io::Result<Fetched> {
        let entry = workplace.path().with_file_name(&self.key);
        if self.is_pinned {
            return Ok(Fetched { directory: publish(&fresh.directory, entry)?, ..fresh });
        }
        let earlier = self.get().map(|earlier| earlier.directory);
        private_directory().recursive(true).create(&entry)?;
        let directory = publish(&fresh.directory, entry.join(digest(&fresh.revision)))?;
        write_whole(&entry.join(CURRENT), fresh.revision.as_bytes())?;
        for other in fs::read_dir(&entry)?.flatten().map(|other| other.path()) {
            if other.is_dir() && other != directory && Some(&other) != earlier.as_ref() {
                discard(&other)?;
            }
        }
        Ok(Fetched { directory, ..fresh })
    }
}

/// Moves a finished directory to where others look for it. If another run got there first, its copy is as good.
pub fn publish(finished: &Path, place: PathBuf) -> io::Result<PathBuf> {
    match fs::rename(finished, &place) {
        Err(error) if !place.is_dir() => Err(error),
        _ => Ok(place),
    }
}

/// It leaves its place first, so that nobody finds half of it. Another run may have taken it away already.
fn discard(directory: &Path) -> io::Result<()> {
    let bin = Temporary::directory_in(directory.ancestors().nth(2).unwrap_or(directory))?;
    _ = fs::rename(directory, bin.path().join("discarded"));
    Ok(())
}

fn write_whole(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let (fresh, mut opened) = Temporary::make_in(file.parent().unwrap_or(file), |path| fs::File::create_new(path))?;
    opened.write_all(bytes)?;
    drop(opened);
    fs::rename(fresh.path(), file)
}

/// A text that was [`remember`]ed under this digest.
pub fn recall(section: &str, key: &str) -> Option<String> {
    let kept = fs::read_to_string(paths::cache()?.join(section).join(key)).ok()?;
    // A crash of the machine can cut a file short, even after its rename.
    let (checksum, text) = kept.split_once('\n')?;
    (checksum == digest(text)).then(|| text.to_owned())
}

pub fn holds(section: &str, key: &str) -> bool {
    paths::cache().is_some_and(|top| top.join(section).join(key).exists())
}

/// A failure only makes the next run slower.
pub fn remember(name: &str, key: &str, text: &str) {
    _ = section(name).map(|section| write_whole(&section.join(key), format!("{}\n{text}", digest(text)).as_bytes()));
}

/// Removes what killed runs have left in any section, and the texts in `texts` that are older than `age`.
pub fn tidy(texts: &str, age: Duration) {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    let entries_in = |directory: &Path| fs::read_dir(directory).into_iter().flatten().flatten();
    for section in paths::cache().iter().flat_map(|top| entries_in(top)) {
        for entry in entries_in(&section.path()) {
            let own_age = entry.metadata().and_then(|own| own.modified()).ok().and_then(|time| time.elapsed().ok());
            let is_leftover = Temporary::may_be_named(&entry.file_name()) && own_age > Some(DAY);
            if is_leftover || (section.file_name() == texts && own_age > Some(age)) {
                _ = super::temporary::remove(&entry.path());
            }
        }
    }
}

/// The directory `name` of the cache, free of links. `None` if it cannot be made.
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
