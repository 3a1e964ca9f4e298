//! Builds and judges all that a search has found, and gathers the findings.

use super::CheckOptions;
use super::search::{Search, Subject, Work};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Span};
use crate::build::rendering::Rendering;
use crate::engine::Engine;
use crate::report::Finding;
use crate::vfs::loader::Directory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// With fewer jobs than this, threads cost more than they save.
const PARALLEL_JOBS: usize = 4;

/// The outcome of a check.
#[non_exhaustive]
pub struct CheckReport {
    /// What was found, each once.
    pub findings: Vec<Finding>,
    /// How many sites, kustomizations and sets of plain files were judged.
    pub checked: usize,
}

impl Engine {
    /// Builds and checks every subject. `progress` is told how many are done, and of how many.
    pub fn check(
        &self,
        subjects: &[Subject],
        options: &CheckOptions,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> CheckReport {
        let search = Search::of(self, subjects);
        let (jobs, done) = (&search.jobs, AtomicUsize::new(0));
        let outcomes = parallel::map(jobs, jobs.len() >= PARALLEL_JOBS, |job| {
            let found = search.engine_at(&job.root).run(&job.work, options);
            progress(done.fetch_add(1, Relaxed) + 1, jobs.len());
            found
        });
        let checked = outcomes.iter().flatten().count();
        let included: FxHashSet<_> = search.engines().flat_map(|engine| engine.composer.included()).collect();
        let (mut findings, mut positions) = (Vec::<Finding>::new(), FxHashMap::default());
        for (job, found) in jobs.iter().zip(outcomes) {
            let is_base = matches!(&job.work, Work::Kustomization { directory, .. } if included.contains(directory));
            for diagnostic in found.into_iter().flatten() {
                let may_be_filled_in = is_base && !options.strict && diagnostic.is(RuleName::LeftoverVar);
                let diagnostic = if may_be_filled_in { diagnostic.into_warning() } else { diagnostic };
                let finding = search.engine_at(&job.root).finding(&diagnostic).met_in(&job.name);
                let identity =
                    (finding.rule, finding.file.clone(), finding.line, finding.field.clone(), finding.message.clone());
                let position = *positions.entry(identity).or_insert(findings.len());
                match findings.get_mut(position) {
                    None => findings.push(finding),
                    Some(known) if finding.is_error() && !known.is_error() => *known = finding,
                    Some(_) => {}
                }
            }
        }
        CheckReport { findings, checked }
    }

    /// `None` if there turns out to be nothing to judge.
    fn run(&self, work: &Work, options: &CheckOptions) -> Option<Vec<Diagnostic>> {
        let loader = &self.composer.loader;
        let built = match work {
            Work::Failed(error) => Err(error.clone()),
            Work::Composition(composition) => self.render(composition),
            Work::Kustomization { directory, was_named } => {
                let directory = Directory::local(directory.clone());
                // A Component means nothing without the resources that it is applied to.
                if self.composer.open(&directory, Span::NONE).is_ok_and(|opened| opened.is_component) {
                    let skipped = Diagnostic::warning(
                        RuleName::NotChecked,
                        Span::NONE,
                        "a Component cannot be checked on its own",
                    );
                    return was_named.then(|| vec![skipped.hint("pass it as --overlay, or check what includes it")]);
                }
                self.build_directory(&directory)
            }
            Work::Input(bytes) => {
                return self.check_files(
                    vec![loader.sources.decode(Origin::Named("<stdin>".to_owned()), bytes)],
                    true,
                    options,
                );
            }
            Work::Files { paths, were_named } => {
                return self.check_files(
                    paths.iter().map(|path| loader.source_at(path)).collect(),
                    *were_named,
                    options,
                );
            }
        };
        Some(built.map_or_else(|error| vec![error], |rendering| rendering.check(options)))
    }

    fn check_files(
        &self,
        sources: Vec<Result<Arc<Source>>>,
        were_named: bool,
        options: &CheckOptions,
    ) -> Option<Vec<Diagnostic>> {
        let is_wanted =
            |source: &Arc<Source>| were_named || (source.text.contains("apiVersion") && source.text.contains("kind"));
        let (mut found, mut applied) = (vec![], Rendering::default());
        for source in sources.into_iter().filter(|source| source.as_ref().is_ok_and(is_wanted) || source.is_err()) {
            match source.and_then(|source| Rendering::as_kubectl_reads(&source, were_named)) {
                Ok(file) => applied.resources.extend(file.resources),
                Err(error) => found.push(error),
            }
        }
        let is_judged = were_named || !(found.is_empty() && applied.is_empty());
        found.extend(applied.check(options));
        is_judged.then_some(found)
    }
}
