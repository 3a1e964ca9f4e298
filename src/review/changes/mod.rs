//! `diff --rev` and `builds --rev`: what has changed in each build since a revision.
//!
//! For each build or cluster, `parts` pairs the two sides and says which cannot be compared. `review` compares the
//! rest, each on its own and then as a whole. This file joins what they give.

mod parts;
mod review;

pub use parts::Comparison;

use rustc_hash::FxHashSet;

use super::charts::comparable::{self, Absent};
use super::charts::upgrades;
use super::gaps::Gaps;
use super::listing::{self, ListedBuild, Part};
use super::revision::{Pair, Sides};
use super::settings::OptionsByProject;
use super::{Progress, loosened};
use crate::analysis::check::CheckOptions;
use crate::analysis::diff::{Audience, Diff, Highlight, Topic};
use crate::analysis::unseen::Unseen;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::build::helm::UsedChart;
use crate::build::rendering::Rendering;
use crate::project::build::{Build, Outcome};
use crate::vfs::inputs::Changes;
use review::Review;

/// What has changed since a revision.
#[derive(Default)]
pub struct ChangeReport {
    /// The builds whose output differs or may, new and deleted ones included.
    pub builds: Vec<ListedBuild>,
    /// The changes and ports of all those. Its warnings are among `findings`.
    pub diff: Diff,
    /// Builds that fail or could not be compared, changed files that no build read, and updates that a cluster would refuse.
    pub findings: Vec<Finding>,
    /// Whether something has changed that `diff` does not show.
    pub has_unshown_changes: bool,
    /// What was not looked at on the new side.
    pub unseen: Unseen,
}

conceal_fields!(ChangeReport { builds, diff, findings, unseen; has_unshown_changes });

impl ChangeReport {
    fn add(&mut self, other: Self) {
        self.builds.extend(other.builds);
        self.diff.opened.extend(other.diff.opened);
        self.diff.closed.extend(other.diff.closed);
        self.diff.widened.extend(other.diff.widened);
        self.diff.narrowed.extend(other.diff.narrowed);
        self.diff.highlights.extend(other.diff.highlights);
        self.diff.changes.extend(other.diff.changes);
        self.findings.extend(other.findings);
        self.has_unshown_changes |= other.has_unshown_changes;
        self.unseen.add(other.unseen);
    }

    /// For a build that is renamed. Programs get its two `halves`: the build that is added, and the one that is removed.
    fn list_apart(&mut self, halves: [Self; 2]) {
        for change in &mut self.diff.changes {
            change.audience = Audience::People;
        }
        self.builds.clear();
        for Self { builds, diff, .. } in halves {
            self.builds.extend(builds);
            for mut change in diff.changes {
                change.audience = Audience::Programs;
                self.diff.changes.push(change);
            }
        }
    }
}

