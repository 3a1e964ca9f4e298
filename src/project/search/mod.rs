//! Finds the builds in what the user named.
//!
//! `directories` finds the sites, kustomizations and plain files below a path. `project::discovery` then puts each
//! cluster in the place of what it deploys. A search renders only what it must to tell those apart.

mod directories;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Project;
use super::build::{Build, Outcome, Recipe};
use super::clusters::FollowOptions;
use super::composition::Composition;
use super::discovery::{self, MayDeploy};
use super::subject::Subject;
use crate::base::diagnostic::Diagnostic;
use crate::base::path_map::PathSet;
use crate::base::source::Span;
use crate::base::{parallel, paths};
use crate::build::helm::CHART_FILE;
use crate::vfs::Entry;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::{Directory, Loader, PROJECT_FILE, is_kustomization_file};
use directories::SearchTop;

/// What a search has found.
#[derive(Default)]
pub struct Found {
    pub builds: Vec<Build>,
    /// For a search by what a change feeds: the other builds.
    pub unaffected: Vec<Build>,
    /// The directories and files that `exclude` left out.
    pub excluded: Vec<String>,
    pub passed_over: PassedOver,
    pub may_deploy: MayDeploy,
}

/// What is there, and is no build of its own.
#[derive(Default)]
pub struct PassedOver {
    /// The directories and files that `exclude` names.
    pub excluded: FxHashSet<PathBuf>,
    /// YAML and JSON files in or below a kustomization or a chart.
    pub files: PathSet,
}

impl PassedOver {
    /// The excluded path that is `path`, or holds it.
    pub fn exclusion_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|above| self.excluded.contains(*above))
    }
}

/// The builds as they stand in their directories, with no cluster followed.
pub fn find_builds(project: &Project, subjects: &[Subject]) -> Vec<Build> {
    Search::new(project, None, MayDeploy::default()).run(subjects).builds
}

/// The builds as they are deployed. `may_deploy` has the answers for files that are known not to have changed.
pub fn search(project: &Project, subjects: &[Subject], following: FollowOptions<'_>, may_deploy: MayDeploy) -> Found {
    Search::new(project, Some(following), may_deploy).run(subjects)
}

/// The builds of the repository at `top` that one of the `changed` files feeds. The paths are absolute.
pub fn fed_by(project: &Project, top: &Path, changed: &[PathBuf], following: FollowOptions<'_>) -> Found {
    let Found { builds, passed_over, may_deploy, .. } =
        search(project, &[Subject::Repository(top.to_owned())], following, MayDeploy::default());
    // Broken settings are all that such a search finds, and they concern every change.
    let (builds, unaffected) =
        if project.settings().is_ok() { by_whether_affected(builds, &Changes::new(changed)) } else { (builds, vec![]) };
    Found { builds, unaffected, passed_over, may_deploy, excluded: vec![] }
}

