//! `check --staged`: what a commit adds to the findings of the builds that it affects, and what it takes out of sight.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::charts::rendering;
use super::check::{CheckReport, check_each};
use super::listing::{self, Part};
use super::revision::{Sides, pairing_key};
use super::unlisted::{self, Unlisted};
use super::unread::OldFiles;
use super::{Progress, loosened, new_findings, removed, unread};
use crate::analysis::check::CheckOptions;
use crate::base::finding::Finding;
use crate::gitops::WantedCharts;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::clusters::FollowOptions;
use crate::project::search::{self, Found};
use crate::project::subject::Subject;
use crate::vfs::GitSnapshot;
use crate::vfs::inputs::Changes;

/// A commit that is about to be made, or to be pushed.
pub struct Commit {
    /// The top of the repository.
    pub top: PathBuf,
    /// Absolute paths, of deleted files too.
    pub changed: Vec<PathBuf>,
    /// The revision before it, which the first commit lacks.
    pub parent: String,
}

pub fn check_commit(
    project: &Project,
    commit: &Commit,
    options: &CheckOptions,
    progress: &Progress<'_>,
) -> CheckReport {
    let Commit { top, changed, parent } = commit;
    project.loader().admit_with_repository(top);
    let (wanted_charts, count) = (Some(&WantedCharts::default()), &|| progress.count_unforeseen());
    let found = search::fed_by(project, top, changed, FollowOptions { reusable: None, wanted_charts, progress: count });
    let unlisted = unlisted::find(project, &found, std::slice::from_ref(top), Some(&Changes::new(changed))).unlisted;
    // Most commits raise no question about the old side, and opening it would double the time of the hook.
    let then = LazyCell::new(|| Some(project.among(Arc::new(GitSnapshot::revision(top, parent).ok()?))));
    let hook = Hook { project, commit, options, progress, old_files: &|| then.as_ref().map(Project::loader) };
    let builds: Vec<_> = found.builds.iter().collect();
    // Only a cluster puts off its charts. Any other build would have to be made once more just to name them.
    let waits_for_charts = builds.iter().any(|build| build.cluster().is_some() && has_releases(build));
    let reports = (!waits_for_charts).then(|| hook.check(&builds));
    let report = match reports {
        Some(reports) if unlisted.is_empty() && hook.is_all_clear(&builds, &reports) => {
            hook.joined(reports, &found, &builds, vec![], None)
        }
        reports => match then.clone() {
            Some(then) => hook.beside(then, found, reports, unlisted),
            None => hook.first_commit(found, unlisted),
        },
    };
    project.shown(report)
}

fn has_releases(build: &Build) -> bool {
    build.charts().iter().flat_map(|(_, charts)| *charts).any(|chart| chart.release.is_some())
}

struct Hook<'a> {
    project: &'a Project,
    commit: &'a Commit,
    options: &'a CheckOptions,
    progress: &'a Progress<'a>,
    old_files: OldFiles<'a>,
}

impl Hook<'_> {
    fn check(&self, builds: &[&Build]) -> Vec<CheckReport> {
        check_each(builds, self.options, self.progress)
    }

    /// Whether the old side could change nothing in the `reports` of these builds.
    fn is_all_clear(&self, builds: &[&Build], reports: &[CheckReport]) -> bool {
        let (changed, candidates) = (&self.commit.changed, reports.iter().flat_map(|report| &report.if_removed));
        reports.iter().all(|report| report.findings.is_empty() && report.unseen.spots.is_empty())
            && !builds.iter().copied().any(has_releases)
            && !removed::is_possible(candidates, changed, self.project.loader(), &|| (self.old_files)())
            && !loosened::is_possible(self.project, &|| (self.old_files)(), changed, builds)
    }

    /// `reports` are those of the affected builds, unless some releases have to be rendered first.
    fn beside(
        &self,
        then: Project,
        mut found: Found,
        reports: Option<Vec<CheckReport>>,
        unlisted: Vec<Unlisted>,
    ) -> CheckReport {
        let Commit { top, changed, .. } = self.commit;
        let affected: FxHashSet<_> = found.builds.iter().map(pairing_key).collect();
        found.builds.append(&mut found.unaffected);
        let subjects = [Subject::Repository(top.clone())];
        let sides = Sides::of(self.project, &subjects, found, (then, changed.clone()), self.progress);
        let builds: Vec<_> = sides.new.builds.iter().filter(|build| affected.contains(&pairing_key(build))).collect();
        // Finding the sides drops a build whose path has been deleted.
        let mut reports = reports.filter(|own| own.len() == builds.len()).unwrap_or_else(|| self.check(&builds));
        let kept = builds.iter().map(|&new| (sides.earlier(new), Some(new)));
        let pairs: Vec<_> = kept.chain(sides.gone().map(|old| (Some(old), None))).collect();
        new_findings::narrow_to_change(&sides, &pairs, &mut reports, self.options, self.progress);
        let mut report = self.joined(reports, &sides.new, &builds, unlisted, Some(&sides));
        report.findings.splice(..0, loosened::findings(&sides, &sides.pairs(), self.options));
        report
    }

    /// All in it is new: every release, every finding and every URL.
    fn first_commit(&self, mut found: Found, unlisted: Vec<Unlisted>) -> CheckReport {
        for build in &mut found.builds {
            let all = build.charts().iter().flat_map(|(_, charts)| *charts).map(|chart| chart.name.clone()).collect();
            rendering::render(build, &all, &[]);
        }
        let builds: Vec<_> = found.builds.iter().collect();
        let mut reports = self.check(&builds);
        for (build, report) in builds.iter().zip(&mut reports) {
            report.findings.extend(failed_downloads(build));
        }
        self.joined(reports, &found, &builds, unlisted, None)
    }

    /// With the files that none of the affected `builds` reads.
    fn joined(
        &self,
        reports: Vec<CheckReport>,
        found: &Found,
        builds: &[&Build],
        unlisted: Vec<Unlisted>,
        sides: Option<&Sides>,
    ) -> CheckReport {
        let mut report = CheckReport::joined(reports, &[]);
        report.add_unlisted(unlisted, self.project, sides, self.options);
        let unread = unread::findings(&unread::Question {
            project: self.project,
            scope: std::slice::from_ref(&self.commit.top),
            changed: &self.commit.changed,
            found,
            new_builds: builds.to_vec(),
            then: &|| (self.old_files)(),
            old_builds: None,
            names_unrendered_builds: false,
        });
        report.add_unchecked(unread, self.options);
        report
    }
}

fn failed_downloads(build: &Build) -> Vec<Finding> {
    let error = |part: &Part| Some(part.listed.finding(build, part.failed_download()?.clone().into_error()));
    listing::parts(build).iter().filter_map(error).collect()
}
