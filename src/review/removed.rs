//! References whose target the change has removed. Git held it, so nothing else supplies it.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::charts::comparable::Absent;
use crate::analysis::check::IfRemoved;
use crate::base::finding::Finding;
use crate::gitops::{Cluster, Member, may_deploy};
use crate::project::build::Build;
use crate::vfs::is_manifest_name;
use crate::vfs::loader::{Loader, is_kustomization_file};

/// The errors among the `candidates` of the cluster `new`, whose other side is `old`.
pub fn findings(old: &Build, new: &Build, candidates: &[IfRemoved]) -> Vec<Finding> {
    let (Some(before), Some(after), [_, ..]) = (old.cluster(), new.cluster(), candidates) else { return vec![] };
    let (before, was_unmade, is_unmade) = (&before.cluster, unmade(&before.cluster), unmade(&after.cluster));
    // What a build holds is not known while it fails, or while one above it does.
    let is_comparable =
        |at: &usize| before.lineage(*at).all(|above| !is_unmade.contains(&*before.members[above].task.name));
    let resources = (0..before.members.len()).filter(is_comparable).flat_map(|at| before.members[at].resources());
    let absent = Absent::among(after.cluster.members.iter().flat_map(|member| &member.charts));
    let held: FxHashSet<_> =
        resources.filter(|one| !absent.has_made(one)).map(|one| (one.destination(), one.id().stored_key())).collect();
    let mut has_new_holder = FxHashMap::default();
    let is_removed = |candidate: &&IfRemoved| {
        let holders = &candidate.unmade_holders;
        let find_new = || holders.iter().any(|build| !was_unmade.contains(&*build.name));
        held.contains(&(&candidate.destination, candidate.target.clone()))
            && !*has_new_holder.entry(Arc::as_ptr(holders)).or_insert_with(find_new)
    };
    candidates.iter().filter(is_removed).map(|candidate| new.finding(&candidate.error)).collect()
}

fn unmade(cluster: &Cluster) -> FxHashSet<&str> {
    let is_unmade = |member: &&Arc<Member>| member.reason().is_some();
    cluster.members.iter().filter(is_unmade).map(|member| member.task.name.as_str()).collect()
}

/// A quick look at the `changed` files alone, which spares most commits the building of their old side.
pub fn is_possible<'a, 'l>(
    candidates: impl Iterator<Item = &'a IfRemoved>,
    changed: &[PathBuf],
    now: &Loader,
    then: &dyn Fn() -> Option<&'l Loader>,
) -> bool {
    let names: FxHashSet<_> = candidates.map(|candidate| candidate.target.name.as_str()).collect();
    let may_remove = |file: &&PathBuf| {
        let text = |loader: &Loader| loader.skim_text(file);
        let Some(old) = then().and_then(text) else { return false };
        let Some(new) = text(now) else { return true };
        is_kustomization_file(file)
            || may_deploy(&old)
            || identifying_lines(&old).ne(identifying_lines(&new))
            || names.iter().any(|name| old.matches(name).count() > new.matches(name).count())
    };
    let may_matter = |file: &&PathBuf| is_manifest_name(file) || is_kustomization_file(file);
    !names.is_empty() && changed.iter().filter(may_matter).any(|file| may_remove(&file))
}

/// An edit to the namespace or to the kind leaves the name as it was.
fn identifying_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| line.contains("namespace") || line.contains("kind"))
}
