//! `render fetch`: makes every build, fetches what they have asked for, and goes round until they ask for no more.

use std::sync::Arc;

use super::revision::{Revision, as_it_was};
use super::settings::OptionsByProject;
use super::{Progress, check};
use crate::analysis::check::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::limits::{self, FETCH_ROUNDS};
use crate::base::rule_name::RuleName;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::build::helm;
use crate::project::Project;
use crate::project::build::{Build, Outcome};
use crate::project::subject::Subject;
use crate::server::custom::Schemas;
use crate::vfs::remote::Errands;

/// What came of a fetch.
pub struct FetchReport {
    pub fetched: usize,
    /// Pinned things that the cache had already.
    pub were_there: usize,
    /// An error for each thing that could not be had.
    pub findings: Vec<Finding>,
    /// Whether a build fails, and so may name more than was seen.
    pub has_failed_builds: bool,
}

conceal_fields!(FetchReport { findings; fetched, were_there, has_failed_builds });

/// What a fetch works with. The builds of `project` list what they need in `errands`.
pub struct Fetch<'a> {
    pub project: &'a Project,
    pub subjects: &'a [Subject],
    pub revision: Option<&'a Revision>,
    pub options: &'a CheckOptions,
    pub errands: &'a Errands,
}

impl Fetch<'_> {
    /// `downloads` is told how many are done, and of how many.
    pub fn run(&self, progress: &Progress<'_>, downloads: &(dyn Fn(usize, usize) + Sync)) -> FetchReport {
        helm::tidy_cache();
        let mut faults = vec![];
        let is_settled = (0..FETCH_ROUNDS).any(|_| {
            faults = self.build_all(progress);
            !self.errands.run(downloads)
        });
        let tally = self.errands.tally();
        let failure =
            |(span, name, cause)| Diagnostic::error(RuleName::Remote, span, format!("cannot fetch {name}: {cause}"));
        let mut errors: Vec<_> = tally.failures.into_iter().map(failure).collect();
        errors.extend(self.project.composer().options().helm.absence());
        if !is_settled {
            errors.push(limits::exceeded(
                Span::NONE,
                format!("downloads lead to others past the limit of {FETCH_ROUNDS} rounds"),
            ));
        }
        let mut findings: Vec<_> = errors.iter().map(|error| self.project.finding(error)).collect();
        let has_failed_builds = faults.iter().any(|(_, is_of_search)| !is_of_search);
        findings.extend(faults.into_iter().filter(|(_, is_of_search)| *is_of_search).map(|(fault, _)| fault));
        self.project.shown(FetchReport {
            fetched: tally.fetched,
            were_there: tally.were_there,
            findings,
            has_failed_builds,
        })
    }

    /// Gives the errors, each with whether it kept a path or the settings from being read. A project remembers what
    /// it has built, so each round has new ones.
    fn build_all(&self, progress: &Progress<'_>) -> Vec<(Finding, bool)> {
        let now = self.project.among(Arc::clone(self.project.loader().files()));
        let mut builds = check::find(&now, self.subjects, None, progress).builds;
        if let Some(revision) = self.revision {
            let then = match revision.files() {
                Ok(files) => self.project.among(files),
                Err(error) => return vec![(self.project.finding(&error), true)],
            };
            let subjects: Vec<_> = self.subjects.iter().filter_map(|subject| as_it_was(subject, &then)).collect();
            // A path that only one side has is new or deleted.
            builds.retain(|build| {
                build.unreadable().is_none_or(|(path, _)| now.loader().exists(path) || !then.loader().exists(path))
            });
            builds.extend(
                check::find(&then, &subjects, None, progress)
                    .builds
                    .into_iter()
                    .filter(|old| old.unreadable().is_none()),
            );
        }
        let builds: Vec<_> = builds.iter().collect();
        let options = OptionsByProject::new(&builds, self.options);
        progress.each(&builds, |build| make(build, &options)).into_iter().flatten().collect()
    }
}

fn make(build: &Build, options: &OptionsByProject<'_>) -> Vec<(Finding, bool)> {
    let Outcome { rendering, problems } = build.render();
    if let Some((rendering, options)) = rendering.zip(options.of(build).ok()) {
        // To look for a kind's schema is to ask the catalogues for it.
        let schemas = Schemas::new(&rendering.resources, &options.crds);
        rendering.resources.iter().for_each(|resource| _ = schemas.schema(resource.id()));
    }
    let errors = problems.iter().filter(|problem| problem.is_error());
    errors.map(|error| (build.finding(error), build.unreadable().is_some())).collect()
}
