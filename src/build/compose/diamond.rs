//! Joins the entries of `resources`. Where two hold copies of one source document, the copies merge.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Accumulation, copies, lost_writes};
use crate::base::diagnostic::{self, Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::custom_lists::CustomLists;
use crate::build::draft::Draft;
use crate::build::helm::UsedChart;
use crate::build::options::Options;
use crate::build::transform::vars;
use crate::k8s::Shape;
use crate::resource::kustomize_view::KustomizeView;
use crate::resource::{Author, Breadth, Deletion, Resource, Write};

/// What one entry of `resources` has brought.
pub struct Branch {
    /// Orders branches that merge, so that the order in which they are listed does not matter.
    pub path: PathBuf,
    pub resources: Vec<Arc<Resource>>,
    /// `None` for a file.
    pub built: Option<Arc<Accumulation>>,
}

fn overlap(branches: &[Branch]) -> bool {
    let mut seen = FxHashSet::default();
    let mut ids = branches.iter().flat_map(|branch| &branch.resources).map(|resource| (resource.span(), resource.id()));
    branches.len() > 1 && !ids.all(|(source, id)| seen.insert((source, &id.name, id.effective_namespace())))
}

pub fn join(into: &mut Accumulation, mut branches: Vec<Branch>, options: &Options) -> Result<()> {
    if overlap(&branches) {
        branches.sort_by(|a, b| a.path.cmp(&b.path));
    }
    let brought_by = into.draft.overlay_run.as_ref().map(|run| Author::new(run.overlay, Breadth::Broad));
    let mut kin = Kinship { group: (0..=branches.len()).collect(), owners: FxHashMap::default() };
    let mut deletions: Vec<_> = vec![];
    let mut merged_copies = BTreeMap::<usize, Vec<Arc<Resource>>>::new();
    for (index, Branch { resources, built, .. }) in branches.into_iter().enumerate() {
        let branch = index + 1;
        if let Some(built) = built {
            inherit_settings(into, &built)?;
            deletions.extend(built.draft.set.deletions.iter().map(|deletion| (branch, deletion.clone())));
        }
        for mut resource in resources {
            let Draft { set, schema, .. } = &mut into.draft;
            match set.find(resource.id()).filter(|&at| set.get(at).span() == resource.span()) {
                Some(_) if options.is_by_controller => {
                    let message =
                        format!("{} is included twice, which the controller's kustomize refuses", resource.id());
                    return Err(Diagnostic::error(RuleName::Duplicate, resource.span(), message)
                        .hint("include it once, or let the controller deploy what `render` prints"));
                }
                Some(at) => {
                    kin.unite(branch, at);
                    let merged = merged_copies.entry(at).or_insert_with(|| vec![Arc::new(set.get(at).clone())]);
                    let declared = CustomLists::of(options).schema_in_force(resource.id(), set)?;
                    let shape = Shape::of(resource.id(), schema.as_ref()).or_declared(declared.as_ref());
                    set.edit(at, |ours| copies::merge(ours, &resource, shape))?;
                    merged.push(resource);
                }
                None => {
                    if let Some(author) = brought_by {
                        Arc::make_mut(&mut resource).brought_by = author;
                    }
                    kin.owners.insert(set.push(resource)?, branch);
                }
            }
        }
    }
    for (at, copies) in &merged_copies {
        lost_writes::check(into.draft.set.get(*at), copies)?;
    }
    into.draft.warnings = diagnostic::distinct(std::mem::take(&mut into.draft.warnings));
    if !merged_copies.is_empty() {
        apply_deletions(&mut into.draft, &deletions, &mut kin)?;
    }
    let mut seen = FxHashSet::default();
    let distinct = deletions
        .into_iter()
        .map(|(_, deletion)| deletion)
        .filter(|deletion| seen.insert((deletion.by, deletion.resource.span())));
    into.draft.set.deletions.extend(distinct);
    Ok(())
}

fn inherit_settings(into: &mut Accumulation, built: &Accumulation) -> Result<()> {
    into.draft.schema = into.draft.schema.take().or_else(|| built.draft.schema.clone());
    into.draft.warnings.extend(built.draft.warnings.iter().cloned());
    let unsaid: Vec<_> = built.draft.notes.iter().filter(|note| !into.draft.notes.contains(note)).cloned().collect();
    into.draft.notes.extend(unsaid);
    let is_new = |chart: &&UsedChart| into.draft.charts.iter().all(|known| known.name != chart.name);
    let charts: Vec<_> = built.draft.charts.iter().filter(is_new).cloned().collect();
    into.draft.charts.extend(charts);
    into.configurations.extend(&built.configurations);
    vars::extend(&mut into.vars, &built.vars)
}

/// Which branches have merged with which. Branch 0 is what was there before.
struct Kinship {
    group: Vec<usize>,
    /// The branch that brought the resource at each position.
    owners: FxHashMap<usize, usize>,
}

impl Kinship {
    fn root(&mut self, mut branch: usize) -> usize {
        while self.group[branch] != branch {
            self.group[branch] = self.group[self.group[branch]];
            branch = self.group[branch];
        }
        branch
    }

    fn root_of_owner(&mut self, at: usize) -> usize {
        self.root(self.owners.get(&at).copied().unwrap_or(0))
    }

    fn unite(&mut self, branch: usize, at: usize) {
        let (ours, theirs) = (self.root(branch), self.root_of_owner(at));
        self.group[ours] = theirs;
    }
}

/// What one branch deleted goes from the branches it merged with too, unless they wrote to it.
fn apply_deletions(draft: &mut Draft, deletions: &[(usize, Deletion)], kin: &mut Kinship) -> Result<()> {
    for (branch, Deletion { resource: deleted, by }) in deletions {
        for at in draft.set.that_have_been(deleted.id()) {
            let kept = draft.set.get(at);
            if kept.span() != deleted.span()
                || kin.root_of_owner(at) != kin.root(*branch)
                || kin.owners.get(&at) == Some(branch)
            {
                continue;
            }

            // Both branches must have moved and renamed alike to meet at all, so that is no write to this one.
            let renames =
                |write: &Write| matches!(write.path.to_string().as_str(), "metadata.name" | "metadata.namespace");
            if let Some((write, _)) = kept.writes_unknown_to(deleted).into_iter().find(|(write, _)| !renames(write)) {
                let message =
                    format!("{}: one branch writes {}, and another deletes the resource", kept.id(), write.path);
                return Err(Diagnostic::error(RuleName::Conflict, write.span, message)
                    .related(*by, "deleted here")
                    .about(kept.id(), &write.path));
            }
            draft.set.delete(at, *by);
        }
    }
    Ok(())
}
