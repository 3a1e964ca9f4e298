//! `check --rev`: the findings that a revision did not have.

use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::upgrades;
use super::check::{CheckReport, check_each};
use super::identity::Identity;
use super::revision::Sides;
use super::{Progress, loosened, removed};
use crate::analysis::check::CheckOptions;
use crate::base::finding::Finding;

pub fn check_since(sides: &Sides, options: &CheckOptions, progress: &Progress<'_>) -> CheckReport {
    let pairs = sides.pairs();
    let old_builds: Vec<_> = pairs.iter().filter_map(|(old, _)| *old).collect();
    let new_builds: Vec<_> = pairs.iter().filter_map(|(_, new)| *new).collect();
    let mut old_reports = check_each(&old_builds, options, progress).into_iter();
    let old_reports: Vec<_> =
        pairs.iter().map(|(old, _)| old.and_then(|_| old_reports.next()).unwrap_or_default()).collect();
    let mut reports = check_each(&new_builds, options, progress);

    // A build that was renamed brings its findings along.
    let deleted = pairs.iter().zip(&old_reports).filter(|((_, new), _)| new.is_none());
    let of_deleted: FxHashSet<_> = deleted.flat_map(|(_, report)| report.findings.iter().map(Identity::of)).collect();
    let kept = pairs.iter().zip(&old_reports).filter(|((_, new), _)| new.is_some());
    for (report, ((old, new), earlier)) in reports.iter_mut().zip(kept) {
        let mut counts = FxHashMap::<_, usize>::default();
        for finding in earlier.findings.iter() {
            *counts.entry(Identity::of(finding)).or_default() += 1;
        }
        // Of equal findings, those that stand where they stood are the old ones.
        let files: FxHashSet<_> = earlier.findings.iter().map(|finding| (&finding.builds, &finding.file)).collect();
        let lines: FxHashSet<_> = earlier.findings.iter().map(|finding| (&finding.file, finding.line)).collect();
        let mut order: Vec<_> = report.findings.iter().enumerate().collect();
        order.sort_by_key(|(_, own)| {
            (!files.contains(&(&own.builds, &own.file)), !lines.contains(&(&own.file, own.line)))
        });
        let mut was_known = |finding: &Finding| match counts.get_mut(&Identity::of(finding)) {
            Some(count @ 1..) => {
                *count -= 1;
                true
            }
            _ => old.is_none() && of_deleted.contains(&Identity::of(finding)),
        };
        let known: FxHashSet<_> =
            order.into_iter().filter(|(_, finding)| was_known(finding)).map(|(at, _)| at).collect();
        for (at, finding) in std::mem::take(&mut report.findings).into_iter().enumerate() {
            if !known.contains(&at) {
                report.findings.push(finding);
            }
        }
        if let Some((old, new)) = old.zip(*new) {
            report.findings.extend(removed::findings(old, new, &report.if_removed));
            report.findings.extend(upgrades::findings(old, new, options));
        }
    }
    let mut report = CheckReport::joined(reports, &sides.new.excluded);
    report.findings.splice(..0, loosened::findings(sides, &pairs, options));
    report.findings.extend(sides.unread(&pairs, false));
    sides.now.shown(report)
}
