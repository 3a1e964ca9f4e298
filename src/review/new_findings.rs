//! `check --rev` and `check --staged`: the findings that a revision did not have, and the blind spots that a change
//! bears on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::upgrades;
use super::check::{CheckReport, check_each};
use super::gaps::{Gap, Gaps};
use super::identity::{Identity, Occurrence};
use super::listing;
use super::revision::{Pair, Sides};
use super::{Progress, loosened, removed, unlisted};
use crate::analysis::check::CheckOptions;
use crate::analysis::diff::Touched;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::project::build::Build;
use crate::vfs::inputs::Changes;

pub fn check_since(sides: &Sides, options: &CheckOptions, progress: &Progress<'_>) -> CheckReport {
    let pairs = sides.pairs();
    let new_builds: Vec<_> = pairs.iter().filter_map(|(_, new)| *new).collect();
    let mut reports = check_each(&new_builds, options, progress);
    narrow_to_change(sides, &pairs, &mut reports, options, progress);
    let mut report = CheckReport::joined(reports, &[]);
    report.unseen.add(sides.excluded());
    report.findings.splice(..0, loosened::findings(sides, &pairs, options));
    let unlisted = unlisted::find(&sides.now, &sides.new, &sides.scope, Some(&Changes::new(&sides.changed))).unlisted;
    report.add_unlisted(unlisted, &sides.now, Some(sides), options);
    report.add_unchecked(sides.unread(&pairs, false), options);
    sides.now.shown(report)
}

