//! Renders and judges many builds, and reports each finding once.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::identity::Occurrence;
use super::revision::Sides;
use super::settings::OptionsByProject;
use super::unlisted::{Leftovers, Unlisted};
use super::{Progress, listing, unlisted, unread};
use crate::analysis::check::{CheckOptions, Checked, Coverage, IfRemoved, Trait, check};
use crate::analysis::unseen::{SpotKind, Unseen};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::base::secrets::conceal_fields;
use crate::build::helm::UsedChart;
use crate::gitops::WantedCharts;
use crate::project::Project;
use crate::project::build::{Build, Outcome, Recipe};
use crate::project::clusters::{FollowOptions, FollowedCluster};
use crate::project::search::{self, Found};
use crate::project::subject::Subject;

/// The outcome of a check.
#[derive(Default)]
pub struct CheckReport {
    /// What was found, each once.
    pub findings: Vec<Finding>,
    /// For the review of a change: those that were there before it.
    pub old_findings: Vec<Finding>,
    /// How many builds were judged.
    pub checked: usize,
    /// Which of their resources were judged as the API server would.
    pub coverage: Coverage,
    /// What was not looked at.
    pub unseen: Unseen,
    /// For the report of one build: what is an error too, if a change has removed something.
    pub(super) if_removed: Vec<IfRemoved>,
}

conceal_fields!(CheckReport { findings, old_findings, unseen, coverage; checked, if_removed });

impl CheckReport {
    pub(super) fn joined(reports: impl IntoIterator<Item = Self>, excluded: &[String]) -> Self {
        let (mut all, mut findings, mut old_findings) = <(Self, DistinctFindings, DistinctFindings)>::default();
        for report in reports {
            for finding in report.findings {
                findings.add(finding);
            }
            for finding in report.old_findings {
                old_findings.add(finding);
            }
            all.checked += report.checked;
            all.coverage.add(report.coverage);
            all.unseen.add(report.unseen);
        }
        all.unseen.add_excluded(excluded);
        Self { findings: findings.in_order, old_findings: old_findings.in_order, ..all }
    }

    /// `sides` tell which of them are old. A first commit has none.
    pub(super) fn add_unlisted(
        &mut self,
        mut found: Vec<Unlisted>,
        project: &Project,
        sides: Option<&Sides>,
        options: &CheckOptions,
    ) {
        let old = sides.map(|sides| unlisted::take_old(&mut found, sides)).unwrap_or_default();
        self.old_findings.extend(unlisted::findings(&old, project, options));
        self.findings.extend(unlisted::findings(&found, project, options));
    }

    /// Adds warnings that a change was not checked, which `--strict` makes errors. A file that has just been called
    /// unlisted needs none.
    pub(super) fn add_unchecked(&mut self, mut warnings: Vec<Finding>, options: &CheckOptions) {
        let unlisted = self.findings.iter().filter(|finding| finding.rule == RuleName::UnlistedFile.as_str());
        let unlisted: FxHashSet<_> = unlisted.map(|finding| finding.file.clone()).collect();
        warnings.retain(|warning| !unlisted.contains(&warning.file));
        let severity = if options.strict { Severity::Error } else { Severity::Warning };
        self.findings.extend(warnings.into_iter().map(|warning| Finding { severity, ..warning }));
    }
}

/// `subjects` are the user's own choice. Releases that are not among `wanted_charts` are put off.
pub fn find(
    project: &Project,
    subjects: &[Subject],
    wanted_charts: Option<&WantedCharts>,
    progress: &Progress<'_>,
) -> Found {
    for path in subjects.iter().filter_map(Subject::path) {
        project.loader().admit_with_repository(path);
    }
    search::search(
        project,
        subjects,
        FollowOptions { reusable: None, wanted_charts, progress: &|| progress.count_unforeseen() },
        Default::default(),
    )
}

pub fn check_all(
    project: &Project,
    subjects: &[Subject],
    options: &CheckOptions,
    progress: &Progress<'_>,
) -> CheckReport {
    let found = find(project, subjects, None, progress);
    let reports = check_each(&found.builds.iter().collect::<Vec<_>>(), options, progress);
    let mut report = CheckReport::joined(reports, &found.excluded);
    let Leftovers { unlisted, applied_apart } =
        unlisted::find(project, &found, &unread::scope(project, subjects), None);
    report.findings.extend(unlisted::findings(&unlisted, project, options));
    for file in applied_apart {
        report.unseen.add_spot(SpotKind::AppliedApart, project.loader().display_path(&file), "");
    }
    project.shown(report)
}

