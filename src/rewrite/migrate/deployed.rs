//! Proves a migration for sites and clusters, which add overlays and patches of their own to a kustomization.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::have_same_data;
use super::tree::Tree;
use super::{Migration, left, unmade};
use crate::project::Project;
use crate::project::build::Outcome;
use crate::project::search::{Found, search_everything};
use crate::project::subject::Subject;
use crate::rewrite::Rewrite;

fn find(tree: &Tree<'_>, project: &Project) -> Found {
    search_everything(project, &tree.tops.iter().cloned().map(Subject::Repository).collect::<Vec<_>>())
}

fn outcomes(found: &Found) -> BTreeMap<String, Outcome> {
    let deployed = found.builds.iter().filter(|build| build.composition().is_some());
    deployed.map(|build| (build.name(), build.render())).collect()
}

/// Takes back each part that changes one of them, or that one which cannot be built may use.
pub fn prove(tree: &Tree<'_>, parts: &mut [Migration]) {
    if parts.iter().all(|part| part.proved == 0) {
        return;
    }
    let found = find(tree, tree.project);
    let (before, unmade) = (outcomes(&found), unmade::files(tree, &found));
    for part in parts.iter_mut() {
        let user = part.rewrite.paths().find_map(|file| unmade.get(file));
        if let Some(name) = user {
            let why = format!("{name} may deploy it with settings of its own, and could not be built");
            take_back(tree, part, &why, Some("`render builds` says why, unless no cluster leads to it"));
        }
    }
    if !before.is_empty() {
        let mut changing: Vec<_> = parts.iter_mut().filter(|part| part.proved > 0).collect();
        Proof { tree, before, accepted: Rewrite::over(tree.project.loader()) }.accept(&mut changing);
    }
}

struct Proof<'a> {
    tree: &'a Tree<'a>,
    before: BTreeMap<String, Outcome>,
    accepted: Rewrite,
}

impl Proof<'_> {
    /// All at once, or else each half, so that a part which fails costs few searches.
    fn accept(&mut self, parts: &mut [&mut Migration]) {
        let mut tried = self.accepted.clone();
        for part in parts.iter() {
            tried.absorb(part.rewrite.clone());
        }
        match (self.first_changed(&tried), parts) {
            (None, _) | (_, []) => self.accepted = tried,
            (Some(name), [part]) => {
                let why = format!("with its own patches or overlays, {name} would get something else");
                take_back(self.tree, part, &why, None);
            }
            (Some(_), parts) => {
                let (first, second) = parts.split_at_mut(parts.len() / 2);
                for half in [first, second] {
                    self.accept(half);
                }
            }
        }
    }

    fn first_changed(&self, rewrite: &Rewrite) -> Option<String> {
        let after = outcomes(&find(self.tree, &self.tree.project.among(Arc::new(rewrite.clone()))));
        let is_changed = |(name, old): &(&String, &Outcome)| {
            let new = after.get(*name).filter(|new| new.problems.len() <= old.problems.len());
            let new = new.and_then(|new| new.rendering.as_ref());
            old.rendering.as_ref().is_some_and(|old| !new.is_some_and(|new| have_same_data(old, new)))
        };
        self.before.iter().find(is_changed).map(|(name, _)| name.clone())
    }
}

fn take_back(tree: &Tree<'_>, part: &mut Migration, why: &str, hint: Option<&str>) {
    for member in part.rewrite.paths().filter_map(|file| tree.member_with(file)) {
        let warning = |span| left(span, format!("this is left: {why}")).maybe_hint(hint.map(str::to_owned));
        part.left.extend(tree.outdated(member).first().map(|(_, field)| warning(field.span)));
    }
    (part.rewrite, part.proved) = (Rewrite::over(tree.project.loader()), 0);
}
