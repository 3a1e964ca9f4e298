//! Resources that go from one build of a cluster to another, and so are neither deleted nor new.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::Comparison;
use crate::analysis::diff::{Change, ChangeKind};
use crate::build::rendering::Rendering;
use crate::k8s::ObjectKey;
use crate::resource::Resource;
use crate::server::custom::Schemas;

/// The cluster that a resource goes to, and the object that it is there.
type Identity = (String, ObjectKey);

/// Hands each such resource's old state to the build that has it now, and notes the move in both.
pub fn settle(comparisons: &mut [Comparison], schemas: &Schemas) {
    let identity =
        |resource: &Resource| -> Identity { (resource.destination().to_owned(), schemas.key(resource.id())) };
    let only_in = |side: &Rendering, other: &Rendering| -> Vec<Arc<Resource>> {
        let others: FxHashSet<_> = other.resources.iter().map(|resource| identity(resource)).collect();
        side.resources.iter().filter(|resource| !others.contains(&identity(resource))).cloned().collect()
    };
    let mut gone = FxHashMap::default();
    for (at, comparison) in comparisons.iter().enumerate() {
        let removed = only_in(&comparison.old, &comparison.new).into_iter();
        gone.extend(removed.map(|resource| (identity(&resource), (at, resource))));
    }
    let mut moved = FxHashSet::default();
    for to in 0..comparisons.len() {
        for resource in only_in(&comparisons[to].new, &comparisons[to].old) {
            let Some((from, earlier)) = gone.remove(&identity(&resource)) else { continue };
            let names = [from, to].map(|at| comparisons[at].listed.name.clone().into());
            let change =
                Change::of(&resource, ChangeKind::Moved, names, comparisons[to].new.sources.locate(resource.span()));
            for at in [from, to] {
                comparisons[at].moves.push(change.clone());
            }
            moved.insert((from, identity(&earlier)));
            comparisons[to].old.resources.push(earlier);
        }
    }
    for (at, comparison) in comparisons.iter_mut().enumerate().filter(|(_, comparison)| !comparison.moves.is_empty()) {
        comparison.old.resources.retain(|resource| !moved.contains(&(at, identity(resource))));
    }
}

/// Whether this is the mark by which a controller knows the resource's build, which a move says already.
pub fn is_owners_mark(change: &Change) -> bool {
    let marks = ["kustomize.toolkit.fluxcd.io/name", "argocd.argoproj.io/tracking-id"];
    change.change == ChangeKind::Changed
        && change
            .field
            .as_ref()
            .is_some_and(|field| field.starts_with("metadata") && marks.iter().any(|mark| field.contains(mark)))
}
