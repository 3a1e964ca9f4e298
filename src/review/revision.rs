//! Finds the builds in the working tree and at a revision, and which of them a change can have altered.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::rendering::render_affected;
use super::loosened::vanished;
use super::{Progress, check, counterparts, renames, unread};
use crate::analysis::unseen::Unseen;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::gitops::{Member, MemberCache, WantedCharts, sets_build_options};
use crate::project::Project;
use crate::project::build::{Build, Recipe};
use crate::project::clusters::FollowOptions;
use crate::project::search::{self, Found};
use crate::project::subject::Subject;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::PROJECT_FILE;
use crate::vfs::{FileSystem, GitSnapshot};

/// The old side of a comparison whose new side is the working tree.
pub struct Revision {
    pub(crate) name: String,
    pub(crate) files: PutOff<Arc<dyn FileSystem>>,
    /// The paths at which the new side may differ.
    pub(crate) changed: PutOff<Vec<PathBuf>>,
}

/// What git is asked for only later, so that it can work while the new side is searched.
type PutOff<T> = Box<dyn Fn() -> io::Result<T> + Send + Sync>;

impl Revision {
    /// In the repository that holds `directory`. `REV...` is the merge base of `REV` and `HEAD`.
    pub fn open(directory: &Path, name: &str) -> io::Result<Self> {
        let list = GitSnapshot::resolve(directory, name)?;
        let listed = Arc::new(LazyLock::new(move || list().map(|files| Arc::new(files.preferring_disk()))));
        let snapshot = move || (**listed).as_ref().cloned().map_err(|error| io::Error::other(error.to_string()));
        let same_snapshot = snapshot.clone();
        Ok(Self {
            name: name.to_owned(),
            files: Box::new(move || Ok(snapshot()?)),
            changed: Box::new(move || same_snapshot()?.changes_in_working_tree()),
        })
    }

    /// The files as they were.
    pub fn files(&self) -> Result<Arc<dyn FileSystem>> {
        (self.files)().map_err(|error| self.unreadable(&error))
    }

    fn unreadable(&self, error: &io::Error) -> Diagnostic {
        let message = format!("cannot compare with the revision {}: {error}", self.name);
        Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
    }
}

/// The builds at a revision and in the working tree, and the paths at which the two differ.
pub struct Sides {
    pub then: Project,
    pub now: Project,
    pub old: Found,
    pub new: Found,
    pub changed: Vec<PathBuf>,
    /// The directories that the user asked about.
    pub scope: Vec<PathBuf>,
    /// Files that a build of the old side had, and that a search now passes over.
    pub vanished: Vec<PathBuf>,
    /// Builds that a cluster has taken over or let go of. They are neither deleted nor new.
    regrouped: FxHashSet<PairingKey>,
    /// For each new build that was there before, under this name or another: its position among the old ones.
    earlier: FxHashMap<PairingKey, usize>,
}

/// One build on the old side and on the new.
pub type Pair<'a> = (Option<&'a Build>, Option<&'a Build>);

impl Sides {
    pub fn find(project: &Project, subjects: &[Subject], revision: &Revision, progress: &Progress<'_>) -> Result<Self> {
        let (new, changed) = parallel::both(
            || check::find(project, subjects, Some(&WantedCharts::default()), progress),
            || (revision.changed)(),
        );
        let changed = changed.map_err(|error| revision.unreadable(&error))?;
        Ok(Self::of(project, subjects, new, (project.among(revision.files()?), changed), progress))
    }

