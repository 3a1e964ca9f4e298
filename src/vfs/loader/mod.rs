//! Turns the paths and URLs in a kustomization into text, and decides which of them are allowed.
//!
//! Every read is added to the `Inputs` of the build that asks, and checked against the boundary and the load
//! restrictor. Clones share what has been read and fetched. It must not know what a file is wanted for.

mod admission;
mod entries;
mod errors;
mod fetching;
mod outside;
mod targets;

pub use entries::is_inline;
use errors::unreadable;
pub use fetching::{IfMissing, not_fetched};
pub use outside::Answer;
pub use targets::Target;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Result;
use crate::base::memo::{Memo, Once};
use crate::base::paths;
use crate::base::source::{Origin, Source, Sources, Span};
use crate::vfs::boundary::Boundary;
use crate::vfs::catalogue::Catalogue;
use crate::vfs::confined::Confined;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::remote::Downloads;
use crate::vfs::view::{Contents, View};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, Disk, Entry, FileSystem};
use crate::yaml::{Node, escapes, parse};

pub const PROJECT_FILE: &str = "render.yaml";
pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization_file(path: &Path) -> bool {
    KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name))
}

/// A directory, free of symbolic links, from which paths are followed.
#[derive(Clone)]
pub struct Directory {
    pub path: PathBuf,
    /// The top of the fetched repository that it is in, which nothing in it may leave.
    pub checkout: Option<Arc<Path>>,
}

/// A handle on the files of one run. All reading goes through one, which records it.
#[derive(Clone)]
pub struct Loader {
    store: Arc<Store>,
    /// The project root, below which the catalogue stands in for what is missing.
    root: Option<Arc<Path>>,
    inputs: Arc<Inputs>,
    refuses_streams: bool,
    skims: bool,
    view: Option<Arc<View>>,
}

/// What all the handles of one run share.
struct Store {
    /// What every reader gets: `unconfined`, behind the boundary.
    files: Arc<dyn FileSystem>,
    unconfined: Arc<dyn FileSystem>,
    /// For what was fetched, which is on disk in every revision.
    disk: Arc<dyn FileSystem>,
    boundary: Option<Arc<Boundary>>,
    sources: Arc<Sources>,
    /// Whether a kustomization may read only the files in or below its own directory.
    restricted: bool,
    outside: Arc<outside::Outside>,
    fetching: Arc<fetching::Fetching>,
    parsed: Arc<Memo<Span, Arc<Vec<Node>>>>,
    ignored: Once<PathBuf, Arc<[PathBuf]>>,
}

impl Store {
    fn with(&self, unconfined: Arc<dyn FileSystem>, boundary: Option<Arc<Boundary>>) -> Self {
        let confine = |files: Arc<dyn FileSystem>| match &boundary {
            Some(boundary) => Arc::new(Confined::new(files, boundary.clone())),
            None => files,
        };
        Self {
            files: confine(unconfined.clone()),
            disk: confine(Arc::new(Disk)),
            unconfined,
            boundary,
            sources: self.sources.clone(),
            restricted: self.restricted,
            outside: self.outside.clone(),
            fetching: self.fetching.clone(),
            parsed: self.parsed.clone(),
            ignored: Once::default(),
        }
    }
}

impl Directory {
    pub fn local(path: PathBuf) -> Self {
        Self { path, checkout: None }
    }
}

impl Loader {
    /// It reads the repository of the working directory, and what is admitted later.
    pub fn new(files: Arc<dyn FileSystem>, working_directory: PathBuf, restricted: bool, downloads: Downloads) -> Self {
        let boundary = Arc::<Boundary>::default();
        boundary.admit_repository_of(&working_directory);
        let sources = Arc::new(Sources::new(working_directory));
        let (outside, parsed, ignored) = Default::default();
        let (unconfined, disk) = (files.clone(), Arc::new(Disk));
        let (boundary, fetching) = (Some(boundary), Arc::new(fetching::Fetching::under(downloads)));
        let open =
            Store { files, unconfined, disk, boundary: None, sources, restricted, outside, fetching, parsed, ignored };
        Self::of(open.with(open.files.clone(), boundary))
    }

    fn of(store: Store) -> Self {
        Self {
            store: Arc::new(store),
            root: None,
            inputs: Arc::default(),
            refuses_streams: false,
            skims: false,
            view: None,
        }
    }

