//! Resources that go from one build of a cluster to another, and so are neither deleted nor new.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::Comparison;
use super::pruning::Pruning;
use crate::analysis::diff::lifecycle::{holds_data, release_of};
use crate::analysis::diff::{Change, ChangeKind};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Sources;
use crate::build::rendering::Rendering;
use crate::k8s::ObjectKey;
use crate::resource::Resource;
use crate::resource::deployed::Applier;
use crate::server::custom::Schemas;

/// The cluster that a resource goes to, and the object that it is there.
type Identity = (String, ObjectKey);

/// Hands each such resource's old state to the build that has it now, and notes the move in both.
pub fn settle(comparisons: &mut [Comparison], schemas: &Schemas, pruning: Option<&Pruning<'_>>) {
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
            if holds_data(&earlier.id().kind) && pruning.is_some_and(|pruning| pruning.kept(&earlier).is_none()) {
                let warning = may_be_pruned(&earlier, &resource);
                comparisons[to].warnings.extend(warning);
            }
            moved.insert((from, identity(&earlier)));
            comparisons[to].old.resources.push(earlier);
        }
    }
    for (at, comparison) in comparisons.iter_mut().enumerate().filter(|(_, comparison)| !comparison.moves.is_empty()) {
        comparison.old.resources.retain(|resource| !moved.contains(&(at, identity(resource))));
    }
}

/// For a build whose name has gone from the first of `names` to the second.
pub fn of_renamed(old: &Rendering, new: &Rendering, names: [&String; 2], sources: &Sources) -> Vec<Change> {
    let had: FxHashSet<_> = old.resources.iter().map(|resource| resource.id()).collect();
    let moved = |resource: &Arc<Resource>| {
        Change::of(resource, ChangeKind::Moved, names.map(|name| name.clone().into()), sources.locate(resource.span()))
    };
    new.resources.iter().filter(|resource| had.contains(resource.id())).map(moved).collect()
}

/// The old build deletes what it still owns, and the new one may not have taken it over by then.
fn may_be_pruned(earlier: &Resource, now: &Resource) -> Option<Diagnostic> {
    let (from, to) = (earlier.deployed.owner.as_ref()?, now.deployed.owner.as_ref()?);
    let switch = match from.applier {
        Applier::Person => return None,
        // Helm keeps its own record, so what a chart makes goes with its release and not with that one's build.
        _ if release_of(earlier).is_some() && release_of(earlier) == release_of(now) => return None,
        Applier::Flux { .. } => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Applier::FluxOperator => "fluxcd.controlplane.io/prune: disabled",
        Applier::ArgoCd => "argocd.argoproj.io/sync-options: Prune=false,Delete=false",
    };
    let (id, span) = (now.id(), to.declaration.as_ref().map_or(now.span(), |declaration| declaration.span()));
    let message =
        format!("{id}: {} may delete it, with all that it holds, before {} takes it over", from.build, to.build);
    let hint = format!("annotate it with `{switch}` in a change of its own, and move it once that is applied");
    Some(Diagnostic::warning(RuleName::RecreatedData, span, message).about(id, "").hint(hint))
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
