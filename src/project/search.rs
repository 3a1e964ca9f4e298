//! Finds the builds in what the user named.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Project;
use super::build::{Build, Recipe};
use super::composition::Composition;
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::{KUSTOMIZATION_NAMES, PROJECT_FILE};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, Entry};

/// What to check.
#[non_exhaustive]
pub enum Subject {
    /// Bases with overlays.
    Composition(Composition),
    /// Every site of the root.
    Sites,
    /// A file, a kustomization, or a directory to search for both and for sites.
    Path(PathBuf),
    /// Like a directory given as `Path`, with its hidden sites and kustomizations too.
    Repository(PathBuf),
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

pub fn find_builds(project: &Project, subjects: &[Subject]) -> Vec<Build> {
    let mut search = Search { first: project, other_projects: vec![], builds: vec![], named_files: vec![] };
    subjects.iter().for_each(|subject| search.add_subject(subject));
    if !search.named_files.is_empty() {
        search.builds.push(Build { project: project.clone(), recipe: Recipe::Files(search.named_files) });
    }
    search.builds
}

struct Search<'a> {
    first: &'a Project,
    other_projects: Vec<Project>,
    builds: Vec<Build>,
    named_files: Vec<PathBuf>,
}

/// Who chose the directory that is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// The user did, so the plain files in it count too.
    Named,
    /// It is the top of a repository. Plain files count, except in hidden directories.
    Repository,
    /// It is the top of a repository, of which only the sites and kustomizations count.
    Staged,
}

