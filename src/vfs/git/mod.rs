//! A repository as a checkout of git's index or of a revision would hold it, at the paths of its working tree.
//!
//! `repository` lists the entries, and `blobs` reads them through git programs that keep running. The snapshot is
//! read-only, and does not know what is being built from it.

mod blobs;
mod export;
mod ordinary;
pub mod origin;
mod repository;
pub mod sparse;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{Disk, Entry, FileSystem};
use crate::base::memo::Once;
use crate::base::path_map::{PathMap, PathSet};
use crate::base::{limits, parallel, paths};
use blobs::Blobs;
use repository::{Mode, Repository, Tracked};

const ATTRIBUTES: &str = ".gitattributes";
/// For a file up to this size, the wait for git costs more than a copy in memory.
const SMALL_FILE_BYTES: usize = 16 << 10;

/// The path and text of a `.gitattributes`.
type AttributesFile = (PathBuf, Vec<u8>);

/// Files as git would check them out: through its filters, and with each submodule at its recorded
/// commit. Paths outside the repository are read from disk.
pub struct GitSnapshot {
    repository: Repository,
    files: PathMap<Tracked>,
    directories: PathMap<BTreeSet<OsString>>,
    /// Each is opened on first use. One that cannot be opened keeps the reason.
    submodules: FxHashMap<PathBuf, OnceLock<Result<GitSnapshot, String>>>,
    blobs: Blobs,
    /// The builds over one base all read its files. `None` if it is large, or could not be read.
    small_files: Once<PathBuf, Option<Vec<u8>>>,
    exported: Mutex<PathSet>,
    /// `None` for the index.
    revision: Option<String>,
    /// Where the working tree may differ.
    differing: OnceLock<Result<PathSet, String>>,
    prefers_disk: bool,
    /// For the index: where it differs from `HEAD`.
    staged: Option<Vec<PathBuf>>,
}

/// Who answers for a path.
enum Holder<'a> {
    This,
    Submodule(&'a GitSnapshot),
    Disk,
}

impl GitSnapshot {
    /// What is staged in the repository that holds `directory`.
    pub fn index(directory: &Path) -> io::Result<Self> {
        let repository = Repository::holding(directory)?;
        let blobs = Blobs::default();
        let changes = || repository.differences(&["--cached"]).inspect(|_| blobs.start(&repository));
        let (listed, staged) = parallel::both(|| repository.staged_files(), changes);
        let (files, differing) = listed?;
        Ok(Self { differing: Ok(differing).into(), staged: Some(staged?), blobs, ..Self::of(files, repository) })
    }

    /// The repository that holds `directory`, at `revision`. `REV...` is the merge base of `REV` and `HEAD`.
    pub fn revision(directory: &Path, revision: &str) -> io::Result<Self> {
        Self::resolve(directory, revision)?()
    }

    /// Like [`Self::revision`], but the files are listed only by the function that this gives, which is slower.
    pub(crate) fn resolve(directory: &Path, revision: &str) -> io::Result<impl FnOnce() -> io::Result<Self> + use<>> {
        let repository = Repository::holding(directory)?;
        let resolved = repository.resolve(revision)?;
        Ok(move || {
            Ok(Self { revision: Some(resolved.clone()), ..Self::of(repository.files_at(&resolved)?, repository) })
        })
    }

    /// For a comparison with the working tree, whose copy of a file is as good wherever git finds no difference.
    pub(crate) fn preferring_disk(self) -> Self {
        Self { prefers_disk: true, ..self }
    }

    /// The paths at which the working tree may differ from this. What git ignores is left out.
    pub(crate) fn changes_in_working_tree(&self) -> io::Result<Vec<PathBuf>> {
        let differing = self.differing().as_ref().map_err(|reason| io::Error::other(reason.clone()))?;
        if !differing.is_empty() {
            self.blobs.start(&self.repository);
        }
        Ok(with_converted_directories(differing.iter().cloned().collect()))
    }

