//! Changed files that are not written yet. Builds can read them, so a change is tried before it is made.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::output::replace;
use super::{Turn, unified};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Sources, Span};
use crate::vfs::loader::Loader;
use crate::vfs::{Entry, FileSystem};
use crate::yaml::{Node, parse, splice};

/// Files to change, create and delete together. Nothing happens until [`Self::write`].
#[derive(Clone)]
pub struct Rewrite {
    below: Arc<dyn FileSystem>,
    sources: Arc<Sources>,
    changes: BTreeMap<PathBuf, Change>,
    /// Those of the changed files that are new.
    created: BTreeSet<PathBuf>,
    pub(super) notes: Vec<String>,
}

/// `None` stands for no file.
#[derive(Clone)]
struct Change {
    old: Option<Arc<[u8]>>,
    new: Option<Arc<[u8]>>,
}

impl Rewrite {
    fn unchanged(below: Arc<dyn FileSystem>, sources: Arc<Sources>) -> Self {
        Self { below, sources, changes: BTreeMap::new(), created: BTreeSet::new(), notes: vec![] }
    }

    pub(super) fn over(loader: &Loader) -> Self {
        Self::unchanged(loader.files().clone(), loader.sources().clone())
    }

    /// For a trial on top of `below`, which takes it over with [`Self::adopt`].
    pub(super) fn above(below: &Arc<Self>) -> Self {
        Self::unchanged(below.clone(), below.sources.clone())
    }

    pub(super) fn adopt(below: &mut Arc<Self>, mut trial: Self) {
        let changes = std::mem::take(&mut trial.changes);
        // It shares `below`, which would then have to be copied.
        drop(trial);
        for (path, change) in changes {
            Arc::make_mut(below).set(&path, change.new);
        }
    }

    pub(super) fn source(&self, path: &Path) -> Result<Arc<Source>> {
        let unreadable = |error| {
            let message = format!("cannot read {}: {error}", self.sources.display_path(path));
            Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
        };
        self.sources.decode(Origin::File(path.to_owned()), self.read(path).map_err(unreadable)?)
    }

    /// Gives a file new text, in the encoding that it has.
    pub(super) fn set_text(&mut self, path: &Path, text: &str) {
        let old = self.read(path).unwrap_or_default();
        let marked = || format!("\u{FEFF}{text}");
        let bytes: Vec<u8> = match Encoding::for_bom(&old).map(|(encoding, _)| encoding) {
            Some(encoding) if encoding == UTF_16LE => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(encoding) if encoding == UTF_16BE => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked().into(),
            None => text.into(),
        };
        self.set(path, Some(bytes.into()));
    }

    /// `None` deletes it.
    pub(super) fn set(&mut self, path: &Path, new: Option<Arc<[u8]>>) {
        let old =
            self.changes.remove(path).map_or_else(|| self.below.read(path).ok().map(Arc::from), |known| known.old);
        if old.is_none() && new.is_some() {
            self.created.insert(path.to_owned());
        } else {
            self.created.remove(path);
        }
        if old != new {
            self.changes.insert(path.to_owned(), Change { old, new });
        }
    }

    /// Lets `change` work on the documents of a file, and splices what it did into the text.
    pub(super) fn edit<T>(&mut self, path: &Path, change: impl FnOnce(&mut Vec<Node>) -> Result<T>) -> Result<T> {
        let source = self.source(path)?;
        let old = parse::documents(&source)?;
        let mut new = old.clone();
        let result = change(&mut new)?;
        if new != old {
            let text = splice::splice(&source.text, source.start, &new).ok_or_else(|| {
                Diagnostic::error(
                    RuleName::NotEdited,
                    source.start,
                    "this file has YAML that cannot be changed in place",
                )
                .hint("make the change by hand")
            })?;
            self.set_text(path, &text);
        }
        Ok(result)
    }

    /// Takes over the changes of another, which is about other files.
    pub(super) fn absorb(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.created.extend(other.created);
        self.notes.extend(other.notes);
    }

    pub(super) fn changes(&self, path: &Path) -> bool {
        self.changes.contains_key(path)
    }

    /// The files that are changed, created or deleted.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.changes.keys().map(PathBuf::as_path)
    }

    /// What the user should know and need not act on.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The changes as a diff that `git apply` takes in the working directory.
    pub fn diff(&self) -> String {
        let of_file = |(path, Change { old, new }): (&PathBuf, &Change)| {
            unified::of_file(path, self.sources.working_directory(), [old.as_deref(), new.as_deref()])
        };
        self.changes.iter().map(of_file).collect()
    }

    /// Makes every change, or none if a file cannot be written or has changed since it was read.
    pub fn write(&self, turn: &Turn) -> io::Result<()> {
        let failure = |path: &Path, cause: &dyn std::fmt::Display| {
            io::Error::other(format!("cannot write {}: {cause}", self.sources.display_path(path)))
        };
        if let Some((path, _)) =
            self.changes.iter().find(|(path, change)| fs::read(path).ok().as_deref() != change.old.as_deref())
        {
            return Err(failure(path, &"it has changed since it was read"));
        }
        let files: Vec<_> = self.changes.iter().map(|(path, change)| (path.as_path(), change.new.as_deref())).collect();
        let mut made = vec![];
        let parents = files.iter().filter_map(|(path, _)| path.parent());
        let written = parents.filter(|parent| !parent.exists()).try_for_each(|parent| {
            made.push(parent);
            fs::create_dir(parent).map_err(|error| (parent.to_owned(), error))
        });
        let staged = written.and_then(|()| replace::stage_all(&files));
        staged.and_then(|staged| turn.journalled(&staged, || replace::commit(&staged))).map_err(|(path, error)| {
            for directory in made.iter() {
                _ = fs::remove_dir(directory);
            }
            failure(&path, &error)
        })
    }

    fn new_files_below<'a>(&'a self, directory: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.created.range(directory.to_owned()..).take_while(move |path| path.starts_with(directory))
    }
}

impl FileSystem for Rewrite {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match self.changes.get(path) {
            Some(change) => {
                change.new.as_ref().map(|bytes| Entry::File(bytes.len() as u64)).ok_or(io::ErrorKind::NotFound.into())
            }
            None if self.new_files_below(path).next().is_some() => Ok(Entry::Directory),
            None => self.below.entry(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.changes.get(path) {
            Some(change) => change.new.as_deref().map(Vec::from).ok_or(io::ErrorKind::NotFound.into()),
            None => self.below.read(path),
        }
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let mut names: Vec<_> = self
            .new_files_below(path)
            .filter_map(|file| Some(file.strip_prefix(path).ok()?.iter().next()?.into()))
            .collect();
        match self.below.list(path) {
            Err(error) if names.is_empty() => return Err(error),
            listed => names.extend(listed.unwrap_or_default()),
        }
        names.retain(|name| self.changes.get(&path.join(name)).is_none_or(|change| change.new.is_some()));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    fn ignored(&self, directory: &Path) -> Vec<PathBuf> {
        self.below.ignored(directory)
    }

    fn is_stream(&self, path: &Path) -> bool {
        self.below.is_stream(path)
    }
}
