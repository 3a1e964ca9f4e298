//! Each changed path is read by a build, or is plainly no manifest, or is named here.
//!
//! `reading` gathers what the builds of a side account for, from their records of inputs. `resemblance` says
//! whether a file that is left looks deployable. Neither parses a resource, or knows what a build would make of it.

mod reading;
pub mod resemblance;

pub use resemblance::is_for_deployer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::finding::{Finding, Note};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::search::{Found, is_chart};
use crate::project::subject::Subject;
use crate::vfs::Entry;
use crate::vfs::inputs::Changes;
use crate::vfs::loader::Loader;
use crate::vfs::walk::{Visit, Walk};
use reading::Reading;
use resemblance::Resemblance;

/// Gives the files before the change, if there were any.
pub type OldFiles<'a> = &'a dyn Fn() -> Option<&'a Loader>;

/// A change, with the builds that it can have altered.
pub struct Question<'a> {
    pub project: &'a Project,
    /// See [`scope`].
    pub scope: &'a [PathBuf],
    pub changed: &'a [PathBuf],
    pub found: &'a Found,
    pub new_builds: Vec<&'a Build>,
    pub then: OldFiles<'a>,
    /// `None` if the old side was not built, so that a deleted file cannot be judged.
    pub old_builds: Option<Vec<&'a Build>>,
    /// Whether the caller names the builds of a cluster whose charts or plugins were not run.
    pub names_unrendered_builds: bool,
}

/// Why a file is named.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Chart,
    Values,
    NotRendered,
    Excluded,
    Submodule,
    NotRead,
}

/// A warning for each such file. A chart or an excluded directory gets one for all its files.
pub fn findings(question: &Question<'_>) -> Vec<Finding> {
    let loader = &question.project.loader().recording_into(&Default::default());
    let changes = Changes::new(question.changed);
    let judge = Judge {
        question,
        loader,
        now: Reading::of(question.new_builds.iter().copied(), &changes),
        before: question.old_builds.as_ref().map(|builds| Reading::of(builds.iter().copied(), &changes)),
    };
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for file in changed_files(loader, question.changed) {
        if let Some(place) = judge.place_of(&file)
            && !judge.is_unchanged(&file)
        {
            named.entry(place).or_default().push(file);
        }
    }
    named.into_iter().map(|((place, cause), files)| finding(loader, &place, &cause, &files)).collect()
}

/// The directories that the user asked about. A composition that they named has none: it is about what it reads.
pub fn scope(project: &Project, subjects: &[Subject]) -> Vec<PathBuf> {
    let (loader, here) = (project.loader(), project.loader().working_directory());
    let resolved = |path: &Path| {
        loader.resolve(&here, path).map_or_else(|_| paths::clean(&here.path.join(path)), |(path, _)| path)
    };
    let directory = |subject: &Subject| match subject {
        Subject::Sites => Some(project.root().to_owned()),
        // A change can add the bases that are then taken in the place of the whole directory.
        Subject::Composition(own) if own.is_default() => Some(project.root().to_owned()),
        other => other.path().map(resolved),
    };
    subjects.iter().filter_map(directory).collect()
}

/// A submodule stands for its files, if they are there. A directory that is listed for its `.gitattributes` has the
/// same ones.
fn changed_files(loader: &Loader, changed: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = vec![];
    for path in changed {
        if !matches!(loader.entry(path), Ok(Entry::Directory)) || is_absent_submodule(loader, path) {
            files.push(path.clone());
        } else if !changed.contains(&path.join(".gitattributes")) {
            let file = |visit| if let Visit::File(file) = visit { Some(file) } else { None };
            files.extend(Walk::without_hidden(loader, path).filter_map(file));
        }
    }
    files.sort_unstable();
    files.dedup();
    files
}

/// For a changed path. Git lists no other empty directory.
fn is_absent_submodule(loader: &Loader, path: &Path) -> bool {
    let mut walk = Walk::new(loader, path);
    match walk.next() {
        Some(Visit::Enter(_)) => matches!(walk.next(), Some(Visit::Leave(_))),
        visit => matches!(visit, Some(Visit::AbsentSubmodule(..))),
    }
}

struct Judge<'a, 'q> {
    question: &'a Question<'q>,
    loader: &'a Loader,
    now: Reading,
    before: Option<Reading>,
}

