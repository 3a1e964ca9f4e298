//! Merges two copies of one resource, which came by different branches from the same document.

use super::list_alignment::Overwrites;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::three_way::{self, Clash};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::k8s::Shape;
use crate::resource::{Ancestry, Checkpoint, Resource, Stamp, Write};
use crate::yaml::Node;

pub const BRANCH_ADVICE: &str = "keep the change in one of them, or build one on top of the other";

pub fn merge(ours: &mut Resource, theirs: &Resource, shape: Shape<'_>) -> Result<()> {
    let shared = ours.lineage.ancestry.latest_shared_with(theirs.lineage.ancestry.heads());
    let merged = ours.edit(|body, log| {
        let overwrites = &Overwrites::new([log, theirs.log()]);
        let base =
            SharedStates { original: theirs.original(), shape, overwrites, known: FxHashMap::default() }.after(&shared);
        three_way::merge(&base, body, theirs.body(), shape, overwrites)
    });
    merged.map_err(|clash| conflict(&clash, [ours, theirs]))?;
    ours.inherit_history(theirs);
    ours.naming.needs_hash &= theirs.naming.needs_hash;
    ours.marks.text.tidied &= theirs.marks.text.tidied;
    add_missing(&mut ours.naming.earlier, &theirs.naming.earlier);
    add_missing(&mut ours.marks.var_names, &theirs.marks.var_names);
    add_missing(&mut ours.marks.pending.of_ties, &theirs.marks.pending.of_ties);
    Ok(())
}

fn add_missing<T: Clone + PartialEq>(known: &mut Vec<T>, more: &[T]) {
    let missing: Vec<_> = more.iter().filter(|item| !known.contains(item)).cloned().collect();
    known.extend(missing);
}

/// Two copies may share several branches that no kustomization of both has merged. What they have in
/// common is then the merge of those, which in turn needs what those have in common.
struct SharedStates<'a> {
    original: &'a Node,
    shape: Shape<'a>,
    overwrites: &'a Overwrites<'a>,
    known: FxHashMap<Vec<Stamp>, Node>,
}

impl SharedStates<'_> {
    fn after(&mut self, checkpoints: &[Arc<Checkpoint>]) -> Node {
        let (first, others) = match checkpoints {
            [] => return self.original.clone(),
            [only] => return only.body.clone(),
            [first, others @ ..] => (first, others),
        };
        let stamps: Vec<_> = checkpoints.iter().map(|checkpoint| checkpoint.stamp).collect();
        if let Some(known) = self.known.get(&stamps) {
            return known.clone();
        }
        let (mut body, mut ancestry) = (first.body.clone(), Ancestry::default());
        ancestry.add(&checkpoints[..1]);
        for other in others.chunks(1) {
            let base = self.after(&ancestry.latest_shared_with(other));
            three_way::merge_past_clashes(&base, &mut body, &other[0].body, self.shape, self.overwrites);
            ancestry.add(other);
        }
        self.known.insert(stamps, body.clone());
        body
    }
}

fn conflict(Clash { path, base, sides }: &Clash, copies: [&Resource; 2]) -> Diagnostic {
    let [(first_span, first), (second_span, second)] = [0, 1].map(|side| {
        let copy = copies[side];
        let latest =
            |fits: &dyn Fn(&Write) -> bool| copy.log().iter().rfind(|write| fits(write)).map(|write| write.span);
        match &sides[side] {
            Some(value) if sides[1 - side].is_some() => {
                let inside = || latest(&|write| write.path.starts_with(path));
                let is_rewritten = base.as_ref().is_none_or(|base| base.span != value.span);
                (
                    if is_rewritten { value.span } else { inside().unwrap_or(value.span) },
                    format!("sets it to {}", copy.show(path, value)),
                )
            }
            Some(value) => {
                (latest(&|write| write.path.starts_with(path)).unwrap_or(value.span), "writes to it".to_owned())
            }
            None => {
                let removed = base.as_ref().map(|base| base.span);
                let removal =
                    latest(&|write| write.old.as_ref().map(|old| old.span) == removed || path.starts_with(&write.path));
                (removal.unwrap_or(copy.span()), "removes it".to_owned())
            }
        }
    });
    let id = copies[0].id();
    Diagnostic::error(
        RuleName::Conflict,
        second_span,
        format!("{id}: two branches disagree about {path}; this one {second}"),
    )
    .related(first_span, format!("the other {first}"))
    .hint(BRANCH_ADVICE)
    .about(id, path)
}
