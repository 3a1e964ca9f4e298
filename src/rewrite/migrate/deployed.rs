//! Proves a migration for sites and clusters, which add overlays and patches of their own to a kustomization.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::have_same_data;
use super::tree::Tree;
use super::{Migration, left};
use crate::base::source::Span;
use crate::project::Project;
use crate::project::build::{Outcome, Recipe};
use crate::project::clusters::Aids;
use crate::project::search::{Subject, search};
use crate::rewrite::Rewrite;

fn outcomes(tree: &Tree<'_>, project: &Project) -> BTreeMap<String, Outcome> {
    let subjects: Vec<_> = tree.tops.iter().cloned().map(Subject::Repository).collect();
    let found = search(project, &subjects, Aids::default(), Default::default()).builds;
    let deployed = found.iter().filter(|build| matches!(build.recipe, Recipe::Site(_) | Recipe::Cluster(_)));
    deployed.map(|build| (build.name(), build.render())).collect()
}

/// Takes back each part that changes one of them.
pub fn prove(tree: &Tree<'_>, parts: &mut [Migration]) {
    let loader = tree.project.loader();
    let before = if parts.iter().any(|part| part.proved > 0) { outcomes(tree, tree.project) } else { BTreeMap::new() };
    if before.is_empty() {
        return;
    }
    let first_changed = |rewrite: Rewrite| {
        let after = outcomes(tree, &tree.project.among(Arc::new(rewrite)));
        let is_changed = |(name, old): &(&String, &Outcome)| {
            let new = after.get(*name).filter(|new| new.problems.len() <= old.problems.len());
            let new = new.and_then(|new| new.rendering.as_ref());
            old.rendering.as_ref().is_some_and(|old| !new.is_some_and(|new| have_same_data(old, new)))
        };
        before.iter().find(is_changed).map(|(name, _)| name)
    };
    let mut all = Rewrite::over(loader);
    parts.iter().for_each(|part| all.absorb(part.rewrite.clone()));
    if first_changed(all).is_none() {
        return;
    }
    let mut accepted = Rewrite::over(loader);
    for part in parts.iter_mut().filter(|part| part.proved > 0) {
        let mut tried = accepted.clone();
        tried.absorb(part.rewrite.clone());
        let Some(name) = first_changed(tried.clone()) else {
            accepted = tried;
            continue;
        };
        for member in tree.members.iter().filter(|member| part.rewrite.changes(&member.file)) {
            let span = tree.outdated(member).first().map_or(Span::NONE, |(_, field)| field.span);
            let message = format!("this is left: with its own patches or overlays, {name} would get something else");
            part.left.extend((span != Span::NONE).then(|| left(span, message)));
        }
        (part.rewrite, part.proved) = (Rewrite::over(loader), 0);
    }
}
