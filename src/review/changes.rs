//! `diff --rev` and `builds --rev`: what has changed in each build since a revision.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::comparable::{self, Absent};
use super::charts::upgrades;
use super::listing::{self, BuildKind, ListedBuild, Part};
use super::pruning::Pruning;
use super::revision::{Pair, Sides};
use super::settings::OptionsByProject;
use super::unread;
use super::{Progress, loosened, moves};
use crate::analysis::check::CheckOptions;
use crate::analysis::diff::{Change, Deletions, Diff};
use crate::analysis::unseen::Unseen;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::{Finding, Note};
use crate::base::rule_name::RuleName;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::build::helm::UsedChart;
use crate::build::rendering::Rendering;
use crate::gitops::Member;
use crate::project::build::{Build, Outcome};
use crate::resource::Resource;
use crate::server::custom::Schemas;
use crate::vfs::inputs::Changes;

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
}

/// Two sides of one build that can be compared. A side that does not have the build is empty.
pub struct Comparison {
    pub listed: ListedBuild,
    pub old: Rendering,
    pub new: Rendering,
    pub moves: Vec<Change>,
    /// About those moves.
    pub warnings: Vec<Diagnostic>,
}

pub fn since(sides: &Sides, revision: &str, given: &CheckOptions, progress: &Progress<'_>) -> ChangeReport {
    let (pairs, changes) = (sides.pairs(), Changes::new(&sides.changed));
    let builds: Vec<_> = pairs.iter().filter_map(|(old, new)| new.or(*old)).collect();
    let (by_project, mut all) = (OptionsByProject::new(&builds, given), ChangeReport::default());
    let has_several_clusters = sides.new.builds.iter().filter_map(Build::cluster).count() > 1;
    let reports = progress.each(&pairs.iter().zip(&builds).collect::<Vec<_>>(), |&(&pair, build)| {
        let mut review = Review {
            pair,
            build,
            revision,
            changes: &changes,
            absent: Absent::default(),
            report: ChangeReport::default(),
        };
        let options = by_project.of(build).unwrap_or_else(|_| given.clone());
        review.run(options, has_several_clusters);
        if let (Some(old), Some(new)) = pair {
            review.report.findings.extend(upgrades::findings(old, new, given));
        }
        review.report
    });
    for report in reports {
        all.add(report);
    }
    // Also of a cluster that has not changed, so that "no changes" never reads as "all was seen".
    let clusters = sides.new.builds.iter().filter(|build| build.cluster().is_some());
    for cluster in clusters {
        all.unseen.add(listing::unseen(cluster, &cluster.render()));
    }
    let mut seen = FxHashSet::default();
    let place = |finding: &Finding| (!finding.is_of_whole_run).then(|| (finding.file.clone(), finding.line));
    all.findings.retain(|finding| seen.insert((place(finding), finding.message.clone())));
    all.unseen.add(Unseen::of_run(sides.now.loader().sources()));
    all.unseen.add_excluded(&sides.new.excluded);
    all.diff.loosened = loosened::findings(sides, &pairs, given);
    let unread = sides.unread(&pairs, true);
    all.has_unshown_changes |= !unread.is_empty();
    all.findings.extend(unread);
    sides.now.shown(all)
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
    Ok((diff, blind_spot.is_some()))
}

struct Review<'a> {
    pair: Pair<'a>,
    /// The new side, or the old one if it is gone.
    build: &'a Build,
    revision: &'a str,
    changes: &'a Changes<'a>,
    absent: Absent,
    report: ChangeReport,
}

