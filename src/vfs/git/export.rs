//! Writes part of a snapshot to disk, for the programs that cannot read it from git.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::{fs, io};

use super::repository::Mode;
use super::{GitSnapshot, Holder};
use crate::base::path_map::PathSet;
use crate::base::paths;
use crate::vfs::{FileSystem, resolve};

/// Puts `path` in its place below `copy`, which stands for the top of the repository. What git ignores,
/// such as a pulled chart or a compiled program, is in no revision, and is linked in from the working tree.
pub fn export(snapshot: &GitSnapshot, path: &Path, copy: &Path) -> io::Result<PathBuf> {
    let mut done = snapshot.exported.lock().unwrap_or_else(PoisonError::into_inner);
    let mut export = Export { outermost: snapshot, copy, done: &mut done, wanted: vec![path.to_owned()] };
    while let Some(next) = export.wanted.pop() {
        if !snapshot.is_on_disk(&next) && !export.done.covers(&next) {
            export.part(snapshot, &next)?;
            export.done.insert(next);
        }
    }
    Ok(export.place_of(path))
}

struct Export<'a> {
    outermost: &'a GitSnapshot,
    copy: &'a Path,
    done: &'a mut PathSet,
    /// What was asked for, and what the links in it lead to.
    wanted: Vec<PathBuf>,
}

impl Export<'_> {
    fn place_of(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.outermost.top()).map_or_else(|_| path.to_owned(), |inside| self.copy.join(inside))
    }

    /// The place for a new file; `None` if something is there already.
    fn free_place(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let place = self.place_of(path);
        if place.symlink_metadata().is_ok() {
            return Ok(None);
        }
        fs::create_dir_all(place.parent().unwrap_or(self.copy))?;
        Ok(Some(place))
    }

    fn part(&mut self, snapshot: &GitSnapshot, part: &Path) -> io::Result<()> {
        if let Holder::Submodule(submodule) = snapshot.holder_of(part)? {
            return self.part(submodule, part);
        }
        for (path, file) in snapshot.files.iter().filter(|(path, _)| path.starts_with(part)) {
            if file.mode == Mode::Submodule {
                match snapshot.holder_of(path) {
                    Ok(Holder::Submodule(submodule)) => self.part(submodule, path)?,
                    // A function gets the whole repository, and may well do without this part of it.
                    Err(error) if part != self.outermost.top() => return Err(error),
                    _ => {}
                }
                continue;
            }
            let Some(place) = self.free_place(path)? else { continue };
            if file.mode == Mode::Link {
                let directory = path.parent().unwrap_or(path);
                let written = paths::clean(&directory.join(snapshot.link_target(file)?));
                let target =
                    resolve(|path| self.outermost.entry(path), directory, &written).map_or(written, |(path, _)| path);
                link(&self.place_of(&target), &place)?;
                self.wanted.push(target);
            } else {
                fs::write(&place, snapshot.read_tracked(path, file, u64::MAX)?)?;
                #[cfg(unix)]
                if file.mode == Mode::Executable {
                    fs::set_permissions(&place, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
                }
            }
        }
        snapshot.repository.ignored()?.iter().try_for_each(|ignored| match ignored {
            _ if ignored.starts_with(part) => self.link_ignored(snapshot, ignored),
            _ if part.starts_with(ignored) && part.exists() => self.link_ignored(snapshot, part),
            _ => Ok(()),
        })
    }

    /// Nothing may be written through these links, so a directory that the snapshot has too is linked entry by entry.
    fn link_ignored(&self, snapshot: &GitSnapshot, path: &Path) -> io::Result<()> {
        if snapshot.directories.contains_key(path) && path.is_dir() {
            return fs::read_dir(path)?.try_for_each(|entry| self.link_ignored(snapshot, &entry?.path()));
        } else if snapshot.entry(path).is_ok() {
            return Ok(());
        }
        self.free_place(path)?.map_or(Ok(()), |place| link(path, &place))
    }
}

#[cfg(unix)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

#[cfg(windows)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, place) } else { symlink_file(target, place) }
}
