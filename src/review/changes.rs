//! `diff --rev` and `builds --rev`: what has changed in each build since a revision.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::charts::comparable::{self, Absent};
use super::charts::upgrades;
use super::gaps::{Gap, Gaps};
use super::listing::{self, BuildKind, ListedBuild, Part};
use super::pruning::Pruning;
use super::revision::{Pair, Sides};
use super::settings::OptionsByProject;
use super::unread;
use super::{Progress, loosened, moves};
use crate::analysis::check::CheckOptions;
use crate::analysis::diff::{Audience, Change, Deletions, Diff, Highlight, Topic, Touched};
use crate::analysis::unseen::Unseen;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::{Finding, Note};
use crate::base::rule_name::RuleName;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::build::helm::UsedChart;
use crate::build::rendering::Rendering;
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
    let is_shown_elsewhere = |(old, new): &Pair<'_>| new.is_none() && old.is_some_and(|old| sides.is_taken_over(old));
    let compared: Vec<_> = pairs.iter().filter(|pair| !is_shown_elsewhere(pair)).collect();
    let builds: Vec<_> = compared.iter().filter_map(|(old, new)| new.or(*old)).collect();
    let (by_project, mut all) = (OptionsByProject::new(&builds, given), ChangeReport::default());
    let has_several_clusters = sides.new.builds.iter().filter_map(Build::cluster).count() > 1;
    let reports = progress.each(&compared.into_iter().zip(&builds).collect::<Vec<_>>(), |&(&pair, build)| {
        let options = by_project.of(build).unwrap_or_else(|_| given.clone());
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

struct Review<'a> {
    pair: Pair<'a>,
    /// The new side, or the old one if it is gone.
    build: &'a Build,
    revision: &'a str,
    gaps: Gaps<'a>,
    absent: Absent,
    report: ChangeReport,
}

impl Review<'_> {
    fn run(mut self, mut options: CheckOptions, names_cluster: bool) -> ChangeReport {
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
        let earlier = self.pair.0.and_then(|old| old.render().rendering).unwrap_or_default();
        self.compare_wholes(&comparisons, &earlier, |resource| kept(resource).is_some());
        let deletions = Deletions::among(&earlier.resources);
        for Comparison { listed, old, new, moves, warnings } in comparisons {
            let mut diff = Diff::of_resources(&old, &new, &options, &deletions, kept);
            diff.warnings.extend(warnings);
            diff.changes.retain(|change| moves.is_empty() || !moves::is_owners_mark(change));
            diff.changes.splice(..0, moves);
            for change in &mut diff.changes {
                (change.build, change.cluster) = (Some(listed.name.clone()), listed.cluster.clone());
            }
            for highlight in &mut diff.highlights {
                highlight.build = Some(listed.name.clone());
            }
            let findings = diff.warnings.drain(..).map(|warning| self.finding(self.build, &listed, warning)).collect();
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
        let mut unseen = of_new_side.unwrap_or_default().with_routes(&self.report.diff.routes_not_followed);
        let touches = touched.spots();
        self.report.unseen.add(unseen.clone().under_change(|spot| self.gaps.hold(spot) || touches(spot)));
        unseen.spots = whole.unseen().spots.into_iter().filter(|spot| touches(spot)).chain(unseen.spots).collect();
        self.report.diff.highlights.extend(touched.highlights(&unseen));
    }

    fn finding(&self, build: &Build, listed: &ListedBuild, diagnostic: Diagnostic) -> Finding {
        build.finding(&if listed.cluster.is_some() { diagnostic.in_build(&listed.name) } else { diagnostic })
    }

    fn comparisons(&mut self) -> Vec<Comparison> {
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
        let is_listed =
            members.iter().flatten().any(|member| member.is_listed()) || members[0].or(members[1]).is_none();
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
        self.report.findings.extend(problems.clone().map(|problem| part.finding(self.build, problem.clone())));
        reasons.extend(problems.take(1).map(|problem| format!("it does not build: {}", problem.message)));
        if let Some((old, build)) =
            old.zip(self.pair.0).filter(|(old, _)| old.has_stopped() && !new.is_some_and(Part::has_stopped))
        {
            let mut finding = old.finding(build, old.problems[0].clone().into_warning());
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
                self.report.findings.push(part.finding(self.build, error));
                None
            }
            _ => None,
        };
        if let Some(why) = of_charts.or(unmade).or(of_own_values) {
            let message = format!("{} has changed in ways that are not shown: {why}", part.listed.name);
            let warning = Diagnostic::warning(RuleName::NotChecked, part.span(), message);
            self.report.findings.push(part.finding(self.build, warning));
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
