//! Compares the two sides of one build or cluster.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{ChangeReport, Comparison};
use crate::analysis::check::CheckOptions;
use crate::analysis::diff::{Deletions, Diff, GuardedClusters, Highlight, Topic, Touched};
use crate::analysis::unseen::SpotKind;
use crate::build::rendering::Rendering;
use crate::project::build::Build;
use crate::resource::Resource;
use crate::review::charts::comparable::Absent;
use crate::review::gaps::Gaps;
use crate::review::listing;
use crate::review::moves;
use crate::review::pruning::Pruning;
use crate::review::revision::Pair;
use crate::server::custom::Schemas;

/// The work on one pair.
pub struct Review<'a> {
    pub pair: Pair<'a>,
    /// The new side, or the old one if it is gone.
    pub build: &'a Build,
    pub revision: &'a str,
    pub gaps: Gaps<'a>,
    pub absent: Absent,
    pub report: ChangeReport,
}

impl Review<'_> {
    pub fn run(mut self, mut options: CheckOptions, names_cluster: bool) -> ChangeReport {
        let mut comparisons = self.comparisons();
        let [before, after] = [self.pair.0, self.pair.1].map(|side| side.and_then(Build::cluster));
        let pruning = before.zip(after).map(|(before, after)| Pruning::new(&before.cluster, &after.cluster));
        let kept = |resource: &Resource| pruning.as_ref()?.kept(resource);
        let of_cluster = self.build.cluster().and_then(|cluster| cluster.outcome(&self.build.project, false).rendering);
        if let Some((cluster, whole)) = self.build.cluster().zip(of_cluster.as_ref()) {
            options.crds.add(&whole.resources);
            moves::settle(&mut comparisons, &Schemas::new(&[], &options.crds), pruning.as_ref());
            comparisons.retain(|comparison| cluster.is_in_focus(&comparison.listed.name));
            self.report.builds.retain(|listed| cluster.is_in_focus(&listed.name));
            self.report.findings.extend(self.pair.1.into_iter().flat_map(listing::faults_of_search));
        }
        let earlier = self.pair.0.and_then(|old| old.render().rendering).unwrap_or_default();
        self.compare_wholes(&comparisons, &earlier, |resource| kept(resource).is_some());
        let deletions = Deletions::among(&earlier.resources);
        let whole = of_cluster.as_ref().or(comparisons.first().map(|only| &only.new));
        let clusters = whole
            .filter(|_| self.pair.1.is_some() && !comparisons.is_empty())
            .map(|own| GuardedClusters::of(own, &options))
            .unwrap_or_default();
        let policies = clusters.policies(&options);
        for Comparison { listed, old, new, moves, warnings } in comparisons {
            let mut diff = Diff::of_resources(&old, &new, (&options, &policies), &deletions, kept);
            self.report.unseen.spots.append(&mut diff.undecided);
            diff.warnings.extend(warnings);
            let deletes = diff.highlights.iter().any(|one| matches!(one.topic, Topic::Deleted | Topic::LostData));
            if deletes && gains_absent_chart(&old, &new) {
                let doubt = "what is shown as deleted or closed may now come from a new chart, which was not rendered";
                diff.highlights.push(Highlight::new(Topic::NotSeen, doubt));
            }
            diff.changes.retain(|change| moves.is_empty() || !moves::is_owners_mark(change));
            diff.changes.splice(..0, moves);
            for change in &mut diff.changes {
                (change.build, change.cluster) = (Some(listed.name.clone()), listed.cluster.clone());
            }
            for highlight in &mut diff.highlights {
                highlight.build = Some(listed.name.clone());
            }
            let findings = diff.warnings.drain(..).map(|warning| listed.finding(self.build, warning)).collect();
            self.report.add(ChangeReport { diff, findings, ..ChangeReport::default() });
        }
        self.name_builds(names_cluster);
        self.report
    }

    /// Gives each line of the summary its build, and with `names_cluster` the cluster of that.
    fn name_builds(&mut self, names_cluster: bool) {
        let own = listing::name_of(self.build);
        let in_full = |build: &mut Option<String>| {
            let name = build.take().unwrap_or_else(|| own.clone());
            *build = Some(if names_cluster && name != own { format!("{name} of {own}") } else { name });
        };
        for port in self.report.diff.ports_mut() {
            in_full(&mut port.build);
        }
        for highlight in self.report.diff.highlights.iter_mut().filter(|one| one.topic != Topic::Renamed) {
            in_full(&mut highlight.build);
        }
    }

    /// Compares what depends on all the builds of a cluster together: a route, its gateway and its Service may be
    /// in three. One that cannot be compared counts as it was, and so does a resource that `would_stay`.
    fn compare_wholes(
        &mut self,
        comparisons: &[Comparison],
        whole: &Rendering,
        would_stay: impl Fn(&Resource) -> bool,
    ) {
        let template = comparisons.first().map_or(whole, |first| &first.new);
        let old = match comparisons.first() {
            Some(only) if self.build.cluster().is_none() => &only.old,
            Some(_) => whole,
            None => &Rendering::default(),
        };
        let replaced: FxHashSet<_> = comparisons.iter().flat_map(|one| &one.old.resources).map(Arc::as_ptr).collect();
        let identity = |resource: &Resource| (resource.destination().to_owned(), resource.id().key(None));
        let present: FxHashSet<_> =
            comparisons.iter().flat_map(|one| &one.new.resources).map(|own| identity(own)).collect();
        let is_orphan = |resource: &Resource| would_stay(resource) && !present.contains(&identity(resource));
        let kept =
            old.resources.iter().filter(|resource| !replaced.contains(&Arc::as_ptr(resource)) || is_orphan(resource));
        let new = Rendering {
            resources: kept.chain(comparisons.iter().flat_map(|one| &one.new.resources)).cloned().collect(),
            ..template.clone()
        };
        self.report.diff.set_ports(old, &new);
        let touched = Touched::between(&old.resources, &new.resources);
        let of_new_side = self.pair.1.map(|build| listing::unseen(build, &build.render()));
        let mut unseen = of_new_side.unwrap_or_default().with_spots(&self.report.diff.not_followed);
        let touches = touched.spots();
        self.report.unseen.add(unseen.clone().under_change(|spot| self.gaps.hold(spot) || touches(spot)));
        unseen.spots = whole.unseen().spots.into_iter().filter(|spot| touches(spot)).chain(unseen.spots).collect();
        self.report.diff.highlights.extend(touched.highlights(&unseen));
    }
}

fn gains_absent_chart(old: &Rendering, new: &Rendering) -> bool {
    let [before, after] = [old, new].map(|side| {
        let charts = side.unseen().spots.into_iter().filter(|spot| matches!(spot.kind, SpotKind::Chart { .. }));
        charts.map(|spot| spot.name).collect::<FxHashSet<_>>()
    });
    !after.is_subset(&before)
}