pub fn since(sides: &Sides, revision: &str, given: &CheckOptions, progress: &Progress<'_>) -> ChangeReport {
    let (pairs, changes) = (sides.pairs(), Changes::new(&sides.changed));
    let is_shown_elsewhere = |(old, new): &Pair<'_>| new.is_none() && old.is_some_and(|old| sides.is_taken_over(old));
    let compared: Vec<_> = pairs.iter().filter(|pair| !is_shown_elsewhere(pair)).collect();
    let builds: Vec<_> = compared.iter().filter_map(|(old, new)| new.or(*old)).collect();
    let (by_project, mut all) = (OptionsByProject::new(&builds, given), ChangeReport::default());
    let has_several_clusters = sides.new.builds.iter().filter_map(Build::cluster).count() > 1;
    let reports = progress.each(&compared.into_iter().zip(&builds).collect::<Vec<_>>(), |&(&pair, build)| {
        let (options, fault) = match by_project.of(build) {
            Ok(options) => (options, None),
            Err(fault) => (given.clone(), Some(fault)),
        };
        let review = |pair, build| {
            let (gaps, absent, report) = (Gaps::new(sides, &changes), Absent::default(), ChangeReport::default());
            Review { pair, build, revision, gaps, absent, report }.run(options.clone(), has_several_clusters)
        };
        let mut report = review(pair, build);
        if let (Some(old), Some(new)) = pair
            && old.name() != new.name()
        {
            report.list_apart([review((None, Some(new)), new), review((Some(old), None), old)]);
        }
        if let (Some(old), Some(new)) = pair {
            report.findings.extend(upgrades::findings(old, new, given));
            // A build fails by itself on settings that cannot be read.
            let fault = fault.filter(|_| !report.builds.is_empty() && new.project.settings().is_ok());
            report.findings.extend(fault.map(|fault| not_judged(&fault, new)));
        }
        report
    });
    for report in reports {
        all.add(report);
    }
    let mut listed: FxHashSet<_> = all.builds.iter().map(|one| (one.name.clone(), one.cluster.clone())).collect();
    let regrouped = sides.regrouped().flat_map(listing::parts).filter(Part::is_listed).map(|part| part.listed);
    all.builds.extend(regrouped.filter(|one| listed.insert((one.name.clone(), one.cluster.clone()))));
    // Also of a cluster that has not changed, so that "no changes" never reads as "all was seen".
    let clusters = sides.new.builds.iter().filter(|build| build.cluster().is_some());
    for cluster in clusters {
        all.unseen.add(listing::unseen(cluster, &cluster.render()).under_change(|_| false));
    }
    let mut seen = FxHashSet::default();
    let place = |finding: &Finding| (!finding.is_of_whole_run).then(|| (finding.file.clone(), finding.line));
    all.findings.retain(|finding| seen.insert((place(finding), finding.message.clone())));
    all.unseen.add(Unseen::of_run(sides.now.loader().sources()));
    all.unseen.add(sides.excluded());
    all.diff.loosened = loosened::findings(sides, &pairs, given);
    let unread = sides.unread(&pairs, true);
    all.has_unshown_changes |= !unread.is_empty();
    all.diff.highlights.extend(unread.iter().map(|warning| Highlight::new(Topic::NotSeen, &warning.message)));
    all.findings.extend(unread);
    sides.now.shown(all)
}

/// `fault` has kept the CRDs or the policies of `build` from being read.
fn not_judged(fault: &Diagnostic, build: &Build) -> Finding {
    let message = format!("changes were not held to the project's CRDs and policies: {}", fault.message);
    Finding::locate(&Diagnostic::warning(RuleName::NotChecked, fault.span, message), build.project.loader().sources())
}

/// For sides that were found for one composition of bases, whose rendering is `new`. An error is the old side's.
/// Also says whether something has changed that the diff does not show.
pub fn of_one_build(sides: &Sides, new: &Rendering, options: &CheckOptions) -> Result<(Diff, bool)> {
    let Outcome { rendering, problems } = sides.old.builds.first().map(Build::render).unwrap_or_default();
    if let Some(error) = problems.into_iter().next() {
        return Err(error.into_error());
    }
    let (old, changes) = (rendering.unwrap_or_default(), Changes::new(&sides.changed));
    let unrendered = || {
        [new, &old]
            .into_iter()
            .filter(|side| changes.affect(&side.unread()))
            .flat_map(|side| &side.charts)
            .find_map(UsedChart::reason)
    };
    let blind_spot = comparable::blind_spot(&old.charts, &new.charts).or_else(unrendered);
    let absent = Absent::among(old.charts.iter().chain(&new.charts));
    let mut diff = Diff::new(&absent.applied_to(old.clone()), &absent.applied_to(new.clone()), options);
    diff.loosened = sides.now.shown(loosened::findings(sides, &sides.pairs(), options));
    let warning =
        |why| Diagnostic::warning(RuleName::NotChecked, Span::NONE, format!("some of the change is not shown: {why}"));
    diff.warnings.extend(blind_spot.iter().map(warning));
    diff.highlights.extend(blind_spot.iter().map(|why| Highlight::new(Topic::NotSeen, why)));
    Ok((diff, blind_spot.is_some()))
}
