//! One run at a time changes the files of a repository, and finishes what a killed run has begun.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::output::replace::Staged;
use crate::base::digest::digest;
use crate::base::paths;
use crate::vfs::cache;
use crate::vfs::origin;

const JOURNALS: &str = "changes";

/// The right to change files. It is taken before they are read, so that no other run's edit is lost.
pub struct Turn {
    _locks: Vec<fs::File>,
    /// In the cache, where no commit can put one.
    journal: Option<PathBuf>,
}

/// One file of a change that is about to be made. `None` stands for no file.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    old_digest: Option<String>,
    new_digest: Option<String>,
    staged: Option<PathBuf>,
    backup: Option<PathBuf>,
}

fn digest_of(path: &Path) -> Option<String> {
    fs::read(path).ok().map(digest)
}

impl Turn {
    /// Waits for other runs in the repositories that hold `places`, or else in those directories.
    pub fn take(places: &[PathBuf]) -> io::Result<Self> {
        let real = places.iter().filter_map(|path| path.canonicalize().ok());
        let tops: BTreeSet<_> = real.map(|path| origin::top_above(&path).unwrap_or(&path).to_owned()).collect();
        // Some systems cannot lock a directory. There a write still refuses a file that has changed since it was read.
        let lock = |top: &PathBuf| fs::File::open(top).and_then(|file| file.lock().map(|()| file)).ok();
        let locks = tops.iter().filter_map(lock).collect();
        let name = digest(format!("{tops:?}"));
        let turn = Self { _locks: locks, journal: paths::cache().map(|cache| cache.join(JOURNALS).join(name)) };
        turn.finish_earlier_change()?;
        Ok(turn)
    }

    /// Runs `commit` with a record of `staged` on disk.
    pub(super) fn journalled<T>(&self, staged: &[Staged<'_>], commit: impl FnOnce() -> T) -> T {
        let journal = match &self.journal {
            Some(journal) if staged.len() > 1 => journal,
            _ => return commit(),
        };
        // With no cache to write to, only a kill or a power cut can leave half a change.
        _ = cache::section(JOURNALS).map(|_| record(journal, staged));
        let result = commit();
        _ = fs::remove_file(journal);
        result
    }

    /// If someone has edited or restored one of the files since, they all stay as they are.
    fn finish_earlier_change(&self) -> io::Result<()> {
        let Some((journal, text)) = self.journal.as_ref().and_then(|path| Some((path, fs::read(path).ok()?))) else {
            return Ok(());
        };
        let entries: Vec<Entry> = serde_json::from_slice(&text).unwrap_or_default();
        let undone: Vec<_> = entries.iter().filter(|entry| digest_of(&entry.path) != entry.new_digest).collect();
        let is_ready = |entry: &&Entry| {
            digest_of(&entry.path) == entry.old_digest
                && entry.staged.as_deref().and_then(digest_of) == entry.new_digest
        };
        if undone.len() < entries.len() && undone.iter().all(is_ready) {
            for Entry { path, staged, .. } in undone {
                staged.as_ref().map_or_else(|| fs::remove_file(path), |staged| fs::rename(staged, path))?;
            }
        }
        for leftover in entries.iter().flat_map(|entry| entry.staged.iter().chain(&entry.backup)) {
            _ = fs::remove_file(leftover);
        }
        fs::remove_file(journal)
    }
}

fn record(journal: &Path, staged: &[Staged<'_>]) -> io::Result<()> {
    let entry = |Staged { path, new, old }: &Staged<'_>| {
        let [staged, backup] = [new, old].map(|file| file.as_ref().map(|file| file.path().to_owned()));
        let new_digest = staged.as_deref().and_then(digest_of);
        Entry { path: path.to_path_buf(), old_digest: digest_of(path), new_digest, staged, backup }
    };
    fs::write(journal, serde_json::to_vec(&staged.iter().map(entry).collect::<Vec<_>>())?)?;
    fs::File::open(journal)?.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rewrite::output::replace::stage_all;

    /// The files of a change that was killed after its first rename, once `then` has run and the next turn is taken.
    fn after_a_kill(then: impl FnOnce(&Path)) -> Vec<String> {
        let (directory, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let [first, second] = ["a", "b"].map(|name| directory.path().join(name));
        for path in [&first, &second].iter() {
            fs::write(path, "old").unwrap();
        }
        let staged = stage_all(&[(&first, Some(b"new")), (&second, Some(b"new"))]).unwrap();
        let turn = Turn { _locks: vec![], journal: Some(cache.path().join("journal")) };
        record(turn.journal.as_ref().unwrap(), &staged).unwrap();
        fs::rename(staged[0].new.as_ref().unwrap().path(), &first).unwrap();
        std::mem::forget(staged);
        then(&first);
        turn.finish_earlier_change().unwrap();
        fs::read_dir(directory.path())
            .unwrap()
            .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
            .collect()
    }

    #[test]
    fn the_next_run_finishes_a_killed_one_unless_its_files_were_restored() {
        assert_eq!(after_a_kill(|_| {}), ["new", "new"]);
        assert_eq!(after_a_kill(|first| fs::write(first, "old").unwrap()), ["old", "old"]);
    }
}
