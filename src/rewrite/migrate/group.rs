//! Kustomizations that share files, with what each built before. This is what a change is proved against.

use std::path::Path;
use std::sync::Arc;

use super::left;
use super::tree::{Member, Tree};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::compose::Composer;
use crate::build::rendering::Rendering;
use crate::rewrite::Rewrite;

/// Faults of this run and not of the files. With another flag, or a network, the build may work.
const CIRCUMSTANCES: [RuleName; 5] =
    [RuleName::Helm, RuleName::Plugin, RuleName::Remote, RuleName::OutsideRoot, RuleName::Limit];

pub struct Group<'a> {
    pub tree: &'a Tree<'a>,
    /// Each comes after all that it includes.
    pub working: Vec<(&'a Member, Rendering)>,
    pub broken: Vec<(&'a Member, Diagnostic)>,
}

/// Why a change cannot be made.
pub struct Objection<'a> {
    pub build: &'a Member,
    pub reason: String,
}

pub fn have_same_data(a: &Rendering, b: &Rendering) -> bool {
    a.resources.iter().map(|one| one.body()).eq(b.resources.iter().map(|one| one.body()))
}

fn may_work_elsewhere(member: &Member, error: &Diagnostic) -> bool {
    // kustomize lets through a repeated key in a kustomization, and a strategic patch with a field that it cannot merge.
    let is_unreadable = member.document.is_null() && (error.is(RuleName::RepeatedKey) || error.is(RuleName::Syntax));
    let is_unmerged = error.is(RuleName::PatchFailed) && error.field.as_ref().is_some_and(|field| !field.is_empty());
    CIRCUMSTANCES.iter().any(|rule| error.is(*rule))
        || error.message.starts_with("cannot read")
        || is_unreadable
        || is_unmerged
}

impl<'a> Group<'a> {
    pub fn new(tree: &'a Tree<'a>, members: &[usize]) -> Self {
        let mut group = Self { tree, working: vec![], broken: vec![] };
        for member in members.iter().map(|&at| &tree.members[at]) {
            match tree.project.composer().without_streams().build(&member.directory) {
                Ok(rendering) => group.working.push((member, rendering)),
                Err(error) => group.broken.push((member, error)),
            }
        }
        group
    }

    pub fn members(&self) -> impl Iterator<Item = &'a Member> + use<'a, '_> {
        self.working.iter().map(|(member, _)| *member).chain(self.broken.iter().map(|(member, _)| *member))
    }

    pub fn name(&self, member: &Member) -> String {
        self.tree.project.loader().display_path(&member.directory.path)
    }

    /// The build that keeps a change to `file` from being proved.
    fn obstacle(&self, file: &Path) -> Option<&(&'a Member, Diagnostic)> {
        let mut users = self.broken.iter().filter(|(member, _)| member.inputs.contains(file));
        let is_covered = || self.working.iter().any(|(member, _)| member.inputs.contains(file));
        users.find(|(member, error)| !is_covered() || may_work_elsewhere(member, error))
    }

    pub fn may_change(&self, file: &Path) -> bool {
        self.tree.is_chosen(file) && self.obstacle(file).is_none()
    }

    /// What is left because a build cannot be made.
    pub fn unproved(&self) -> Vec<Diagnostic> {
        let for_member = |member: &Member| {
            let (outdated, (build, error)) = (self.tree.outdated(member), self.obstacle(&member.file)?);
            let keys: Vec<_> = outdated.iter().map(|(key, _)| format!("`{key}`")).collect();
            let message =
                format!("{} left: {} does not build, so no change can be proved", keys.join(", "), self.name(build));
            Some(
                left(outdated.first()?.1.span, message)
                    .related(error.span, &error.message)
                    .maybe_hint(error.hint.clone()),
            )
        };
        self.members().filter_map(for_member).collect()
    }

    pub fn composer(&self, rewrite: &Rewrite) -> Composer {
        self.tree.project.among(Arc::new(rewrite.clone())).composer().without_streams()
    }

    pub fn builds_changed_by(&self, rewrite: &Rewrite) -> impl Iterator<Item = &(&'a Member, Rendering)> {
        self.working.iter().filter(|(member, _)| member.inputs.iter().any(|input| rewrite.changes(input)))
    }

    pub fn prove(&self, rewrite: &Rewrite) -> std::result::Result<(), Objection<'a>> {
        let composer = self.composer(rewrite);
        self.builds_changed_by(rewrite).try_for_each(|(build, before)| match composer.build(&build.directory) {
            Ok(after) if have_same_data(before, &after) && idle_steps(&after) <= idle_steps(before) => Ok(()),
            after => Err(self.objection(build, after.map(|after| first_difference(before, &after)))),
        })
    }

    /// `outcome` is what differs, or why the build fails.
    pub fn objection(&self, build: &'a Member, outcome: Result<String>) -> Objection<'a> {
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
