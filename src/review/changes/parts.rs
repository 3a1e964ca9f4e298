//! Pairs the parts of a build's two sides, and reports those that cannot be compared in full.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::review::Review;
use crate::analysis::diff::{Change, Highlight, Topic};
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Note;
use crate::base::rule_name::RuleName;
use crate::build::rendering::Rendering;
use crate::project::build::Build;
use crate::review::charts::comparable::{self, Absent};
use crate::review::charts::upgrades;
use crate::review::gaps::Gap;
use crate::review::listing::{self, BuildKind, ListedBuild, Part};
use crate::review::{moves, unread};

/// Two sides of one build that can be compared. A side that does not have the build is empty.
pub struct Comparison {
    pub listed: ListedBuild,
    pub old: Rendering,
    pub new: Rendering,
    pub moves: Vec<Change>,
    /// About those moves.
    pub warnings: Vec<Diagnostic>,
}

impl Review<'_> {
    pub(super) fn comparisons(&mut self) -> Vec<Comparison> {
        let [old, new] = [self.pair.0, self.pair.1].map(|side| side.map(listing::parts).unwrap_or_default());
        self.absent = Absent::among(old.iter().chain(&new).flat_map(|part| &part.charts));
        let (counterparts, mut comparisons) = (listing::counterparts(&old, &new), vec![]);
        for (at, part) in counterparts.iter().zip(&new) {
            comparisons.extend(self.compare(at.map(|at| &old[at]), Some(part)));
        }
        let paired: FxHashSet<_> = counterparts.iter().flatten().collect();
        // What a build declares is not known while that build fails, and must not be shown as deleted.
        let stopped = counterparts.iter().zip(&new).filter(|(_, part)| part.listed.not_built.is_some());
        let stopped: FxHashSet<_> = stopped.filter_map(|(at, _)| *at).collect();
        let earlier = self.pair.0.and_then(Build::cluster).map(|build| &build.cluster);
        let has_no_start = earlier.is_some() && new.first().is_some_and(|start| start.rendering.is_none());
        for (at, part) in old.iter().enumerate().filter(|(at, _)| !paired.contains(at)) {
            if has_no_start || earlier.is_some_and(|cluster| cluster.lineage(at).any(|above| stopped.contains(&above)))
            {
                self.report.builds.push(ListedBuild {
                    not_built: Some("what declares it does not build".to_owned()),
                    ..part.listed.clone()
                });
                self.report.has_unshown_changes = true;
            } else {
                comparisons.extend(self.compare(Some(part), None));
            }
        }
        comparisons
    }

    /// `None` if the two are the same, or cannot be compared.
    fn compare(&mut self, old: Option<&Part>, new: Option<&Part>) -> Option<Comparison> {
        let (part, members) = (new.or(old)?, [old, new].map(|side| side.and_then(|part| part.member.as_ref())));
        if members[0].zip(members[1]).is_some_and(|(old, new)| Arc::ptr_eq(old, new)) {
            return None;
        }
        let [mut before, mut after] =
            [old, new].map(|side| side.map(|part| self.with_stand_ins(part)).unwrap_or_default());
        let has_same_output = before
            .resources
            .iter()
            .map(|resource| resource.body())
            .eq(after.resources.iter().map(|resource| resource.body()));
        let is_partial = self.report_blind_spots(old, new, has_same_output);
        let moves = old.zip(new).map(|(old, new)| self.rename(old, new)).unwrap_or_default();
        let is_listed = [old, new].into_iter().flatten().any(Part::is_listed);
        if is_listed && (!has_same_output || is_partial || old.is_none() || new.is_none()) {
            self.report.builds.push(part.listed.clone());
        }
        self.report.has_unshown_changes |= is_partial;
        if (has_same_output && moves.is_empty()) || new.is_some_and(Part::has_failed) {
            return None;
        } else if new.is_some_and(|new| new.rendering.is_none()) {
            // It is still deployed, so only what stands in for it can be compared.
            before.resources = members[0].map(|member| member.stand_ins.clone()).unwrap_or_default();
            before.resources.extend(self.absent.stand_ins(&before.charts));
        }
        let sources = self.build.project.loader().sources();
        (before.sources, after.sources) = (sources.clone(), sources.clone());
        Some(Comparison { listed: part.listed.clone(), old: before, new: after, moves, warnings: vec![] })
    }

    /// If the build has another name now, says so, and gives the move of each resource that it keeps.
    fn rename(&mut self, old: &Part, new: &Part) -> Vec<Change> {
        if old.listed.name == new.listed.name {
            return vec![];
        }
        let (sources, names) = (self.build.project.loader().sources(), [&old.listed.name, &new.listed.name]);
        self.report.diff.highlights.push(Highlight::new(Topic::Renamed, format!("{} to {}", names[0], names[1])));
        moves::of_renamed(&old.whole(), &new.whole(), names, sources)
    }

    /// Adds a finding for each reason why the two sides cannot be compared in full. True if there is one.
    fn report_blind_spots(&mut self, old: Option<&Part>, new: Option<&Part>, has_same_output: bool) -> bool {
        let (known, Some(part)) = (self.report.findings.len(), new.or(old)) else { return false };
        let mut reasons = vec![];
        let gap = self.gaps.of(old, new);
        let problems = new.iter().flat_map(|new| &new.problems).filter(|problem| !problem.is_excused());
        self.report.findings.extend(problems.clone().map(|problem| part.listed.finding(self.build, problem.clone())));
        reasons.extend(problems.take(1).map(|problem| format!("it does not build: {}", problem.message)));
        if let Some((old, build)) = old.zip(self.pair.0).filter(|_| new.and_then(Part::stopping_fault).is_none())
            && let Some(fault) = old.stopping_fault()
        {
            let mut finding = old.listed.finding(build, fault.clone().into_warning());
            let message =
                format!("that is at the revision {}, so what the build lacked there is shown as added", self.revision);
            finding.related.push(Note { message, file: None, line: None });
            self.report.findings.push(finding);
            reasons.push("it could not be built at the revision, so what it had there is not known".to_owned());
        }
        let of_charts = old.zip(new).and_then(|(old, new)| comparable::blind_spot(&old.charts, &new.charts));
        let of_own_values = (part.listed.kind == BuildKind::Chart && has_same_output && has_edited_chart(old, new))
            .then(|| "with its own values it makes the same as before".to_owned());
        let unmade = match gap {
            Some(Gap::Unmade(why) | Gap::UnreadFile(why)) => Some(why),
            Some(Gap::NewDownload(error)) => {
                reasons.push(format!("it does not build: {}", error.message));
                self.report.findings.push(part.listed.finding(self.build, error));
                None
            }
            _ => None,
        };
        if let Some(why) = of_charts.or(unmade).or(of_own_values) {
            let message = format!("{} has changed in ways that are not shown: {why}", part.listed.name);
            let warning = Diagnostic::warning(RuleName::NotChecked, part.span(), message);
            self.report.findings.push(part.listed.finding(self.build, warning));
            reasons.push(why);
        }
        let highlight =
            |why| Highlight { build: Some(part.listed.name.clone()), ..Highlight::new(Topic::NotSeen, why) };
        self.report.diff.highlights.extend(reasons.into_iter().map(highlight));
        self.report.findings.len() > known
    }

    fn with_stand_ins(&self, part: &Part) -> Rendering {
        let mut rendering = self.absent.applied_to(part.whole());
        rendering.resources.extend(part.member.iter().flat_map(|member| member.stand_ins.iter().cloned()));
        rendering
    }
}

/// Values for whoever deploys the chart are left out, since those are named as not read.
fn has_edited_chart(old: Option<&Part>, new: Option<&Part>) -> bool {
    let Some((old, new)) = old.zip(new) else { return false };
    upgrades::pairs(&old.charts, &new.charts)
        .filter_map(|(was, is)| was.release.as_ref().zip(is.release.as_ref()))
        .any(|(before, after)| upgrades::differ(&before.chart, &after.chart, |file| !unread::is_for_deployer(file)))
}