    /// `new` is what a search for `subjects` has found, with every release put off.
    pub fn of(
        project: &Project,
        subjects: &[Subject],
        mut new: Found,
        (then, changed): (Project, Vec<PathBuf>),
        progress: &Progress<'_>,
    ) -> Self {
        let (changes, scope) = (Changes::new(&changed), unread::scope(project, subjects));
        let has_same_settings =
            !changed.iter().any(|path| path.ends_with(PROJECT_FILE)) && !changes.affect(&project.trace_settings());
        let mut reusable = MemberCache::default();
        let had_build_options = LazyCell::new(|| changed.iter().any(|file| sets_build_options(then.loader(), file)));
        let was_the_same = |member: &Member| {
            !(changes.affect(&member.inputs) || (member.may_need_build_options() && *had_build_options))
        };
        for build in new.builds.iter().filter_map(Build::cluster).filter(|_| has_same_settings) {
            for member in build.cluster.members.iter().filter(|member| was_the_same(member)) {
                reusable.remember(build.composition.site_name().unwrap_or_default(), member);
            }
        }
        let mut may_deploy = new.may_deploy.clone();
        may_deploy.retain(|file, _| !changes.touch(file));

        let subjects: Vec<_> = subjects.iter().filter_map(|subject| as_it_was(subject, &then)).collect();
        let following = FollowOptions {
            reusable: Some(&reusable),
            wanted_charts: Some(&WantedCharts::default()),
            progress: &|| progress.count_unforeseen(),
        };
        let mut old = search::search(&then, &subjects, following, may_deploy);
        // A path that only one side has is new or deleted. One that neither has is still an error.
        let is_absent =
            |build: &Build| build.unreadable().is_some_and(|(path, _)| !build.project.loader().exists(path));
        let was_there = |build: &Build| {
            build.unreadable().is_some_and(|(path, error)| error.span == Span::NONE && then.loader().exists(path))
        };
        new.builds.retain(|build| !(is_absent(build) && was_there(build)));
        old.builds.retain(|build| !is_absent(build));
        let vanished = vanished::take_out(&mut old, &new);
        let mut regrouped = counterparts::taken_over(&mut old, &new);
        regrouped.extend(counterparts::add_released(&mut old, &new, &then, following));
        render_affected([&mut old, &mut new], has_same_settings, &was_the_same);
        let earlier = positions_among_old(&old, &new, &regrouped);
        Self { then, now: project.clone(), old, new, changed, scope, vanished, regrouped, earlier }
    }

    /// The old side of a new build.
    pub fn earlier(&self, new: &Build) -> Option<&Build> {
        Some(&self.old.builds[*self.earlier.get(&pairing_key(new))?])
    }

    /// The old builds that have no new side.
    pub fn gone(&self) -> impl Iterator<Item = &Build> {
        let kept: FxHashSet<_> = self.earlier.values().collect();
        self.old.builds.iter().enumerate().filter(move |(at, _)| !kept.contains(at)).map(|(_, build)| build)
    }

    /// Whether a build that is [gone](Self::gone) is only a part of a cluster now.
    pub fn is_taken_over(&self, old: &Build) -> bool {
        self.regrouped.contains(&pairing_key(old))
    }

    /// The builds that a cluster has taken over or let go of.
    pub fn regrouped(&self) -> impl Iterator<Item = &Build> {
        let builds = self.new.builds.iter().chain(self.gone());
        builds.filter(|build| !self.regrouped.is_empty() && self.regrouped.contains(&pairing_key(build)))
    }

    /// What `exclude` leaves out, as standing blind spots. A change in there is named as a file that is not read.
    pub fn excluded(&self) -> Unseen {
        let mut unseen = Unseen::default();
        unseen.add_excluded(&self.new.excluded);
        unseen.under_change(|_| false)
    }

    /// Whether `path` lies in what the user asked about.
    pub fn is_about(&self, path: &Path) -> bool {
        self.scope.iter().any(|directory| path.starts_with(directory))
    }