/// A report for each build.
pub fn check_each(builds: &[&Build], given: &CheckOptions, progress: &Progress<'_>) -> Vec<CheckReport> {
    let by_project = OptionsByProject::new(builds, given);
    let verdicts = progress.each(builds, |build| match by_project.of(build) {
        Ok(options) => judge(build, &options),
        Err(error) => (vec![error], CheckReport::default()),
    });
    let bases = included_directories(builds);
    let locate = |(build, (diagnostics, report)): (&&Build, (Vec<Diagnostic>, CheckReport))| {
        let is_base = matches!(&build.recipe, Recipe::Kustomization { directory, .. } if bases.contains(directory));
        let finding = |diagnostic: Diagnostic| {
            let may_be_mended = is_base && Trait::OverlayMayMend.is_of(diagnostic.rule);
            let may_be_filled_in = !given.strict && (may_be_mended || matches!(build.recipe, Recipe::Chart { .. }));
            build.finding(&if may_be_filled_in { diagnostic.into_warning() } else { diagnostic })
        };
        // What includes a base may teach kustomize to follow the name, and has the warning itself if it does not.
        let is_for_overlay =
            |one: &Diagnostic| one.is(RuleName::StaleReference) || Trait::JudgedInOverlay.is_of(one.rule);
        let holds = |diagnostic: &Diagnostic| !(is_base && is_for_overlay(diagnostic));
        CheckReport { findings: diagnostics.into_iter().filter(holds).map(finding).collect(), ..report }
    };
    builds.iter().zip(verdicts).map(locate).collect()
}

/// What is wrong, and the rest of the report.
fn judge(build: &Build, options: &CheckOptions) -> (Vec<Diagnostic>, CheckReport) {
    let outcome = build.render();
    let unseen = listing::unseen(build, &outcome);
    let Outcome { rendering, mut problems } = outcome;
    let is_left_out = build.unsearched().is_some() && build.unreadable().is_none();
    problems.retain(|problem| !problem.is_excused());
    let has_output =
        rendering.as_ref().is_some_and(|own| !own.is_empty() || own.charts.iter().all(UsedChart::is_rendered));
    let is_build = (has_output || !problems.is_empty()) && !is_left_out;
    let mut report = CheckReport { checked: usize::from(is_build), unseen, ..CheckReport::default() };
    if let Some(rendering) = rendering {
        let Checked { findings, coverage, unseen, if_removed } = check(&rendering, options);
        problems.extend(findings);
        report.unseen.add(unseen);
        (report.coverage, report.if_removed) = (coverage, if_removed);
    }
    if let Some(cluster) = build.cluster() {
        let judged =
            cluster.cluster.members.iter().filter(|member| member.rendering.is_some() || !member.problems.is_empty());
        report.checked = judged.filter(|member| cluster.is_in_focus(&member.task.name)).count();
        problems.retain(|problem| is_in_focus(cluster, problem));
        report.if_removed.retain(|candidate| is_in_focus(cluster, &candidate.error));
        // A controller stumbles over the very field that its schema refuses. That is one fault.
        let stumbles = |problem: &Diagnostic| problem.is(RuleName::InvalidField);
        let refused: FxHashSet<_> =
            problems.iter().filter(|one| one.is_error() && !stumbles(one)).map(|one| one.span).collect();
        problems.retain(|problem| !(stumbles(problem) && refused.contains(&problem.span)));
    }
    (problems, report)
}

fn is_in_focus(cluster: &FollowedCluster, finding: &Diagnostic) -> bool {
    let may_come_from_elsewhere = cluster.composition.app.is_none() && Trait::AcrossBuilds.is_of(finding.rule);
    may_come_from_elsewhere || finding.build.as_ref().is_none_or(|name| cluster.is_in_focus(name))
}

/// The kustomizations that were built as a part of something else, or would have been had that not failed first.
/// A directory beside a cluster may have been built as its controller would, which leaves no record here.
fn included_directories(builds: &[&Build]) -> FxHashSet<PathBuf> {
    let projects: FxHashMap<_, _> = builds.iter().map(|build| (build.project.root(), &build.project)).collect();
    let mut not_reached = vec![];
    for build in builds {
        let composer = build.project.composer();
        match &build.recipe {
            Recipe::Kustomization { directory } if build.summary().has_failed || build.is_beside_a_cluster() => {
                not_reached.extend(composer.included_by(directory));
            }
            Recipe::Cluster(own) => {
                let stopped = own.cluster.members.iter().filter(|member| member.rendering.is_none());
                not_reached.extend(
                    stopped.filter_map(|member| member.path.as_ref()).flat_map(|path| composer.included_by(path)),
                );
            }
            _ => {}
        }
    }
    projects.values().flat_map(|project| project.composer().included()).chain(not_reached).collect()
}

#[derive(Default)]
struct DistinctFindings {
    in_order: Vec<Finding>,
    positions: FxHashMap<Occurrence, usize>,
    /// The position of a finding, and the name of a build that it lists.
    builds: FxHashSet<(usize, String)>,
}

impl DistinctFindings {
    /// Of two that differ only in severity, the error stays.
    fn add(&mut self, finding: Finding) {
        let position = *self.positions.entry(Occurrence::of(&finding)).or_insert(self.in_order.len());
        let Some(known) = self.in_order.get_mut(position) else {
            self.builds.extend(finding.builds.iter().map(|name| (position, name.clone())));
            return self.in_order.push(finding);
        };
        let mut builds = std::mem::take(&mut known.builds);
        builds.extend(finding.builds.iter().filter(|name| self.builds.insert((position, (*name).clone()))).cloned());
        if finding.is_error() && !known.is_error() {
            *known = finding;
        }
        known.builds = builds;
    }
}