    /// A handle on another revision. What is the same in both is parsed and fetched once.
    pub fn at(&self, files: Arc<dyn FileSystem>) -> Self {
        Self::of(self.store.with(files, self.store.boundary.clone()))
    }

    /// A handle that reads any file: for `build`, which does as kustomize does, and for what is never shown.
    pub fn unconfined(&self) -> Self {
        Self { store: Arc::new(self.store.with(self.store.unconfined.clone(), None)), ..self.clone() }
    }

    /// A handle that sees only what a controller has of the source at `root`. The catalogue is no part of that.
    pub fn within(&self, root: &Path, contents: Contents) -> Self {
        let view = if self.store.fetching.holds(root) {
            View::new(self.store.disk.clone(), root.to_owned(), contents, &[])
        } else {
            View::new(self.store.files.clone(), root.to_owned(), contents, &self.ignored(root))
        };
        Self { root: None, view: Some(Arc::new(view)), refuses_streams: true, ..self.clone() }
    }

    /// A handle that sees the user's files again, and records into the same inputs.
    pub fn without_view(&self) -> Self {
        Self { view: None, ..self.clone() }
    }

    /// What git ignores in or below `directory`.
    pub fn ignored(&self, directory: &Path) -> Arc<[PathBuf]> {
        self.store.ignored.get_or_make(directory.to_owned(), || self.store.files.ignored(directory).into())
    }

