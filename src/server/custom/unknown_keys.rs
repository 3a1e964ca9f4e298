//! What to say of a key that a schema does not have. Misspelt or misplaced, it is a slip in any release; otherwise
//! it may be a field of another release than the schema's.

use super::validate::fits_type;
use super::{KindSchema, StandIn, schema_of_key};
use crate::base::suggest;
use crate::k8s::ProjectKind;
use crate::server::judge::Judge;
use crate::server::refusal::Basis;
use crate::server::structure;
use crate::yaml::{FieldPath, Node, Step};

/// The keys of `metadata` that people write.
const METADATA_KEYS: [&str; 5] = ["annotations", "finalizers", "labels", "name", "namespace"];

/// An object as it is written, with its schema.
#[derive(Clone, Copy)]
struct Level<'a> {
    node: &'a Node,
    schema: &'a Node,
}

/// What was surely meant.
struct Slip {
    problem: String,
    fix: String,
    /// Where the value belongs. That field is not also said to be missing.
    meant: FieldPath,
}

/// Refuses `key` in the object at `path`.
pub fn refuse(judge: &Judge<'_>, kind: &KindSchema, path: &FieldPath, key: &str) {
    let top = Level { node: judge.resource.body(), schema: &kind.root };
    let Some((holder, value)) = top.at(path).and_then(|holder| Some((holder, holder.node.get(key)?))) else { return };
    let slip = misspelt(holder, path, key)
        .or_else(|| too_shallow(holder, path, key, value))
        .or_else(|| too_deep(top, path, key, value))
        .filter(|_| !is_known_to_the_tables(judge, kind, path, key));
    judge.on_basis(Basis::Key, || match slip {
        Some(Slip { problem, fix, meant }) => {
            judge.certain_if(true, || judge.refuse(path.key(key), problem, fix, None));
            judge.settle(meant);
        }
        None => {
            let names: Vec<_> = holder.field_names().collect();
            let fix = if names.is_empty() { "remove it".to_owned() } else { suggest::one_of(key, &names) };
            if kind.stand_in.is_some() {
                // A mere warning must not take the place of the error about a missing field.
                judge.refuse(path.key(key), "is not a known field", fix, None);
            } else {
                judge.refuse(path.key(key), "is not a field in the CRD's schema", fix, None);
                structure::settle_what_was_meant(judge, path, key, holder.node, &names);
            }
        }
    });
}

/// Catalogues lag behind their projects, and what one release takes is no slip.
fn is_known_to_the_tables(judge: &Judge<'_>, kind: &KindSchema, path: &FieldPath, key: &str) -> bool {
    let table = ProjectKind::of(judge.resource.id()).filter(|_| matches!(kind.stand_in, Some(StandIn::File(_))));
    table.is_some_and(|table| {
        Level { node: judge.resource.body(), schema: &table.schema() }.at(&path.key(key)).is_some()
    })
}

impl<'a> Level<'a> {
    fn at(self, path: &[Step]) -> Option<Self> {
        path.iter().try_fold(self, |level, step| {
            let schema = match step {
                Step::Key(key) => schema_of_key(level.schema, key),
                _ => level.schema.get("items"),
            };
            Some(Self { node: level.node.child(step)?, schema: schema? })
        })
    }

    fn field_names(self) -> impl Iterator<Item = &'a str> {
        self.schema.entries_at(&["properties"]).iter().map(|(name, _)| name.as_str())
    }

    /// Whether the entry could be moved here as it is.
    fn has_room_for(self, key: &str, value: &Node) -> bool {
        let field = self.schema.dig(&["properties", key]);
        self.node.get(key).is_none() && field.is_some_and(|field| fits_type(value, field))
    }
}

/// Beside the key that it resembles, it is more likely a new field, as `hosts` is beside `host`.
fn misspelt(holder: Level<'_>, path: &FieldPath, key: &str) -> Option<Slip> {
    let candidates = holder.field_names().filter(|name| holder.node.get(name).is_none() && suggest::is_slip(key, name));
    let meant = suggest::nearest(key, candidates, 1).pop()?;
    let (problem, fix) = (format!("is not a field, though {meant} is"), format!("did you mean \"{meant}\"?"));
    Some(Slip { problem, fix, meant: path.key(meant) })
}

fn too_shallow(holder: Level<'_>, path: &FieldPath, key: &str, value: &Node) -> Option<Slip> {
    let slip = |home: &str, meant| Slip {
        problem: format!("is not a field here, but under {home}"),
        fix: format!("indent it under {home}"),
        meant,
    };
    if path.is_empty() && METADATA_KEYS.contains(&key) {
        return Some(slip("metadata", path.key("metadata").key(key)));
    }
    let homes = || holder.schema.entries_at(&["properties"]).iter().filter(|(name, _)| name != "status");
    let in_what_is_written = homes().find_map(|(name, schema)| {
        let (node, home) = (holder.node.get(name).filter(|node| !node.is_null())?, path.key(name));
        let home = match schema.get("items") {
            Some(schema) => home.join(Step::Index(
                node.items().iter().rposition(|node| Level { node, schema }.has_room_for(key, value))?,
            )),
            None => Level { node, schema }.has_room_for(key, value).then_some(home)?,
        };
        Some(slip(name, home.key(key)))
    });
    // An object that is not written is a home only if the keys at hand would make it whole.
    in_what_is_written.or_else(|| {
        let (name, _) = homes().find(|(name, schema)| {
            let is_at_hand = |needed: &Node| {
                let is_stray = schema_of_key(holder.schema, needed.text()).is_none();
                (is_stray && holder.node.get(needed.text()).is_some())
                    || schema.dig(&["properties", needed.text(), "default"]).is_some()
            };
            holder.node.get(name).is_none_or(Node::is_null)
                && schema.dig(&["properties", key]).is_some_and(|field| fits_type(value, field))
                && schema.items_at(&["required"]).iter().all(is_at_hand)
        })?;
        Some(slip(name, path.key(name)))
    })
}

fn too_deep(top: Level<'_>, path: &FieldPath, key: &str, value: &Node) -> Option<Slip> {
    let last_key = path.iter().rposition(|step| matches!(step, Step::Key(_)))?;
    let (above, Step::Key(holder)) = (FieldPath::from(&path[..last_key]), &path[last_key]) else { return None };
    top.at(&above)?.has_room_for(key, value).then(|| Slip {
        problem: format!("is not a field here, but a level up, beside {holder}"),
        fix: format!("indent it as far as {holder}"),
        meant: above.key(key),
    })
}