/// A directory that the walk is in.
struct Level {
    project: Project,
    /// Files in or below a kustomization or a chart are its business: they may be patches or templates.
    skips_files: bool,
    files: Vec<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, project: &Project, recipe: Recipe) {
        self.builds.push(Build { project: project.clone(), recipe });
    }

    fn add_subject(&mut self, subject: &Subject) {
        match subject {
            Subject::Composition(composition) => self.add(self.first, Recipe::Composition(composition.clone())),
            Subject::Input(bytes) => self.add(self.first, Recipe::Input(bytes.clone())),
            Subject::Sites => self.add_sites(self.first),
            Subject::Repository(top) => self.walk(top, Start::Repository),
            Subject::Path(written) => self.add_path(written),
            Subject::FedBy { top, changed } => {
                let (known, changes) = (self.builds.len(), Changes::new(changed));
                self.walk(top, Start::Staged);
                let found = self.builds.split_off(known);
                self.builds.extend(found.into_iter().filter(|build| changes.affect(&build.trace())));
            }
        }
    }

    fn add_path(&mut self, written: &Path) {
        let (loader, here) = (self.first.loader(), self.first.loader().working_directory());
        match loader.resolve(&here, written) {
            Ok((path, Entry::Directory)) => self.walk(&path, Start::Named),
            Ok((path, _)) => match path.parent() {
                Some(directory) if KUSTOMIZATION_NAMES.iter().any(|name| written.ends_with(name)) => {
                    self.add(self.first, Recipe::Kustomization { directory: directory.to_owned(), was_named: true });
                }
                Some(directory) if path.ends_with(PROJECT_FILE) => {
                    let project = self.project_at(directory);
                    self.add_sites(&project);
                }
                _ => self.named_files.push(path),
            },
            Err(error) => {
                let error = loader.missing(&here, &written.to_string_lossy(), Span::NONE, &error);
                self.add(self.first, Recipe::Unreadable { path: paths::clean(&here.path.join(written)), error });
            }
        }
    }

    fn project_at(&mut self, root: &Path) -> Project {
        if let Some(known) = self.other_projects.iter().chain([self.first]).find(|known| known.root() == root) {
            return known.clone();
        }
        let project = self.first.at(root);
        self.other_projects.push(project.clone());
        project
    }

    fn add_sites(&mut self, project: &Project) {
        match project.sites() {
            Ok(sites) => sites.into_iter().for_each(|site| self.add(project, Recipe::Site(site))),
            Err(error) => self.add(project, Recipe::Unreadable { path: project.root().join(PROJECT_FILE), error }),
        }
    }

    fn walk(&mut self, top: &Path, start: Start) {
        let loader = self.first.loader();
        let mut walk = if start == Start::Named { Walk::without_hidden(loader, top) } else { Walk::new(loader, top) };
        let mut level =
            Level { project: self.first.without_streams(), skips_files: start == Start::Staged, files: vec![] };
        let mut outer_levels = vec![];
        while let Some(visit) = walk.next() {
            match visit {
                Visit::Enter(directory) => {
                    let was_named = start == Start::Named && directory == top;
                    let is_hidden = directory != top && vfs::is_hidden(&directory);
                    let mut inner = self.enter(directory, &walk, &level, was_named);
                    inner.skips_files |= is_hidden;
                    outer_levels.push(std::mem::replace(&mut level, inner));
                }
                Visit::File(file) if !level.skips_files && vfs::is_manifest_name(&file) => level.files.push(file),
                Visit::Link(link) if !level.skips_files => self.add_link(link, top, &mut level),
                Visit::Stream(path) if !level.skips_files && vfs::is_manifest_name(&path) => {
                    self.skip(
                        &level.project,
                        path,
                        "this is a pipe or a device, so it was not read",
                        "name it to have it read",
                    );
                }
                Visit::File(_) | Visit::Link(_) | Visit::Stream(_) => {}
                Visit::AbsentSubmodule(path, error) => {
                    self.skip(&level.project, path, &error.message, "nothing in it was checked")
                }
                Visit::Unreadable(path, error) => self.add(&level.project, Recipe::Unreadable { path, error }),
                Visit::Leave(directory) => {
                    let outer = outer_levels.pop().expect("a walk leaves only what it has entered");
                    let Level { project, mut files, .. } = std::mem::replace(&mut level, outer);
                    let mut seen = FxHashSet::default();
                    files.retain(|file| seen.insert(file.clone()));
                    if !files.is_empty() {
                        self.add(&project, Recipe::Directory { directory, files });
                    }
                }
            }
        }
    }

    fn skip(&mut self, project: &Project, path: PathBuf, why: &str, hint: &str) {
        let warning = Diagnostic::warning(RuleName::NotChecked, Span::NONE, why).hint(hint);
        self.add(project, Recipe::Skipped { path, warning });
    }

    /// A linked file is read. A linked directory may lead anywhere, so it is searched only if the walk comes to it anyway.
    fn add_link(&mut self, link: PathBuf, top: &Path, level: &mut Level) {
        let loader = self.first.loader();
        match loader.resolve(&loader.working_directory(), &link) {
            Ok((target, Entry::Directory)) => {
                let is_searched = target.strip_prefix(top).is_ok_and(|inside| !inside.ancestors().any(vfs::is_hidden));
                if !is_searched {
                    let why = format!("this link to the directory {} was not followed", loader.display_path(&target));
                    self.skip(&level.project, link, &why, "name that directory too");
                }
            }
            _ if !vfs::is_manifest_name(&link) => {}
            Ok((target, _)) => level.files.push(target),
            Err(error) => {
                let error = loader.missing_path(&link, Span::NONE, &error);
                self.add(&level.project, Recipe::Unreadable { path: link, error });
            }
        }
    }

    fn enter(&mut self, directory: PathBuf, walk: &Walk<'_>, outer: &Level, was_named: bool) -> Level {
        let mut project = outer.project.clone();
        if walk.holds(PROJECT_FILE) {
            project = self.project_at(&directory).without_streams();
            self.add_sites(&project);
        }
        let is_kustomization = KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name));
        if is_kustomization {
            self.add(&project, Recipe::Kustomization { directory, was_named });
        }
        Level { project, skips_files: outer.skips_files || is_kustomization || walk.holds("Chart.yaml"), files: vec![] }
    }
}