    /// Where the user finds what this handle sees at `path`.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        self.view.as_ref().map_or_else(|| path.to_owned(), |view| view.real_path(path))
    }

    /// The same handle, which records into `inputs`.
    pub fn recording_into(&self, inputs: &Arc<Inputs>) -> Self {
        Self { inputs: inputs.clone(), ..self.clone() }
    }

    /// The bytes of a file that is only searched, and so is no input.
    pub fn skim(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files_at(path).skim(path)
    }

    /// Whether YAML or JSON in this file could hold one of the `words`. It is no input either.
    pub fn may_spell_any(&self, path: &Path, words: &[&str]) -> bool {
        let answer = self.files_at(path).skim_gradually(path).and_then(|file| escapes::may_spell_any(file, words));
        answer.unwrap_or(false)
    }

    /// Like [`Self::skim`], as text. `None` for a pipe, and for a file that cannot be read.
    pub fn skim_text(&self, path: &Path) -> Option<String> {
        if self.is_stream(path) {
            return None;
        }
        Some(encoding_rs::UTF_8.decode(&self.skim(path).ok()?).0.into_owned())
    }

    pub fn with_root(&self, root: &Path) -> Self {
        Self { root: Some(root.into()), ..self.clone() }
    }

    /// A handle with a record of its own, which is a part of this one's.
    pub fn recording(&self) -> Self {
        let inputs = Arc::<Inputs>::default();
        self.inputs.add_part(inputs.clone());
        Self { inputs, ..self.clone() }
    }

    /// For what a search found: nobody is going to write to a pipe there, so reading one would never end.
    pub fn without_streams(&self) -> Self {
        Self { refuses_streams: true, ..self.clone() }
    }

    /// For files whose line ends make no difference.
    pub fn skimming(&self) -> Self {
        Self { skims: true, ..self.clone() }
    }

    pub fn files(&self) -> &Arc<dyn FileSystem> {
        &self.store.files
    }

    pub fn inputs(&self) -> &Arc<Inputs> {
        &self.inputs
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.store.sources
    }

    pub fn display_path(&self, path: &Path) -> String {
        self.sources().display_path(&self.real_path(path))
    }

    fn files_at(&self, path: &Path) -> &dyn FileSystem {
        match &self.view {
            Some(view) => &**view,
            None if path.starts_with(paths::CATALOGUE) => &Catalogue,
            None => &*self.store.files,
        }
    }

    fn files_in(&self, from: &Directory, path: &Path) -> &dyn FileSystem {
        if from.checkout.is_some() { &*self.store.disk } else { self.files_at(path) }
    }

    fn entry_in(&self, files: &dyn FileSystem, path: &Path) -> io::Result<Entry> {
        let entry = files.entry(path);
        match &entry {
            Ok(Entry::Directory) => {}
            Ok(Entry::File(_)) => self.inputs.add(Input::File(path.to_owned())),
            Ok(Entry::Symlink(_)) => self.inputs.add(Input::Link(path.to_owned())),
            Err(_) => self.inputs.add(Input::Missing(path.to_owned())),
        }
        entry
    }

    /// Follows a path with no restriction, as for one given on the command line.
    pub fn resolve(&self, from: &Directory, path: &Path) -> io::Result<(PathBuf, Entry)> {
        vfs::resolve(|path| self.entry_in(self.files_in(from, path), path), &from.path, path)
    }

    /// Follows a path that should lead to a file; `None` if it leads to a directory.
    pub fn resolve_file(&self, from: &Directory, path: &Path) -> io::Result<Option<PathBuf>> {
        let (path, entry) = self.resolve(from, path)?;
        if entry == Entry::Directory {
            self.inputs.add(Input::Directory(path));
            return Ok(None);
        }
        Ok(Some(path))
    }

    /// Records a file or directory that another program reads, with all that the links in it lead to.
    pub fn depend_on_tree(&self, from: &Directory, path: &Path) {
        let (mut unvisited, mut seen) = (vec![path.to_owned()], FxHashSet::default());
        while let Some(path) = unvisited.pop() {
            match self.resolve(from, &path) {
                Ok((directory, Entry::Directory)) if seen.insert(directory.clone()) => {
                    for visit in Walk::new(self, &directory) {
                        match visit {
                            Visit::Link(link) => unvisited.push(link),
                            Visit::File(file) => self.inputs.add(Input::Used(file)),
                            _ => {}
                        }
                    }
                }
                Ok((file, Entry::File(_))) => self.inputs.add(Input::Used(file)),
                _ => {}
            }
        }
    }

    pub fn working_directory(&self) -> Directory {
        Directory::local(self.sources().working_directory().to_owned())
    }

    pub fn entry(&self, path: &Path) -> io::Result<Entry> {
        self.entry_in(self.files_at(path), path)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.entry(path).is_ok()
    }

    /// The paths in a directory, sorted.
    pub fn list(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        self.inputs.add(Input::Directory(directory.to_owned()));
        let mut names = self.files_at(directory).list(directory)?;
        names.sort_unstable();
        Ok(names.into_iter().map(|name| directory.join(name)).collect())
    }

    pub fn bytes_at(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_in(self.files_at(path), path)
    }

    fn read_in(&self, files: &dyn FileSystem, path: &Path) -> io::Result<Vec<u8>> {
        self.inputs.add(Input::Used(self.real_path(path)));
        self.read_unless_stream(files, path)
    }

    fn read_unless_stream(&self, files: &dyn FileSystem, path: &Path) -> io::Result<Vec<u8>> {
        if self.refuses_streams && files.is_stream(path) {
            return Err(io::Error::other("it is a pipe or a device"));
        }
        if self.skims { files.skim(path) } else { files.read(path) }
    }

    /// Like [`Self::source_at`], for a file that may turn out to be of no use. The caller records it if it is.
    pub fn inspect(&self, path: &Path) -> Result<Arc<Source>> {
        self.inputs.add(Input::File(path.to_owned()));
        let bytes = self.read_unless_stream(self.files_at(path), path);
        self.sources().decode(
            Origin::File(path.to_owned()),
            bytes.map_err(|error| unreadable(&self.display_path(path), Span::NONE, &error))?,
        )
    }

    /// The text that `path` leads to, for a question about a file that may be absent, a pipe or no text.
    pub fn peek(&self, path: &Path) -> Option<Arc<Source>> {
        let (file, _) = self.resolve(&self.working_directory(), path).ok()?;
        self.without_streams().skimming().inspect(&file).ok()
    }

    pub fn is_stream(&self, path: &Path) -> bool {
        self.files_at(path).is_stream(path)
    }

    /// Reads a resolved path that the user named or a search found.
    pub fn source_at(&self, path: &Path) -> Result<Arc<Source>> {
        let bytes = self.bytes_at(path).map_err(|error| unreadable(&self.display_path(path), Span::NONE, &error))?;
        self.sources().decode(Origin::File(self.real_path(path)), bytes)
    }

    /// The documents of a source, parsed once however often they are asked for.
    pub fn documents(&self, source: &Source) -> Result<Arc<Vec<Node>>> {
        self.store.parsed.get_or_make(source.start, || parse::documents(source).map(Arc::new))
    }

    /// The names under which `directory` has a kustomization.
    pub fn kustomization_names(&self, directory: &Directory) -> Vec<&'static str> {
        let exists =
            |name: &&str| self.entry_in(self.files_in(directory, &directory.path), &directory.path.join(name)).is_ok();
        KUSTOMIZATION_NAMES.into_iter().filter(exists).collect()
    }
}
