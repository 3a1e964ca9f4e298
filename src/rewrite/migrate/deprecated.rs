//! Moves the deprecated fields into those that have taken their place.

use super::group::Group;
use super::tree::Member;
use super::{Migration, left};
use crate::rewrite::Rewrite;
use crate::rewrite::fields::{self, Form};
use crate::vfs::loader::is_inline;
use crate::yaml::Node;

pub const FIELDS: [&str; 5] = ["bases", "imageTags", "patchesStrategicMerge", "patchesJson6902", "commonLabels"];

pub fn migrate(group: &Group<'_>, migration: &mut Migration) {
    let mut moves = vec![];
    for member in group.members().filter(|member| group.may_change(&member.file)) {
        let outdated = group.tree.outdated(member).into_iter().filter(|(key, _)| FIELDS.contains(key));
        moves.extend(outdated.map(|(key, field)| (member, key, field)));
    }
    if !moves.is_empty() {
        make_moves(group, &moves, migration);
    }
}

/// Makes all at once, or else each half, so that one which fails costs few proofs.
fn make_moves(group: &Group<'_>, moves: &[(&Member, &str, &Node)], migration: &mut Migration) {
    let attempt = |mut rewrite: Rewrite| {
        for (member, key, _) in moves {
            let moved = rewrite.edit(&member.file, |documents| {
                documents.iter_mut().for_each(|document| move_field(document, key));
                Ok(())
            });
            moved.map_err(|error| error.message.clone())?;
        }
        group.prove(&rewrite).map(|()| rewrite).map_err(|objection| objection.reason)
    };
    match (moves, attempt(migration.rewrite.clone())) {
        (_, Ok(rewrite)) => migration.rewrite = rewrite,
        ([(_, key, field)], Err(reason)) => {
            let hint = "it runs after `namespace`, the prefixes and the labels, and `patches` run before them";
            let hint = (*key == "patchesJson6902").then(|| hint.to_owned());
            migration.left.push(left(field.span, format!("`{key}` is left: {reason}")).maybe_hint(hint));
        }
        (_, Err(_)) => {
            let (first, second) = moves.split_at(moves.len() / 2);
            [first, second].into_iter().for_each(|half| make_moves(group, half, migration));
        }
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
