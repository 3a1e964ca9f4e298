//! Finds the builds in what the user named.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Project;
use super::build::{Build, Outcome, Recipe};
use super::clusters::Aids;
use super::composition::Composition;
use super::discovery::{self, Marks};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::{parallel, paths};
use crate::vfs::inputs::Changes;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES, Loader, PROJECT_FILE};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, Entry};

pub const CHART_FILE: &str = "Chart.yaml";

/// What to check.
pub enum Subject {
    /// Bases with overlays, or a cluster.
    Composition(Composition),
    /// Every site of the root.
    Sites,
    /// A file, a kustomization, or a directory to search for both, for sites and for clusters.
    Path(PathBuf),
    /// Like a directory given as `Path`, with its hidden sites and kustomizations too.
    Repository(PathBuf),
    /// Manifests from standard input.
    Input(Vec<u8>),
    /// The builds below `top` that one of the `changed` files feeds.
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

    /// The file or directory that is searched.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) | Self::Repository(path) | Self::FedBy { top: path, .. } => Some(path),
            Self::Composition(_) | Self::Sites | Self::Input(_) => None,
        }
    }
}

/// What a search has found.
#[derive(Default)]
pub struct Found {
    pub builds: Vec<Build>,
    /// The directories and files that `exclude` left out.
    pub excluded: Vec<String>,
    pub passed_over: PassedOver,
    pub marks: Marks,
}

/// What is there, and is no build of its own.
#[derive(Default)]
pub struct PassedOver {
    /// The directories and files that `exclude` names.
    pub excluded: FxHashSet<PathBuf>,
    /// YAML and JSON files in or below a kustomization or a chart.
    pub files: FxHashSet<PathBuf>,
}

impl PassedOver {
    /// The excluded path that is `path`, or holds it.
    pub fn exclusion_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|above| self.excluded.contains(*above))
    }
}

/// The builds as they stand in their directories, with no cluster followed.
pub fn find_builds(project: &Project, subjects: &[Subject]) -> Vec<Build> {
    Search::new(project, None, Marks::default()).run(subjects).builds
}

/// The builds as they are deployed. `marks` are those of files that are known not to have changed.
pub fn search(project: &Project, subjects: &[Subject], aids: Aids<'_>, marks: Marks) -> Found {
    Search::new(project, Some(aids), marks).run(subjects)
}

/// Like [`search`], with what `exclude` names too. A cluster deploys that all the same.
pub fn search_everything(project: &Project, subjects: &[Subject]) -> Found {
    Search { heeds_exclude: false, ..Search::new(project, Some(Aids::default()), Marks::default()) }.run(subjects)
}

impl Project {
    /// What the commands take when they are given nothing. `None` if the project has no build of its own.
    pub fn default_subject(&self) -> Option<Subject> {
        let (loader, here) = (self.loader(), Subject::Path(".".into()));
        let is_build = |build: &Build| {
            let Outcome { rendering, problems } = build.render();
            rendering.is_some() || problems.iter().any(Diagnostic::is_error)
        };
        if !self.sites().is_ok_and(|sites| sites.is_empty()) {
            Some(Subject::Sites)
        } else if !loader.kustomization_names(&Directory::local(self.root().join("bases"))).is_empty() {
            Some(Subject::Composition(Composition::default()))
        } else {
            loader.admit(".".as_ref());
            find_builds(self, std::slice::from_ref(&here)).iter().any(is_build).then_some(here)
        }
    }
}

struct Search<'a> {
    first: &'a Project,
    other_projects: Vec<Project>,
    /// `None` if clusters are not followed.
    aids: Option<Aids<'a>>,
    heeds_exclude: bool,
    found: Found,
    named_files: Vec<PathBuf>,
    /// Every manifest that a walk has met, in kustomizations too.
    met_files: Vec<PathBuf>,
}

/// Who chose the directory that is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    /// The user did, so what is hidden in it is left out.
    Named,
    /// It is the top of a repository. Its hidden sites and kustomizations count, and its hidden plain files do not.
    Repository,
}

/// A directory that the walk is in.
struct Level {
    project: Project,
    /// Files in or below a kustomization or a chart are its business: they may be patches or templates.
    skips_files: bool,
    is_in_chart: bool,
    files: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    fn new(first: &'a Project, aids: Option<Aids<'a>>, marks: Marks) -> Self {
        let (found, (other_projects, named_files, met_files)) =
            (Found { marks, ..Found::default() }, Default::default());
        Self { first, other_projects, aids, heeds_exclude: true, found, named_files, met_files }
    }

    fn run(mut self, subjects: &[Subject]) -> Found {
        let (first, aids) = (self.first, self.aids);
        if first.settings().is_err() {
            // Its options and rules would change every other answer.
            self.add_sites(first);
            return self.found;
        }
        let mut fed = vec![];
        for subject in subjects {
            if let Subject::FedBy { top, changed } = subject {
                let all = Self::new(first, aids, Marks::default()).run(&[Subject::Repository(top.clone())]);
                fed.extend(affected(all.builds, &Changes::new(changed)));
                self.found.passed_over = all.passed_over;
            }
            self.add_subject(subject);
        }
        let Self { mut found, named_files, met_files, .. } = self;
        if let Some(aids) = aids {
            discovery::mark(first.loader(), met_files, &mut found.marks);
            found.builds = discovery::with_clusters(found.builds, &found.marks, aids);
        }
        found.builds.extend(fed);
        if !named_files.is_empty() {
            found.builds.push(Build::new(first, Recipe::Files(named_files)));
        }
        found
    }