impl Review<'_> {
    fn run(&mut self, mut options: CheckOptions, names_cluster: bool) {
        let mut comparisons = self.comparisons();
        let [before, after] = [self.pair.0, self.pair.1].map(|side| side.and_then(Build::cluster));
        let pruning = before.zip(after).map(|(before, after)| Pruning::new(&before.cluster, &after.cluster));
        let kept = |resource: &Resource| pruning.as_ref()?.kept(resource);
        if let Some(cluster) = self.build.cluster() {
            let whole = cluster.outcome(&self.build.project, false).rendering.unwrap_or_default();
            options.crds.add(&whole.resources);
            moves::settle(&mut comparisons, &Schemas::new(&[], &options.crds), pruning.as_ref());
            comparisons.retain(|comparison| cluster.is_in_focus(&comparison.listed.name));
            self.report.builds.retain(|listed| cluster.is_in_focus(&listed.name));
            self.report.findings.extend(self.pair.1.into_iter().flat_map(listing::faults_of_search));
        }
        self.compare_ports(&comparisons, names_cluster, |resource| kept(resource).is_some());
        let earlier = self.pair.0.and_then(|old| old.render().rendering).unwrap_or_default();
        let deletions = Deletions::among(&earlier.resources);
        for Comparison { listed, old, new, moves, warnings } in comparisons {
            let mut diff = Diff::of_resources(&old, &new, &options, &deletions, kept);
            diff.warnings.extend(warnings);
            diff.changes.retain(|change| moves.is_empty() || !moves::is_owners_mark(change));
            diff.changes.splice(..0, moves);
            for change in &mut diff.changes {
                (change.build, change.cluster) = (Some(listed.name.clone()), listed.cluster.clone());
            }
            let findings = diff.warnings.drain(..).map(|warning| self.finding(self.build, &listed, warning)).collect();
            self.report.add(ChangeReport { diff, findings, ..ChangeReport::default() });
        }
    }

    /// A route, its gateway and its Service may be in three builds. One that cannot be compared counts as it was,
    /// and so does a resource that has left git and `would_stay`.
    fn compare_ports(
        &mut self,
        comparisons: &[Comparison],
        names_cluster: bool,
        would_stay: impl Fn(&Resource) -> bool,
    ) {
        let Some(first) = comparisons.first() else { return };
        let whole = |build: &Build| build.cluster()?.outcome(&build.project, false).rendering;
        let old = self.pair.0.and_then(whole).unwrap_or_else(|| first.old.clone());
        let replaced: FxHashSet<_> = comparisons.iter().flat_map(|one| &one.old.resources).map(Arc::as_ptr).collect();
        let identity = |resource: &Resource| (resource.destination().to_owned(), resource.id().key(None));
        let present: FxHashSet<_> =
            comparisons.iter().flat_map(|one| &one.new.resources).map(|own| identity(own)).collect();
        let is_orphan = |resource: &Resource| would_stay(resource) && !present.contains(&identity(resource));
        let kept =
            old.resources.iter().filter(|resource| !replaced.contains(&Arc::as_ptr(resource)) || is_orphan(resource));
        let new = Rendering {
            resources: kept.chain(comparisons.iter().flat_map(|one| &one.new.resources)).cloned().collect(),
            ..first.new.clone()
        };
        self.report.diff.set_ports(&old, &new);
        self.report.unseen.add(Unseen::default().with_routes(&self.report.diff.routes_not_followed));
        for port in self.report.diff.ports_mut() {
            let name = port.build.take().unwrap_or_else(|| first.listed.name.clone());
            let cluster = first.listed.cluster.as_ref().filter(|cluster| names_cluster && **cluster != name);
            port.build = Some(cluster.map(|cluster| format!("{name} of {cluster}")).unwrap_or(name));
        }
    }

    fn finding(&self, build: &Build, listed: &ListedBuild, diagnostic: Diagnostic) -> Finding {
        build.finding(&if listed.cluster.is_some() { diagnostic.in_build(&listed.name) } else { diagnostic })
    }

    fn comparisons(&mut self) -> Vec<Comparison> {
        let [old, new] = [self.pair.0, self.pair.1].map(|side| side.map(listing::parts).unwrap_or_default());
        self.absent = Absent::among(old.iter().chain(&new).flat_map(|part| &part.charts));
        let key = |part: &Part| {
            (part.listed.name.clone(), part.member.as_ref().map(|member| (member.task.role, member.task.home.clone())))
        };
        let mut unpaired: FxHashMap<_, _> = old.iter().enumerate().map(|(at, part)| (key(part), at)).collect();
        let mut comparisons = vec![];
        for part in &new {
            comparisons.extend(self.compare(unpaired.remove(&key(part)).map(|at| &old[at]), Some(part)));
        }
        // What a build declares is not known while that build fails, and must not be shown as deleted.
        let stopped: FxHashSet<_> = new.iter().filter(|part| part.listed.not_built.is_some()).map(key).collect();
        let earlier = self.pair.0.and_then(Build::cluster).map(|build| &build.cluster);
        let has_no_start = earlier.is_some() && new.first().is_some_and(|start| start.rendering.is_none());
        for (at, part) in old.iter().enumerate().filter(|(_, part)| unpaired.contains_key(&key(part))) {
            if has_no_start
                || earlier.is_some_and(|cluster| cluster.lineage(at).any(|above| stopped.contains(&key(&old[above]))))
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
        let is_listed =
            members.iter().flatten().any(|member| member.is_listed()) || members[0].or(members[1]).is_none();
        if is_listed && (!has_same_output || is_partial || old.is_none() || new.is_none()) {
            self.report.builds.push(part.listed.clone());
        }
        self.report.has_unshown_changes |= is_partial;
        if part.member.is_none() {
            self.report.unseen.add(after.unseen());
        }
        if has_same_output || new.is_some_and(Part::has_failed) {
            return None;
        } else if new.is_some_and(|new| new.rendering.is_none()) {
            // It is still deployed, so only what stands in for it can be compared.
            before.resources = members[0].map(|member| member.stand_ins.clone()).unwrap_or_default();
            before.resources.extend(self.absent.stand_ins(&before.charts));
        }
        let sources = self.build.project.loader().sources();
        (before.sources, after.sources) = (sources.clone(), sources.clone());
        Some(Comparison { listed: part.listed.clone(), old: before, new: after, moves: vec![], warnings: vec![] })
    }

    /// Adds a finding for each reason why the two sides cannot be compared in full. True if there is one.
    fn report_blind_spots(&mut self, old: Option<&Part>, new: Option<&Part>, has_same_output: bool) -> bool {
        let (known, Some(part)) = (self.report.findings.len(), new.or(old)) else { return false };
        for problem in new.iter().flat_map(|new| &new.problems) {
            self.report.findings.push(self.finding(self.build, &part.listed, problem.clone()));
        }
        if let Some((old, build)) =
            old.zip(self.pair.0).filter(|(old, _)| old.has_stopped() && !new.is_some_and(Part::has_stopped))
        {
            let mut finding = self.finding(build, &old.listed, old.problems[0].clone().into_warning());
            let message =
                format!("that is at the revision {}, so what the build lacked there is shown as added", self.revision);
            finding.related.push(Note { message, file: None, line: None });
            self.report.findings.push(finding);
        }
        let [before, after] = [old, new].map(|side| side.and_then(|part| part.member.as_deref()));
        let declaration = |member: Option<&Member>| member?.task.declaration.as_ref()?.body().get("spec").cloned();
        let is_unread = [old, new].into_iter().flatten().any(|part| self.changes.affect(&part.unread));
        let reason = after.or(before).and_then(Member::blind_spot);
        let of_charts = old.zip(new).and_then(|(old, new)| comparable::blind_spot(&old.charts, &new.charts));
        let of_own_values = (part.listed.kind == BuildKind::Chart && has_same_output && has_edited_chart(old, new))
            .then_some("with its own values it makes the same as before");
        if is_unread
            || of_charts.is_some()
            || of_own_values.is_some()
            || (reason.is_some()
                && (declaration(before) != declaration(after)
                    || before.is_some_and(|member| member.blind_spot().is_none())))
        {
            let unrendered = part.charts.iter().filter(|chart| !chart.is_helm_release()).find_map(UsedChart::reason);
            let why = of_charts.as_deref().or(reason).or(unrendered.as_deref()).or(of_own_values);
            let why = why.unwrap_or("a chart that it uses was not rendered");
            let message = format!("{} has changed in ways that are not shown: {why}", part.listed.name);
            let span = after.or(before).map_or(Span::NONE, |member| member.task.span());
            self.report.findings.push(self.finding(
                self.build,
                &part.listed,
                Diagnostic::warning(RuleName::NotChecked, span, message),
            ));
        }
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
