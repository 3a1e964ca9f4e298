//! Kustomizations that share files, with what each built before. This is what a change is proved against.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::left;
use super::tree::{Tree, Unit};
use crate::base::diagnostic::Symptom;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::compose::Composer;
use crate::build::rendering::Rendering;
use crate::rewrite::Rewrite;

/// Faults of this run and not of the files. With another flag, or a network, the build may work.
const CIRCUMSTANCES: [RuleName; 5] =
    [RuleName::Helm, RuleName::Plugin, RuleName::Remote, RuleName::OutsideRoot, RuleName::Limit];

/// One such set of kustomizations, of which some may not build.
pub struct Group<'a> {
    pub tree: &'a Tree<'a>,
    /// Each comes after all that it includes.
    pub working: Vec<(&'a Unit, Rendering)>,
    pub broken: Vec<(&'a Unit, Diagnostic)>,
    /// For each file, the positions in `working` of the builds that use it.
    users: FxHashMap<&'a Path, Vec<usize>>,
    /// For each file, the position in `broken` of the build that keeps a change to it from being proved.
    obstacles: FxHashMap<&'a Path, usize>,
}

/// Why a change cannot be made.
pub struct Objection<'a> {
    pub build: &'a Unit,
    pub reason: String,
}

pub fn have_same_data(a: &Rendering, b: &Rendering) -> bool {
    a.resources.iter().map(|one| one.body()).eq(b.resources.iter().map(|one| one.body()))
}

/// Whether the build may work under kustomize, or in another run. Its files are then not changed without a proof.
fn may_work_elsewhere(unit: &Unit, error: &Diagnostic) -> bool {
    // kustomize lets through a repeated key in a kustomization.
    let is_unparsed = unit.document.is_null() && (error.is(RuleName::RepeatedKey) || error.is(RuleName::Syntax));
    is_unparsed
        || CIRCUMSTANCES.iter().any(|rule| error.is(*rule))
        || matches!(error.symptom, Some(Symptom::Unreadable | Symptom::FailedDownload | Symptom::UnmergeableField))
}

impl<'a> Group<'a> {
    pub fn new(tree: &'a Tree<'a>, units: &[usize]) -> Self {
        let mut group = Self {
            tree,
            working: vec![],
            broken: vec![],
            users: FxHashMap::default(),
            obstacles: FxHashMap::default(),
        };
        for unit in units.iter().map(|&at| &tree.units[at]) {
            match tree.project.composer().without_streams().build(&unit.directory) {
                Ok(rendering) => group.working.push((unit, rendering)),
                Err(error) => group.broken.push((unit, error)),
            }
        }
        for (at, (unit, _)) in group.working.iter().enumerate() {
            for file in unit.inputs.iter() {
                group.users.entry(file).or_default().push(at);
            }
        }
        for (at, (unit, error)) in group.broken.iter().enumerate() {
            let may_work = may_work_elsewhere(unit, error);
            for file in unit.inputs.iter().filter(|file| may_work || !group.users.contains_key(file.as_path())) {
                group.obstacles.entry(file).or_insert(at);
            }
        }
        group
    }

    /// Whether a build that works uses the file.
    pub fn is_used(&self, file: &Path) -> bool {
        self.users.contains_key(file)
    }

    pub fn units(&self) -> impl Iterator<Item = &'a Unit> + use<'a, '_> {
        self.working.iter().map(|(unit, _)| *unit).chain(self.broken.iter().map(|(unit, _)| *unit))
    }

    pub fn name(&self, unit: &Unit) -> String {
        self.tree.project.loader().display_path(&unit.directory.path)
    }

    fn obstacle(&self, file: &Path) -> Option<&(&'a Unit, Diagnostic)> {
        self.obstacles.get(file).map(|&at| &self.broken[at])
    }

    pub fn may_change(&self, file: &Path) -> bool {
        self.tree.is_chosen(file) && self.obstacle(file).is_none()
    }

    /// What is left because a build cannot be made.
    pub fn unproved(&self) -> Vec<Diagnostic> {
        let for_unit = |unit: &Unit| {
            let (outdated, (build, error)) = (self.tree.outdated(unit), self.obstacle(&unit.file)?);
            let keys: Vec<_> = outdated.iter().map(|(key, _)| format!("`{key}`")).collect();
            let message =
                format!("{} left: {} does not build, so no change can be proved", keys.join(", "), self.name(build));
            Some(
                left(outdated.first()?.1.span, message)
                    .related(error.span, &error.message)
                    .maybe_hint(error.hint.clone()),
            )
        };
        self.units().filter_map(for_unit).collect()
    }

    pub fn composer(&self, rewrite: &Rewrite) -> Composer {
        self.tree.project.among(Arc::new(rewrite.clone())).composer().without_streams()
    }

    pub fn builds_changed_by(&self, rewrite: &Rewrite) -> impl Iterator<Item = &(&'a Unit, Rendering)> {
        let users: BTreeSet<_> = rewrite.paths().filter_map(|file| self.users.get(file)).flatten().collect();
        users.into_iter().map(|&at| &self.working[at])
    }

    /// One for each build that `rewrite` would change.
    pub fn objections(&self, rewrite: &Rewrite) -> impl Iterator<Item = Objection<'a>> {
        let composer = self.composer(rewrite);
        self.builds_changed_by(rewrite).filter_map(move |(build, before)| match composer.build(&build.directory) {
            Ok(after) if have_same_data(before, &after) && idle_steps(&after) <= idle_steps(before) => None,
            after => Some(self.objection(build, after.map(|after| first_difference(before, &after)))),
        })
    }

    pub fn prove(&self, rewrite: &Rewrite) -> std::result::Result<(), Objection<'a>> {
        self.objections(rewrite).next().map_or(Ok(()), Err)
    }

    /// `outcome` is what differs, or why the build fails.
    pub fn objection(&self, build: &'a Unit, outcome: Result<String>) -> Objection<'a> {
        let reason = match outcome {
            Ok(what) => format!("{what} would change in {}", self.name(build)),
            Err(error) => format!("{} would no longer build: {}", self.name(build), error.message),
        };
        Objection { build, reason }
    }
}

/// A patch or an image that stops matching may change nothing today, and is broken all the same.
fn idle_steps(rendering: &Rendering) -> usize {
    rendering.warnings.iter().filter(|warning| warning.is(RuleName::NoTarget)).count()
}

fn first_difference(before: &Rendering, after: &Rendering) -> String {
    let differing = before.resources.iter().zip(&after.resources).find(|(old, new)| old.body() != new.body());
    differing.map_or("what its patches and images match".to_owned(), |(old, _)| old.id().to_string())
}