    fn differing(&self) -> &Result<PathSet, String> {
        let list = || {
            let sides: Vec<_> = self.revision.as_deref().into_iter().chain(["--"]).collect();
            Ok([self.repository.differences(&sides)?, self.repository.unwatched()?].into_iter().flatten().collect())
        };
        self.differing.get_or_init(|| list().map_err(|error: io::Error| error.to_string()))
    }

    fn is_same_on_disk(&self, path: &Path) -> bool {
        self.files.contains_key(path) && self.differing().as_ref().is_ok_and(|differing| !differing.contains(path))
    }

    /// The files that the next commit would add, change or delete. A change to a `.gitattributes`
    /// can alter any file beside or below it, so its directory is listed too.
    pub fn staged_changes(&self) -> io::Result<Vec<PathBuf>> {
        self.staged
            .clone()
            .map_or_else(|| self.repository.differences(&["--cached"]), Ok)
            .map(with_converted_directories)
    }

    /// Like [`Self::staged_changes`], for what `to` has changed since it left the history of `from`.
    pub fn changes_between(&self, from: &str, to: &str) -> io::Result<Vec<PathBuf>> {
        self.repository
            .differences(&["--end-of-options", &format!("{from}...{to}"), "--"])
            .map(with_converted_directories)
    }

    /// The top directory of the repository.
    pub fn top(&self) -> &Path {
        &self.repository.top
    }

    /// The directories that hold a file of this name, sorted. Submodules are left out.
    pub fn directories_holding(&self, name: &str) -> Vec<&Path> {
        let mut found: Vec<_> =
            self.files.keys().filter(|path| path.ends_with(name)).filter_map(|path| path.parent()).collect();
        found.sort_unstable();
        found
    }

    fn of(files: PathMap<Tracked>, repository: Repository) -> Self {
        let mut directories = PathMap::<BTreeSet<OsString>>::default();
        directories.insert(repository.top.clone(), BTreeSet::new());
        for path in files.keys() {
            for inner in path.ancestors() {
                let (Some(parent), Some(name)) = (inner.parent(), inner.file_name()) else { break };
                let is_known = directories.contains_key(parent);
                directories.get_or_default(parent).insert(name.to_owned());
                if is_known {
                    break;
                }
            }
        }
        let submodules = files.iter().filter(|(_, file)| file.mode == Mode::Submodule);
        let submodules = submodules.map(|(path, _)| (path.clone(), OnceLock::new())).collect();
        let (blobs, small_files, exported, differing) = Default::default();
        Self {
            repository,
            files,
            directories,
            submodules,
            blobs,
            small_files,
            exported,
            revision: None,
            differing,
            prefers_disk: false,
            staged: None,
        }
    }