/// Like [`search`], with what `exclude` names too. A cluster deploys that all the same.
pub fn search_everything(project: &Project, subjects: &[Subject]) -> Found {
    Search { heeds_exclude: false, ..Search::new(project, Some(FollowOptions::default()), MayDeploy::default()) }
        .run(subjects)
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
    following: Option<FollowOptions<'a>>,
    heeds_exclude: bool,
    found: Found,
    named_files: Vec<PathBuf>,
    /// Every manifest that a walk has met, in kustomizations too.
    met_files: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    fn new(first: &'a Project, following: Option<FollowOptions<'a>>, may_deploy: MayDeploy) -> Self {
        let (found, (other_projects, named_files, met_files)) =
            (Found { may_deploy, ..Found::default() }, Default::default());
        Self { first, other_projects, following, heeds_exclude: true, found, named_files, met_files }
    }

    fn run(mut self, subjects: &[Subject]) -> Found {
        let (first, following) = (self.first, self.following);
        if first.settings().is_err() {
            // Its options and rules would change every other answer.
            self.add_sites(first);
            return self.found;
        }
        for subject in subjects {
            self.add_subject(subject);
        }
        let Self { mut found, named_files, met_files, .. } = self;
        if let Some(following) = following {
            discovery::skim_for_deployers(first.loader(), met_files, &mut found.may_deploy);
            found.builds = discovery::with_clusters(found.builds, &found.may_deploy, following);
        }
        super::chart::retain_undeployed(&mut found.builds);
        if !named_files.is_empty() {
            found.builds.push(Build::new(first, Recipe::Files(named_files)));
        }
        found
    }

    fn add(&mut self, project: &Project, recipe: Recipe) {
        self.found.builds.push(Build::new(project, recipe));
    }

    fn add_named(&mut self, project: &Project, recipe: Recipe) {
        self.found.builds.push(Build::named(project, recipe));
    }

    fn add_subject(&mut self, subject: &Subject) {
        match subject {
            Subject::Composition(composition) if composition.is_cluster() => self.add_cluster(self.first, composition),
            Subject::Composition(composition) => {
                self.add_named(self.first, Recipe::Composition(Box::new(composition.clone())))
            }
            Subject::Input(bytes) => self.add(self.first, Recipe::Input(bytes.clone())),
            Subject::Sites => self.add_sites(self.first),
            Subject::Repository(top) => self.walk(top, SearchTop::Repository),
            Subject::Path(written) => self.add_path(written),
        }
    }

    fn add_cluster(&mut self, project: &Project, composition: &Composition) {
        let Some(following) = self.following else { return };
        let recipe = match project.cluster(composition, following) {
            Ok(cluster) => Recipe::Cluster(Box::new(cluster)),
            Err(error) => {
                let from = project.start_of(composition);
                let path = paths::clean(&from.path.join(composition.cluster.as_ref().map_or("", |start| start.text())));
                Recipe::Unsearched { path, problem: error }
            }
        };
        self.add(project, recipe);
    }

    fn add_path(&mut self, written: &Path) {
        let (loader, here) = (self.first.loader(), self.first.loader().working_directory());
        match loader.resolve(&here, written) {
            Ok((path, Entry::Directory)) => self.walk(&path, SearchTop::Named),
            Ok((path, _)) => match path.parent() {
                Some(directory) if is_kustomization_file(written) => {
                    self.add_named(self.first, Recipe::Kustomization { directory: directory.to_owned() });
                }
                Some(directory) if path.ends_with(PROJECT_FILE) => {
                    let project = self.project_at(directory);
                    self.add_sites(&project);
                }
                _ => self.named_files.push(path),
            },
            Err(error) => {
                let error = loader.missing(&here, &written.to_string_lossy(), Span::NONE, &error);
                self.add(
                    self.first,
                    Recipe::Unsearched { path: paths::clean(&here.path.join(written)), problem: error },
                );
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
                        self.add(project, Recipe::Composition(Box::new(site.composition)))
                    }
                }
            }
            Err(error) => {
                self.add(project, Recipe::Unsearched { path: project.root().join(PROJECT_FILE), problem: error })
            }
        }
    }
}

/// Helm takes no chart without a name.
pub fn is_chart(loader: &Loader, directory: &Path) -> bool {
    // It may be a template itself, and so no YAML.
    loader.peek(&directory.join(CHART_FILE)).is_some_and(|source| source.text.contains("name"))
}

/// The builds that `changes` can alter, and the others.
fn by_whether_affected(builds: Vec<Build>, changes: &Changes<'_>) -> (Vec<Build>, Vec<Build>) {
    let verdicts = parallel::map(&builds, parallel::has_started(), |build| changes.affect(&build.trace()));
    let mut verdicts = verdicts.into_iter();
    let (mut builds, others): (Vec<_>, _) = builds.into_iter().partition(|_| verdicts.next() == Some(true));
    for build in builds.iter_mut().filter(|build| !changes.affect(&build.project.trace_settings())) {
        if let Recipe::Cluster(cluster) = &mut build.recipe {
            cluster.focus_on(changes);
        }
    }
    (builds, others)
}
