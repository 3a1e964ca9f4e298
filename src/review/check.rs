//! Renders and judges many builds, and reports each finding once.

use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::check::{CheckOptions, check};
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
    let mut findings = DistinctFindings::default();
    for (build, found) in builds.iter().zip(verdicts) {
        let is_base = matches!(&build.recipe, Recipe::Kustomization { directory, .. } if bases.contains(directory));
        for diagnostic in found.into_iter().flatten() {
            let may_be_filled_in = is_base && !options.strict && diagnostic.is(RuleName::LeftoverVar);
            findings.add(build.finding(&if may_be_filled_in { diagnostic.into_warning() } else { diagnostic }));
        }
    }
    CheckReport { findings: findings.in_order, checked }
}

/// `None` if there turns out to be nothing to judge.
fn judge(build: &Build, options: &CheckOptions) -> Option<Vec<Diagnostic>> {
    let Outcome { rendering, mut problems } = build.render();
    match rendering {
        Some(rendering) => problems.extend(check(&rendering, options)),
        None if problems.is_empty() => return None,
        None => {}
    }
    Some(problems)
}

/// The kustomizations that were built as a part of something else.
fn included_directories(builds: &[Build]) -> FxHashSet<PathBuf> {
    let projects: FxHashMap<_, _> = builds.iter().map(|build| (build.project.root(), &build.project)).collect();
    projects.values().flat_map(|project| project.composer().included()).collect()
}

/// The rule, file, line, field and message of a finding.
type Identity = (&'static str, Option<String>, Option<usize>, Option<String>, String);

#[derive(Default)]
struct DistinctFindings {
    in_order: Vec<Finding>,
    positions: FxHashMap<Identity, usize>,
}

impl DistinctFindings {
    /// Of two that differ only in severity, the error stays.
    fn add(&mut self, finding: Finding) {
        let identity =
            (finding.rule, finding.file.clone(), finding.line, finding.field.clone(), finding.message.clone());
        let position = *self.positions.entry(identity).or_insert(self.in_order.len());
        match self.in_order.get_mut(position) {
            None => self.in_order.push(finding),
            Some(known) if finding.is_error() && !known.is_error() => *known = finding,
            Some(_) => {}
        }
    }
}