    /// Warnings for the changed files that no build accounts for.
    pub fn unread(&self, pairs: &[Pair<'_>], names_unrendered_builds: bool) -> Vec<Finding> {
        let clusters = self.new.builds.iter().filter(|build| build.cluster().is_some());
        let others = pairs.iter().filter_map(|(_, new)| *new).filter(|build| build.cluster().is_none());
        unread::findings(&unread::Question {
            project: &self.now,
            scope: &self.scope,
            changed: &self.changed,
            found: &self.new,
            new_builds: clusters.chain(others).collect(),
            then: &|| Some(self.then.loader()),
            old_builds: Some(pairs.iter().filter_map(|(old, _)| *old).collect()),
            names_unrendered_builds,
        })
    }

    /// The builds whose two sides may differ, in the order of the new side, and then the deleted ones.
    pub fn pairs(&self) -> Vec<Pair<'_>> {
        let kept = self.new.builds.iter().map(|build| (self.earlier(build), Some(build)));
        let pairs: Vec<_> = kept.chain(self.gone().map(|build| (Some(build), None))).collect();
        let changes = Changes::new(&self.changed);
        let may_differ = parallel::map(&pairs, parallel::has_started(), |pair| match pair {
            (Some(old), Some(new)) => {
                // Deleting a cluster's file leaves no trace on the new side, and a cluster may have taken over plain files.
                let is_traced_twice = matches!(new.recipe, Recipe::Cluster(_) | Recipe::Directory { .. });
                old.name() != new.name()
                    || old.may_be_for_flux() != new.may_be_for_flux()
                    || new.unreadable().is_some()
                    || matches!(new.recipe, Recipe::Input(_))
                    || old.plain_files() != new.plain_files()
                    || changes.affect(&new.trace())
                    || (is_traced_twice && changes.affect(&old.trace()))
            }
            _ => true,
        });
        pairs.into_iter().zip(may_differ).filter(|(_, may_differ)| *may_differ).map(|(pair, _)| pair).collect()
    }
}

fn positions_among_old(old: &Found, new: &Found, taken_over: &FxHashSet<PairingKey>) -> FxHashMap<PairingKey, usize> {
    let mut positions: FxHashMap<_, _> =
        old.builds.iter().enumerate().map(|(at, own)| (pairing_key(own), at)).collect();
    let new_keys: FxHashSet<_> = new.builds.iter().map(pairing_key).collect();
    let is_gone = |key: PairingKey| !new_keys.contains(&key) && !taken_over.contains(&key);
    let gone: Vec<_> = old.builds.iter().filter(|build| is_gone(pairing_key(build))).collect();
    let come: Vec<_> = new.builds.iter().filter(|build| !positions.contains_key(&pairing_key(build))).collect();
    for (before, after) in renames::among(&gone, &come) {
        positions.insert(pairing_key(after), positions[&pairing_key(before)]);
    }
    positions.retain(|key, _| new_keys.contains(key));
    positions
}

/// What two sides of one build have in common.
pub type PairingKey = (bool, bool, Option<(String, PathBuf)>, String);

pub fn pairing_key(build: &Build) -> PairingKey {
    let site = build.composition().and_then(|own| own.site_name().map(str::to_owned));
    (
        build.cluster().is_some(),
        matches!(build.recipe, Recipe::Chart { .. }),
        site.map(|name| (name, build.project.root().to_owned())),
        build.name(),
    )
}

/// `None` if it was not there yet.
pub(super) fn as_it_was(subject: &Subject, then: &Project) -> Option<Subject> {
    Some(match subject {
        Subject::Composition(composition) => {
            let mut earlier = match composition.site_name() {
                Some(name) => {
                    let mut site = then.site(name).ok()?.composition;
                    site.overlays
                        .extend(composition.overlays.iter().filter(|overlay| overlay.span == Span::NONE).cloned());
                    site
                }
                None if then.lacks_bases(composition) => return None,
                None => composition.clone(),
            };
            // The build may be new, and a resource may have come to it from another.
            earlier.app = None;
            Subject::Composition(earlier)
        }
        Subject::Sites => Subject::Sites,
        Subject::Path(path) => Subject::Path(path.clone()),
        Subject::Repository(top) => Subject::Repository(top.clone()),
        Subject::Input(_) => return None,
    })
}
