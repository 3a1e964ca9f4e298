//! Moves the deprecated fields into those that have taken their place.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::group::Group;
use super::tree::Unit;
use super::{Migration, left};
use crate::build::edit::fields;
use crate::kustomization::form::Form;
use crate::rewrite::Rewrite;
use crate::vfs::loader::is_inline;
use crate::yaml::Node;

pub const FIELDS: [&str; 5] = ["bases", "imageTags", "patchesStrategicMerge", "patchesJson6902", "commonLabels"];

pub fn migrate(group: &Group<'_>, migration: &mut Migration) {
    let mut moves = vec![];
    for unit in group.units().filter(|unit| group.may_change(&unit.file)) {
        let outdated = group.tree.outdated(unit).into_iter().filter(|(key, _)| FIELDS.contains(key));
        moves.extend(outdated.map(|(key, field)| (unit, key, field)));
    }
    if moves.is_empty() {
        return;
    }
    let mut mover = Mover {
        group,
        made: Arc::new(std::mem::replace(&mut migration.rewrite, Rewrite::over(group.tree.project.loader()))),
    };
    let doubtful = mover.make_most(moves);
    for of_one_file in doubtful.chunk_by(|a, b| a.0.file == b.0.file) {
        if of_one_file.len() > 1 && mover.make(of_one_file).is_ok() {
            continue;
        }
        for one @ (_, key, field) in of_one_file {
            if let Err(reason) = mover.make(&[*one]) {
                let hint = "it runs after `namespace`, the prefixes and the labels, and `patches` run before them";
                let hint = (*key == "patchesJson6902").then(|| hint.to_owned());
                migration.left.push(left(field.span, format!("`{key}` is left: {reason}")).maybe_hint(hint));
            }
        }
    }
    migration.rewrite = Arc::unwrap_or_clone(mover.made);
}

/// A field of a kustomization, by its key.
type Move<'a> = (&'a Unit, &'static str, &'a Node);

/// Each trial stands on top of what is made, so it proves only the builds that use its own files.
struct Mover<'a> {
    group: &'a Group<'a>,
    made: Arc<Rewrite>,
}

impl Mover<'_> {
    fn trial(&self, moves: &[Move<'_>]) -> Result<Rewrite, String> {
        let mut trial = Rewrite::above(&self.made);
        for (unit, key, _) in moves {
            let moved = trial.edit(&unit.file, |documents| {
                for document in documents.iter_mut() {
                    move_field(document, key);
                }
                Ok(())
            });
            moved.map_err(|error| error.message.clone())?;
        }
        Ok(trial)
    }

    /// Makes them all, or gives the reason against that.
    fn make(&mut self, moves: &[Move<'_>]) -> Result<(), String> {
        let trial = self.trial(moves)?;
        self.group.prove(&trial).map_err(|objection| objection.reason)?;
        Rewrite::adopt(&mut self.made, trial);
        Ok(())
    }

    /// Makes at once those in files that no objecting build uses, and gives the others.
    fn make_most<'m>(&mut self, moves: Vec<Move<'m>>) -> Vec<Move<'m>> {
        let Ok(trial) = self.trial(&moves) else { return moves };
        let suspects: FxHashSet<_> =
            self.group.objections(&trial).flat_map(|objection| &objection.build.inputs).collect();
        if suspects.is_empty() {
            Rewrite::adopt(&mut self.made, trial);
            return vec![];
        }
        drop(trial);
        let (doubtful, others): (Vec<_>, Vec<_>) = moves.iter().partition(|(unit, ..)| suspects.contains(&unit.file));
        if self.make(&others).is_ok() { doubtful } else { moves }
    }
}

/// Each goes to the end of the new list where kustomize would have run it.
fn move_field(document: &mut Node, key: &str) {
    let Some(old) = document.take(key) else { return };
    let as_patch = |entry: &Node| Node {
        span: entry.span,
        ..fields::map([(if is_inline(entry.text()) { "patch" } else { "path" }, entry.clone())])
    };
    let (new_key, moved) = match key {
        "bases" => ("resources", old.items().to_vec()),
        "imageTags" => ("images", old.items().to_vec()),
        "patchesStrategicMerge" => ("patches", old.items().iter().map(as_patch).collect()),
        "patchesJson6902" => ("patches", old.items().to_vec()),
        _ if old.entries().is_empty() => return,
        _ => ("labels", vec![fields::map([("includeSelectors", fields::truth()), ("pairs", old.clone())])]),
    };
    let own = document.field_items(new_key).to_vec();
    let items = if key == "patchesStrategicMerge" { [moved, own] } else { [own, moved] }.concat();
    // An empty list keeps a kustomization that has nothing else from being refused as empty.
    if !items.is_empty() || document.entries().iter().all(|(key, _)| key == "kind" || key == "apiVersion") {
        document.set_field(new_key, Node::list(items, old.span));
    }
}