/// Sets the old findings aside, and adds those that take both sides. `reports` has one for each pair with a new side.
pub fn narrow_to_change(
    sides: &Sides,
    pairs: &[Pair<'_>],
    reports: &mut [CheckReport],
    options: &CheckOptions,
    progress: &Progress<'_>,
) {
    let kept: Vec<_> = pairs.iter().filter_map(|(old, new)| Some((*old, (*new)?))).collect();
    // An old build that is a base must be checked beside its overlays, so it is all of them or none.
    if reports.iter().any(|report| !report.findings.is_empty()) {
        let old_builds: Vec<_> = pairs.iter().filter_map(|(old, _)| *old).collect();
        let mut old_reports = check_each(&old_builds, options, progress).into_iter();
        let earlier: Vec<_> =
            pairs.iter().map(|(old, _)| old.and_then(|_| old_reports.next()).unwrap_or_default().findings).collect();
        let elsewhere = Elsewhere::among(pairs, &earlier);
        let counterparts = pairs.iter().zip(&earlier).filter(|((_, new), _)| new.is_some());
        for (report, ((old, new), earlier)) in reports.iter_mut().zip(counterparts) {
            let is_renamed = old.zip(*new).is_some_and(|(old, new)| old.name() != new.name());
            // A fault that no resource holds is known by its file, which a rename has moved.
            let has_moved = |finding: &Finding| {
                is_renamed && finding.about.is_none() && earlier.iter().any(|old| old.message == finding.message)
            };
            set_old_ones_aside(report, earlier, |finding| has_moved(finding) || elsewhere.had(finding, old.is_none()));
        }
    }
    let changes = Changes::new(&sides.changed);
    for (report, (old, new)) in reports.iter_mut().zip(kept) {
        if !report.unseen.spots.is_empty() {
            mind_blind_spots(report, (old, new), Gaps::new(sides, &changes), options);
        }
        if let Some(old) = old {
            report.findings.extend(removed::findings(old, new, &report.if_removed));
            report.findings.extend(upgrades::findings(old, new, options));
        }
    }
}

/// The findings of the old builds that have no counterpart.
struct Elsewhere {
    identities: FxHashSet<Identity>,
    /// What lies below a broken root is judged apart, and joins the cluster when that is mended.
    below_broken_root: FxHashSet<Occurrence>,
}

impl Elsewhere {
    fn among(pairs: &[Pair<'_>], earlier: &[Vec<Finding>]) -> Self {
        let findings = pairs.iter().zip(earlier).filter(|((_, new), _)| new.is_none()).flat_map(|(_, own)| own);
        let mut members = pairs.iter().filter_map(|(old, _)| (*old)?.cluster()).flat_map(|own| &own.cluster.members);
        let was_broken = members.any(|member| !member.problems.is_empty());
        Self {
            identities: findings.clone().map(Identity::of).collect(),
            below_broken_root: findings.filter(|_| was_broken).map(Occurrence::of).collect(),
        }
    }

    /// A build that is split or merged brings its findings along.
    fn had(&self, finding: &Finding, is_in_new_build: bool) -> bool {
        (is_in_new_build && self.identities.contains(&Identity::of(finding)))
            || self.below_broken_root.contains(&Occurrence::of(finding))
    }
}

fn set_old_ones_aside(report: &mut CheckReport, earlier: &[Finding], was_elsewhere: impl Fn(&Finding) -> bool) {
    let mut counts = FxHashMap::<_, usize>::default();
    for finding in earlier {
        *counts.entry(Identity::of(finding)).or_default() += 1;
    }
    // Of equal findings, those that stand where they stood are the old ones.
    let files: FxHashSet<_> = earlier.iter().map(|finding| (&finding.builds, &finding.file)).collect();
    let lines: FxHashSet<_> = earlier.iter().map(|finding| (&finding.file, finding.line)).collect();
    let mut order: Vec<_> = report.findings.iter().enumerate().collect();
    order.sort_by_key(|(_, own)| (!files.contains(&(&own.builds, &own.file)), !lines.contains(&(&own.file, own.line))));
    let mut was_known = |finding: &Finding| match counts.get_mut(&Identity::of(finding)) {
        Some(count @ 1..) => {
            *count -= 1;
            true
        }
        _ => was_elsewhere(finding),
    };
    let known: FxHashSet<_> = order.into_iter().filter(|(_, finding)| was_known(finding)).map(|(at, _)| at).collect();
    for (at, finding) in std::mem::take(&mut report.findings).into_iter().enumerate() {
        if known.contains(&at) { report.old_findings.push(finding) } else { report.findings.push(finding) }
    }
}

/// Warns of each build whose change could not be checked, and marks the spots that the change leaves alone.
fn mind_blind_spots(
    report: &mut CheckReport,
    (old, new): (Option<&Build>, &Build),
    mut gaps: Gaps<'_>,
    options: &CheckOptions,
) {
    let [before, after] = [old, Some(new)].map(|side| side.map(listing::parts).unwrap_or_default());
    let new_faults: FxHashSet<_> = report.findings.iter().map(|finding| finding.message.clone()).collect();
    for (earlier, part) in listing::counterparts(&before, &after).into_iter().zip(&after) {
        let (name, gap) = (&part.listed.name, gaps.of(earlier.map(|at| &before[at]), Some(part)));
        let why = match gap.filter(|_| new.was_asked_about(name)) {
            Some(Gap::NewDownload(error)) => {
                report.findings.push(part.listed.finding(new, error));
                continue;
            }
            Some(Gap::Fault(message)) if !new_faults.contains(&message) => format!("it was broken already: {message}"),
            Some(Gap::Unmade(reason)) => reason,
            // A new fault speaks for itself, and an unread file is named as such.
            _ => continue,
        };
        let message = format!("{name} has changed, and was not checked in full: {why}");
        let warning = Diagnostic::warning(RuleName::NotChecked, part.span(), message);
        report.add_unchecked(vec![part.listed.finding(new, warning)], options);
    }
    let [before, after] = [before, after].map(|parts| listing::resources_of(&parts));
    let touches = Touched::between(&before, &after).spots();
    report.unseen = std::mem::take(&mut report.unseen).under_change(|spot| gaps.hold(spot) || touches(spot));
}
