//! `check --staged`: what a commit adds to the findings of the builds that it affects, and what it takes out of sight.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::charts::rendering;
use super::check::{self, CheckReport};
use super::listing::{self, Part};
use super::revision::{Sides, pairing_key};
use super::{Progress, loosened, new_findings, removed, unlisted, unread};
use crate::analysis::check::CheckOptions;
use crate::gitops::WantedCharts;
use crate::project::Project;
use crate::project::build::Build;
use crate::project::clusters::FollowOptions;
use crate::project::search;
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
    let mut found =
        search::fed_by(project, top, changed, FollowOptions { reusable: None, wanted_charts, progress: count });
    // Most commits raise no question about the old side, and opening it would double the time of the hook.
    let then = LazyCell::new(|| Some(project.among(Arc::new(GitSnapshot::revision(top, parent).ok()?))));
    let old_files = || then.as_ref().map(Project::loader);
    let sides = LazyCell::new(|| Some(both_sides(project, top, (then.clone()?, changed.clone()), progress)));
    for build in found.builds.iter_mut().filter(|build| build.cluster().is_some() && has_releases(build)) {
        render_affected_releases(build, sides.as_ref());
    }
    let builds: Vec<_> = found.builds.iter().collect();
    let mut reports = check::check_each(&builds, options, progress);
    let candidates = reports.iter().flat_map(|report| &report.if_removed);
    let is_all_clear = reports.iter().all(|report| report.findings.is_empty() && report.unseen.spots.is_empty());
    let needs_old_side = !is_all_clear
        || builds.iter().any(|build| has_releases(build))
        || removed::is_possible(candidates, changed, project.loader(), &old_files);
    if needs_old_side && let Some(sides) = &*sides {
        let kept = builds.iter().map(|&new| (sides.earlier(new), Some(new)));
        let pairs: Vec<_> = kept.chain(sides.gone().map(|old| (Some(old), None))).collect();
        new_findings::narrow_to_change(sides, &pairs, &mut reports, options, progress);
    } else if needs_old_side {
        // The first commit has written every URL.
        for (build, report) in builds.iter().zip(&mut reports) {
            let error = |part: &Part| Some(part.finding(build, part.failed_download()?.clone().into_error()));
            report.findings.extend(listing::parts(build).iter().filter_map(error));
        }
    }
    let mut report = CheckReport::joined(reports, &found.excluded);
    let unlisted = unlisted::find(project, &found, std::slice::from_ref(top), Some(&Changes::new(changed)));
    if !unlisted.is_empty() {
        report.add_unlisted(unlisted, project, sides.as_ref(), options);
    }
    let unread = unread::findings(&unread::Question {
        project,
        scope: std::slice::from_ref(top),
        changed,
        found: &found,
        new_builds: builds.clone(),
        then: &old_files,
        old_builds: None,
        names_unrendered_builds: false,
    });
    report.add_unchecked(unread, options);
    if loosened::is_possible(project, &old_files, changed, &builds)
        && let Some(sides) = &*sides
    {
        report.findings.splice(..0, loosened::findings(sides, &sides.pairs(), options));
    }
    project.shown(report)
}

fn has_releases(build: &Build) -> bool {
    build.charts().iter().flat_map(|(_, charts)| *charts).any(|chart| chart.release.is_some())
}

/// The first commit has no `sides`, and affects them all.
fn render_affected_releases(build: &mut Build, sides: Option<&Sides>) {
    let key = pairing_key(build);
    let all = || build.charts().iter().flat_map(|(_, charts)| *charts).map(|chart| chart.name.clone()).collect();
    let wanted = sides.and_then(|sides| sides.rendered.get(&key).cloned()).unwrap_or_else(all);
    let same = sides.and_then(|sides| sides.new.builds.iter().find(|own| pairing_key(own) == key)?.cluster());
    rendering::render(build, &wanted, same.map_or(&[], |own| &own.cluster.members));
}

fn both_sides(project: &Project, top: &Path, before: (Project, Vec<PathBuf>), progress: &Progress<'_>) -> Sides {
    let subjects = [Subject::Repository(top.to_owned())];
    Sides::of(
        project,
        &subjects,
        check::find(project, &subjects, Some(&WantedCharts::default()), progress),
        before,
        progress,
    )
}
