//! Renders and judges many builds, and reports each finding once.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::check::{CheckOptions, Coverage, check};
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::project::build::{Build, Outcome, Recipe};

/// With fewer builds than this, threads cost more than they save.
const PARALLEL_BUILDS: usize = 4;

/// The outcome of a check.
#[non_exhaustive]
pub struct CheckReport {
    /// What was found, each once.
    pub findings: Vec<Finding>,
    /// How many sites, kustomizations and sets of plain files were judged.
    pub checked: usize,
    /// Which of their resources were judged as the API server would.
    pub coverage: Coverage,
}

/// `progress` is told how many builds are done, and of how many.
pub fn check_builds(builds: &[Build], options: &CheckOptions, progress: &(dyn Fn(usize, usize) + Sync)) -> CheckReport {
    let done = AtomicUsize::new(0);
    let verdicts = parallel::map(builds, builds.len() >= PARALLEL_BUILDS, |build| {
        let found = judge(build, options);
        progress(done.fetch_add(1, Relaxed) + 1, builds.len());
        found
    });
    let checked = builds
        .iter()
        .zip(&verdicts)
        .filter(|(build, found)| found.is_some() && !matches!(build.recipe, Recipe::Skipped { .. }))
        .count();
    let bases = included_directories(builds);
    let (mut findings, mut coverage) = (DistinctFindings::default(), Coverage::default());
    for (build, found) in builds.iter().zip(verdicts) {
        let is_base = matches!(&build.recipe, Recipe::Kustomization { directory, .. } if bases.contains(directory));
        let (diagnostics, covered) = found.unwrap_or_default();
        coverage.add(covered);
        for diagnostic in diagnostics {
            let may_be_filled_in = is_base
                && !options.strict
                && (diagnostic.is(RuleName::LeftoverVar) || diagnostic.is(RuleName::InvalidResource));
            findings.add(build.finding(&if may_be_filled_in { diagnostic.into_warning() } else { diagnostic }));
        }
    }
    CheckReport { findings: findings.in_order, checked, coverage }
}

/// `None` if there turns out to be nothing to judge.
fn judge(build: &Build, options: &CheckOptions) -> Option<(Vec<Diagnostic>, Coverage)> {
    let Outcome { rendering, mut problems } = build.render();
    if rendering.is_none() && problems.is_empty() {
        return None;
    }
    let (found, coverage) = rendering.map(|rendering| check(&rendering, options)).unwrap_or_default();
    problems.extend(found);
    Some((problems, coverage))
}

/// The kustomizations that were built as a part of something else.
fn included_directories(builds: &[Build]) -> FxHashSet<PathBuf> {
    let projects: FxHashMap<_, _> = builds.iter().map(|build| (build.project.root(), &build.project)).collect();
    projects.values().flat_map(|project| project.composer().included()).collect()
}

/// The rule, file, place, field and message of a finding.
type Identity = (&'static str, Option<String>, Option<(usize, usize)>, Option<String>, String);

#[derive(Default)]
struct DistinctFindings {
    in_order: Vec<Finding>,
    positions: FxHashMap<Identity, usize>,
}

impl DistinctFindings {
    /// Of two that differ only in severity, the error stays.
    fn add(&mut self, finding: Finding) {
        // Prefixes give one line's resource another name in each build.
        let is_about_the_line =
            [RuleName::InvalidResource, RuleName::BrokenReference].map(RuleName::as_str).contains(&finding.rule);
        let cause =
            finding.resource.as_ref().filter(|_| is_about_the_line).and_then(|name| finding.message.strip_prefix(name));
        let place = finding.line.zip(finding.column);
        let identity = (
            finding.rule,
            finding.file.clone(),
            place,
            finding.field.clone(),
            cause.unwrap_or(&finding.message).to_owned(),
        );
        let position = *self.positions.entry(identity).or_insert(self.in_order.len());
        match self.in_order.get_mut(position) {
            None => self.in_order.push(finding),
            Some(known) if finding.is_error() && !known.is_error() => *known = finding,
            Some(_) => {}
        }
    }
}