    fn holder_of(&self, path: &Path) -> io::Result<Holder<'_>> {
        if !paths::is_in(path, self.top()) {
            return Ok(Holder::Disk);
        }
        let Some((top, opened)) = self.submodules.iter().find(|(top, _)| path.starts_with(top)) else {
            return Ok(Holder::This);
        };
        match opened.get_or_init(|| self.open_submodule(top)) {
            Ok(submodule) => Ok(Holder::Submodule(submodule)),
            Err(reason) => Err(io::Error::new(io::ErrorKind::NotConnected, reason.clone())),
        }
    }

    fn open_submodule(&self, top: &Path) -> Result<Self, String> {
        let commit = &self.files.get(top).expect("a submodule is among the files").object;
        let definitions = self.files.get(&self.top().join(".gitmodules")).map(|file| file.object.as_str());
        let opened =
            self.repository.submodule(top, definitions).and_then(|inner| Ok(Self::of(inner.files_at(commit)?, inner)));
        opened.map_err(|_| {
            let name = top.strip_prefix(self.top()).unwrap_or(top).display();
            format!("this clone lacks commit {commit} of the submodule {name}; run `git submodule update --init`, or fetch in it")
        })
    }

    fn link_target(&self, link: &Tracked) -> io::Result<PathBuf> {
        Ok(self.blobs.raw(&self.repository, &link.object)?.to_path_lossy().into_owned())
    }

    /// The `.gitattributes` files that apply to `path`, unless the working tree has just the same ones.
    fn own_attributes(&self, path: &Path) -> io::Result<Option<Vec<AttributesFile>>> {
        let (mut own, mut differs) = (vec![], false);
        for directory in path.ancestors().skip(1).take_while(|directory| directory.starts_with(self.top())) {
            let file = directory.join(ATTRIBUTES);
            let text =
                self.files.get(&file).map(|tracked| self.blobs.raw(&self.repository, &tracked.object)).transpose()?;
            let on_disk = Disk.read(&file).unwrap_or_default();
            differs |= !text.as_deref().unwrap_or_default().lines().eq(on_disk.lines());
            own.extend(text.map(|text| (file, text)));
        }
        Ok(differs.then_some(own))
    }

    fn read_remembered(&self, path: &Path, file: &Tracked) -> io::Result<Vec<u8>> {
        let (read, mut just_read) = (|| self.read_tracked(path, file, limits::FILE_BYTES), None);
        let remembered = self.small_files.get_or_make(path.to_owned(), || {
            just_read.insert(read()).as_ref().ok().filter(|bytes| bytes.len() <= SMALL_FILE_BYTES).cloned()
        });
        remembered.map(Ok).or(just_read).unwrap_or_else(read)
    }

    fn read_tracked(&self, path: &Path, file: &Tracked, most_bytes: u64) -> io::Result<Vec<u8>> {
        if file.mode == Mode::Unmerged {
            return Err(io::Error::other("it has a merge conflict that is not resolved yet"));
        }
        let name = path.strip_prefix(self.top()).unwrap_or(path);
        match self.own_attributes(path)? {
            None => self.blobs.converted(&self.repository, &file.object, name, most_bytes),
            Some(attributes) => blobs::converted_under(&self.repository, &attributes, &file.object, name),
        }
    }
}

fn with_converted_directories(mut changed: Vec<PathBuf>) -> Vec<PathBuf> {
    let attributes = changed.iter().filter(|path| path.ends_with(ATTRIBUTES));
    let directories: Vec<_> = attributes.filter_map(|path| Some(path.parent()?.to_owned())).collect();
    changed.extend(directories);
    changed
}

impl FileSystem for GitSnapshot {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match (self.holder_of(path)?, self.files.get(path)) {
            (Holder::Disk, _) => Disk.entry(path),
            (Holder::Submodule(submodule), _) => submodule.entry(path),
            (Holder::This, Some(link)) if link.mode == Mode::Link => self.link_target(link).map(Entry::Symlink),
            (Holder::This, Some(_)) => Ok(Entry::File(0)),
            (Holder::This, None) if self.directories.contains_key(path) => Ok(Entry::Directory),
            (Holder::This, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match (self.holder_of(path)?, self.files.get(path)) {
            (Holder::Disk, _) => Disk.read(path),
            (Holder::Submodule(submodule), _) => submodule.read(path),
            (Holder::This, Some(_)) if self.prefers_disk && self.is_same_on_disk(path) => Disk.read(path),
            (Holder::This, Some(file)) => self.read_remembered(path, file),
            (Holder::This, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn skim(&self, path: &Path) -> io::Result<Vec<u8>> {
        if self.is_same_on_disk(path) { Disk.read(path) } else { self.read(path) }
    }

    fn skim_gradually(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        if self.is_same_on_disk(path) { Disk.skim_gradually(path) } else { Ok(Box::new(Cursor::new(self.read(path)?))) }
    }

    fn ignored(&self, directory: &Path) -> Vec<PathBuf> {
        if self.is_on_disk(directory) { Disk.ignored(directory) } else { vec![] }
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        match (self.holder_of(path)?, self.directories.get(path)) {
            (Holder::Disk, _) => Disk.list(path),
            (Holder::Submodule(submodule), _) => submodule.list(path),
            (Holder::This, Some(names)) => Ok(names.iter().cloned().collect()),
            (Holder::This, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn is_stream(&self, path: &Path) -> bool {
        self.is_on_disk(path) && Disk.is_stream(path)
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        !paths::is_in(path, self.top())
    }

    fn export(&self, path: &Path, scratch: &Path) -> io::Result<PathBuf> {
        export::export(self, path, &scratch.join("checkout"))
    }
}
