//! Finds what `check` is to judge in the paths it was given.

use super::feeds::Feeds;
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::source::Span;
use crate::engine::Engine;
use crate::project::PROJECT_FILE;
use crate::project::composition::Composition;
use crate::vfs::loader::KUSTOMIZATION_NAMES;
use crate::vfs::{self, Entry};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// What to check.
#[non_exhaustive]
pub enum Subject {
    /// Bases with overlays.
    Composition(Composition),
    /// Every site of the root.
    Sites,
    /// A file, a kustomization, or a directory to search for both and for sites.
    Path(PathBuf),
    /// Manifests from standard input.
    Input(Vec<u8>),
    /// The sites and kustomizations below `top` that one of the `changed` files feeds.
    FedBy {
        /// Where to search.
        top: PathBuf,
        /// Absolute paths, of deleted files too.
        changed: Vec<PathBuf>,
    },
}

impl Subject {
    /// Manifests from a stream, read up to the limit on file size.
    pub fn input(stream: impl std::io::Read) -> std::io::Result<Self> {
        vfs::read_limited(stream, 0).map(Self::Input)
    }
}

pub enum Work {
    Composition(Composition),
    Kustomization {
        directory: PathBuf,
        was_named: bool,
    },
    /// Plain files that would be applied together.
    Files {
        paths: Vec<PathBuf>,
        were_named: bool,
    },
    Input(Vec<u8>),
    Failed(Diagnostic),
}

pub struct Job {
    pub root: PathBuf,
    /// What to call it in a finding; empty if it is all that was asked for.
    pub name: String,
    pub work: Work,
}

pub struct Search<'a> {
    engine: &'a Engine,
    /// An engine for each project other than the first one.
    projects: FxHashMap<PathBuf, Engine>,
    pub jobs: Vec<Job>,
    feeds: Option<Feeds<'a>>,
}

fn is_kustomization_name(path: &Path) -> bool {
    KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name))
}

impl<'a> Search<'a> {
    pub fn of(engine: &'a Engine, subjects: &'a [Subject]) -> Self {
        let mut search = Self { engine, projects: FxHashMap::default(), jobs: vec![], feeds: None };
        let mut paths = vec![];
        subjects.iter().for_each(|subject| search.add_subject(subject, &mut paths));
        if !paths.is_empty() {
            let name = if let [only] = &paths[..] { engine.display_path(only) } else { String::new() };
            search.add(engine.root(), name, Work::Files { paths, were_named: true });
        }
        search
    }

    pub fn engines(&self) -> impl Iterator<Item = &Engine> {
        self.projects.values().chain([self.engine])
    }

    pub fn engine_at(&self, root: &Path) -> &Engine {
        self.projects.get(root).unwrap_or(self.engine)
    }

    fn add(&mut self, root: &Path, name: String, work: Work) {
        self.jobs.push(Job { root: root.to_owned(), name, work });
    }

    fn add_subject(&mut self, subject: &'a Subject, named_files: &mut Vec<PathBuf>) {
        let (root, loader) = (self.engine.root(), &self.engine.composer.loader);
        match subject {
            Subject::Composition(composition) => self.add(root, String::new(), Work::Composition(composition.clone())),
            Subject::Input(bytes) => self.add(root, String::new(), Work::Input(bytes.clone())),
            Subject::Sites => self.add_sites(root),
            Subject::FedBy { top, changed } => {
                self.feeds = Some(Feeds::new(loader, changed));
                self.walk(top, root, true, 0);
                self.feeds = None;
            }
            Subject::Path(written) => match loader.resolve(&loader.working_directory(), written) {
                Ok((path, Entry::Directory)) => self.walk(&path, root, false, 0),
                Ok((path, _)) => match path.parent() {
                    Some(directory) if is_kustomization_name(written) => self.add_kustomization(directory, root, true),
                    Some(directory) if path.ends_with(PROJECT_FILE) => self.add_sites(directory),
                    _ => named_files.push(path),
                },
                Err(error) => {
                    let name = written.to_string_lossy().into_owned();
                    let missing = loader.missing(&loader.working_directory(), &name, Span::NONE, &error);
                    self.add(root, name, Work::Failed(missing));
                }
            },
        }
    }

    fn add_sites(&mut self, root: &Path) {
        if root != self.engine.root() && !self.projects.contains_key(root) {
            self.projects.insert(root.to_owned(), self.engine.for_project(root.to_owned()));
        }
        let (engine, file) = (self.projects.get(root).unwrap_or(self.engine), root.join(PROJECT_FILE));
        let mut wanted = |composition: Option<&Composition>| {
            self.feeds.as_mut().is_none_or(|feeds| {
                feeds.reach(&file) || composition.is_some_and(|composition| feeds.reach_site(engine, composition))
            })
        };
        let found: Vec<_> = match engine.sites() {
            Ok(sites) => {
                let sites = sites.into_iter().filter(|site| wanted(Some(&site.composition)));
                sites.map(|site| (format!("site {}", site.name), Work::Composition(site.composition))).collect()
            }
            Err(error) => wanted(None).then(|| (engine.display_path(&file), Work::Failed(error))).into_iter().collect(),
        };
        found.into_iter().for_each(|(name, work)| self.add(root, name, work));
    }

    fn add_kustomization(&mut self, directory: &Path, root: &Path, was_named: bool) {
        if self.feeds.as_mut().is_none_or(|feeds| feeds.reach(directory)) {
            let work = Work::Kustomization { directory: directory.to_owned(), was_named };
            self.add(root, self.engine.display_path(directory), work);
        }
    }

    /// Files in or below a kustomization's directory are its business: they may be patches.
    fn walk(&mut self, directory: &Path, root: &Path, skips_files: bool, depth: usize) {
        let loader = &self.engine.composer.loader;
        let children = match loader.list(directory) {
            Ok(children) if depth <= limits::NESTING => children,
            Ok(_) => {
                return self.add(root, self.engine.display_path(directory), Work::Failed(limits::too_deep(Span::NONE)));
            }
            Err(error) => {
                let name = self.engine.display_path(directory);
                let unreadable = loader.missing(&loader.working_directory(), &name, Span::NONE, &error);
                return self.add(root, name, Work::Failed(unreadable));
            }
        };
        let has = |name: &str| children.iter().any(|child| child.ends_with(name));
        let (is_kustomization, is_chart) = (KUSTOMIZATION_NAMES.into_iter().any(has), has("Chart.yaml"));
        let root = if has(PROJECT_FILE) { directory } else { root };
        if has(PROJECT_FILE) {
            self.add_sites(directory);
        }
        if is_kustomization {
            self.add_kustomization(directory, root, depth == 0 && self.feeds.is_none());
        }
        let skips_files = skips_files || is_kustomization || is_chart;
        let (mut files, searches_hidden) = (vec![], self.feeds.is_some());
        for child in children.iter().filter(|child| searches_hidden || !vfs::is_hidden(child)) {
            let is_manifest = vfs::is_manifest_name(child);
            match loader.entry(child) {
                Some(Entry::Directory) => self.walk(child, root, skips_files, depth + 1),
                Some(Entry::File(_)) if is_manifest && !skips_files => files.push(child.clone()),
                _ => {}
            }
        }
        if !files.is_empty() {
            self.add(root, self.engine.display_path(directory), Work::Files { paths: files, were_named: false });
        }
    }
}