impl Judge<'_, '_> {
    /// Under which path to name the file, if at all.
    fn place_of(&self, file: &Path) -> Option<(PathBuf, Cause)> {
        let is_not_rendered = self.now.not_rendered.holds(file);
        if is_not_rendered && self.question.names_unrendered_builds {
            return None;
        } else if self.now.may_be_values(file) {
            return Some((file.to_owned(), Cause::Values));
        }
        let is_read = self.now.read.holds(file) && !is_not_rendered;
        let is_in_scope = is_not_rendered || self.question.scope.iter().any(|directory| file.starts_with(directory));
        // That one build rendered a chart does not show what it does under the values of another.
        let is_chart_of_unmade_build = |above: &Path| self.now.may_be_deployed(above) && is_chart(self.loader, above);
        let is_guessed = file.ancestors().skip(1).any(is_chart_of_unmade_build);
        if (is_read || !is_in_scope) && !is_guessed {
            return None;
        }
        if !is_read && is_in_scope && self.is_unseen_submodule(file) {
            return Some((file.to_owned(), Cause::Submodule));
        }
        match resemblance::of(self.loader, file).or_else(|| self.earlier_resemblance(file))? {
            Resemblance::Chart(chart) => Some((chart, Cause::Chart)),
            _ if is_read || !is_in_scope => None,
            _ if is_not_rendered => Some((file.to_owned(), Cause::NotRendered)),
            _ => Some(match self.question.found.passed_over.exclusion_of(file) {
                Some(excluded) => (excluded.to_owned(), Cause::Excluded),
                None => (file.to_owned(), Cause::NotRead),
            }),
        }
    }

    /// Whether the path is a submodule whose files are not there, or was one and is removed.
    fn is_unseen_submodule(&self, path: &Path) -> bool {
        match self.loader.entry(path) {
            Ok(Entry::Directory) => is_absent_submodule(self.loader, path),
            Err(_) if self.before.is_some() => {
                (self.question.then)().is_some_and(|then| !then.exists(path) && is_absent_submodule(then, path))
            }
            _ => false,
        }
    }

    /// For a file that is deleted or emptied. If a build read it, the loss shows there.
    fn earlier_resemblance(&self, file: &Path) -> Option<Resemblance> {
        let (before, then) = (self.before.as_ref()?, (self.question.then)()?);
        if before.read.holds(file) { None } else { resemblance::of(then, file) }
    }

    /// Git also lists a file whose mode has changed, and one that it has not been watching.
    fn is_unchanged(&self, file: &Path) -> bool {
        let contents = |loader: &Loader| match loader.entry(file).ok()? {
            Entry::Symlink(target) => Some(target.into_os_string().into_encoded_bytes()),
            _ => loader.without_streams().bytes_at(file).ok(),
        };
        (self.question.then)().and_then(contents).is_some_and(|before| Some(before) == contents(self.loader))
    }
}

fn finding(loader: &Loader, place: &Path, cause: &Cause, files: &[PathBuf]) -> Finding {
    let name = loader.display_path(place);
    let (message, hint) = match cause {
        Cause::Chart => (
            format!("the chart {name} has changed, and was not rendered for all that may deploy it"),
            "that takes helm, and a HelmRelease or an Application that can be built; `render builds` says what is lacking",
        ),
        Cause::Values => (
            format!("{name} has changed, and may hold values for a build that could not be made"),
            "`render builds` says why",
        ),
        Cause::NotRendered => (
            format!("{name} has changed, and is for a chart, a plugin or a download that this run did not have"),
            "`render builds` says why",
        ),
        Cause::Excluded => {
            (format!("{name} has changed, and `exclude` leaves it out"), "name it as a path to have it read")
        }
        Cause::Submodule => (
            format!("the submodule {name} has changed, and this clone lacks its files"),
            "run `git submodule update --init`, or check out with `submodules: recursive`",
        ),
        Cause::NotRead => (
            format!("{name} has changed, and no build reads it"),
            "list it in a kustomization, or give a path that holds what deploys it",
        ),
    };
    let warning = Diagnostic::warning(RuleName::NotChecked, Span::NONE, message).hint(hint);
    let mut names = files.iter().map(|file| loader.display_path(file));
    let finding = Finding { file: names.next(), ..Finding::from(&warning) };
    finding.with_first_notes(names.map(|name| Note::plain(format!("{name} has changed too"))).collect())
}