    fn add(&mut self, project: &Project, recipe: Recipe) {
        self.found.builds.push(Build::new(project, recipe));
    }

    fn add_subject(&mut self, subject: &Subject) {
        match subject {
            Subject::Composition(composition) if composition.is_cluster() => self.add_cluster(self.first, composition),
            Subject::Composition(composition) => self.add(self.first, Recipe::Composition(composition.clone())),
            Subject::Input(bytes) => self.add(self.first, Recipe::Input(bytes.clone())),
            Subject::Sites => self.add_sites(self.first),
            Subject::Repository(top) => self.walk(top, Start::Repository),
            Subject::Path(written) => self.add_path(written),
            Subject::FedBy { .. } => {}
        }
    }

    fn add_cluster(&mut self, project: &Project, composition: &Composition) {
        let Some(aids) = self.aids else { return };
        let recipe = match project.cluster(composition, aids) {
            Ok(cluster) => Recipe::Cluster(Box::new(cluster)),
            Err(error) => {
                let from = if composition.site.is_some() {
                    project.root_directory()
                } else {
                    project.loader().working_directory()
                };
                let path = paths::clean(&from.path.join(composition.cluster.as_ref().map_or("", |start| start.text())));
                Recipe::Unreadable { path, error }
            }
        };
        self.add(project, recipe);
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
            Ok(sites) => {
                for site in sites {
                    if site.composition.is_cluster() {
                        self.add_cluster(project, &site.composition)
                    } else {
                        self.add(project, Recipe::Site(Box::new(site)))
                    }
                }
            }
            Err(error) => self.add(project, Recipe::Unreadable { path: project.root().join(PROJECT_FILE), error }),
        }
    }

    /// Whether `exclude` leaves this out. It does not hold inside an excluded directory that the user has named.
    fn is_excluded(&mut self, project: &Project, top: &Path, path: &Path, is_directory: bool) -> bool {
        let Some(patterns) = project.settings().ok().and_then(|settings| settings.exclude.as_ref()) else {
            return false;
        };
        // `vendor/**` matches all in the directory, and not the directory itself.
        let covers = |directory: &Path| {
            directory.starts_with(project.root())
                && patterns.matched_path_or_any_parents(directory.join("\u{1}"), false).is_ignore()
        };
        let is_match = path.starts_with(project.root())
            && if is_directory { covers(path) } else { patterns.matched(path, false).is_ignore() };
        let is_excluded = is_match && self.heeds_exclude && !covers(top);
        if is_excluded {
            self.found.excluded.push(project.loader().display_path(path));
            self.found.passed_over.excluded.insert(path.to_owned());
        }
        is_excluded
    }

    fn walk(&mut self, top: &Path, start: Start) {
        let loader = self.first.loader();
        let mut walk = if start == Start::Named { Walk::without_hidden(loader, top) } else { Walk::new(loader, top) };
        let ignored = loader.ignored(top);
        let ignored: FxHashSet<_> = ignored.iter().filter(|path| *path != top).collect();
        let mut level =
            Level { project: self.first.without_streams(), skips_files: false, is_in_chart: false, files: vec![] };
        let mut outer_levels = vec![];
        while let Some(visit) = walk.next() {
            if let Visit::Enter(path)
            | Visit::File(path)
            | Visit::Link(path)
            | Visit::Stream(path)
            | Visit::AbsentSubmodule(path, _) = &visit
            {
                let is_directory = matches!(visit, Visit::Enter(_) | Visit::AbsentSubmodule(..));
                if ignored.contains(path) || self.is_excluded(&level.project, top, path, is_directory) {
                    if matches!(visit, Visit::Enter(_)) {
                        walk.skip_directory();
                    }
                    continue;
                }
            }
            match visit {
                Visit::Enter(directory) => {
                    let was_named = start == Start::Named && directory == top;
                    let is_hidden = directory != top && vfs::is_hidden(&directory);
                    let mut inner = self.enter(directory, &walk, &level, was_named);
                    inner.skips_files |= is_hidden;
                    outer_levels.push(std::mem::replace(&mut level, inner));
                }
                Visit::File(file) if vfs::is_manifest_name(&file) => {
                    self.met_files.extend((!level.is_in_chart).then(|| file.clone()));
                    if level.skips_files {
                        self.found.passed_over.files.insert(file);
                    } else {
                        level.files.push(file);
                    }
                }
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
        let is_chart = || walk.holds(CHART_FILE) && is_chart(project.loader(), &directory);
        let is_in_chart = !is_kustomization && (outer.is_in_chart || is_chart());
        if is_kustomization {
            self.add(&project, Recipe::Kustomization { directory, was_named });
        }
        Level { project, skips_files: outer.skips_files || is_kustomization || is_in_chart, is_in_chart, files: vec![] }
    }
}

/// Helm takes no chart without a name.
pub fn is_chart(loader: &Loader, directory: &Path) -> bool {
    // It may be a template itself, and so no YAML.
    loader.peek(&directory.join(CHART_FILE)).is_some_and(|source| source.text.contains("name"))
}

/// The builds that `changes` can alter.
fn affected(builds: Vec<Build>, changes: &Changes<'_>) -> Vec<Build> {
    let verdicts = parallel::map(&builds, parallel::has_started(), |build| changes.affect(&build.trace()));
    let mut builds: Vec<_> =
        builds.into_iter().zip(verdicts).filter(|(_, is_affected)| *is_affected).map(|(build, _)| build).collect();
    for build in builds.iter_mut().filter(|build| !changes.affect(&build.project.trace_settings())) {
        if let Recipe::Cluster(cluster) = &mut build.recipe {
            cluster.focus_on(changes);
        }
    }
    builds
}
