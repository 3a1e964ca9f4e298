//! What the server does to a custom resource before it validates it: unknown fields, nulls and defaults.

use super::{EMBEDDED, PRESERVES_UNKNOWN, is_on, schema_of_key};
use crate::base::{limits, suggest};
use crate::k8s::api::Type;
use crate::server::judge::Judge;
use crate::server::refusal::Basis;
use crate::server::structure;
use crate::yaml::{FieldPath, Node, Step};

const OWN_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// `None` if the defaults grow past their limit, which is then refused.
pub fn prepared(judge: &Judge<'_>, schema: &Node) -> Option<Node> {
    let mut body = judge.resource.body().clone();
    let most = limits::DEFAULTS + limits::DEFAULTS_PER_VALUE * body.extent().values;
    if resource(judge, &mut body, schema, &mut FieldPath::default(), &mut { most }).is_none() {
        let problem = format!("gets more than the limit of {most} values from the defaults of its CRD");
        judge.top(judge.resource.body()).get("kind").refuse(problem, "docs/limits.md lists the limits");
        return None;
    }
    Some(body)
}

/// For a whole resource, or one that is embedded in another.
fn resource(judge: &Judge<'_>, body: &mut Node, schema: &Node, path: &mut FieldPath, room: &mut usize) -> Option<()> {
    if let Some(metadata) = body.get("metadata") {
        structure::check(judge, metadata, Type::METADATA, &mut path.key("metadata"));
    }
    object(
        judge,
        body,
        schema,
        Extra { own_keys: &OWN_KEYS, is_preserved: is_on(schema, PRESERVES_UNKNOWN) },
        path,
        room,
    )
}

/// The keys that an object may have besides those of its schema.
#[derive(Clone, Copy)]
struct Extra {
    own_keys: &'static [&'static str],
    is_preserved: bool,
}

/// The items of a list that preserves unknown fields do so too.
fn value(
    judge: &Judge<'_>,
    node: &mut Node,
    schema: &Node,
    is_in_preserving_list: bool,
    path: &mut FieldPath,
    room: &mut usize,
) -> Option<()> {
    let is_preserved = is_in_preserving_list || is_on(schema, PRESERVES_UNKNOWN);
    if node.is_null()
        && !is_on(schema, "nullable")
        && let Some(default) = schema.get("default")
    {
        *node = copy_of(default, room)?;
    }
    if node.is_map() && is_on(schema, EMBEDDED) {
        resource(judge, node, schema, path, room)?;
    } else if node.is_map() && matches!(schema.text_at(&["type"]), "object" | "") {
        object(judge, node, schema, Extra { own_keys: &[], is_preserved }, path, room)?;
    } else if let Some((item_schema, items)) = schema.get("items").zip(node.as_list_mut()) {
        for (index, item) in items.iter_mut().enumerate() {
            path.push(Step::Index(index));
            value(judge, item, item_schema, is_preserved, path, room)?;
            path.pop();
        }
    }
    Some(())
}

fn object(
    judge: &Judge<'_>,
    node: &mut Node,
    schema: &Node,
    extra: Extra,
    path: &mut FieldPath,
    room: &mut usize,
) -> Option<()> {
    let properties = schema.entries_at(&["properties"]);
    let is_open = extra.is_preserved || is_on(schema, "additionalProperties");
    let is_unknown = |key: &str| !is_open && !extra.own_keys.contains(&key) && schema_of_key(schema, key).is_none();
    for (key, _) in node.entries().iter().filter(|(key, _)| is_unknown(key)) {
        let names: Vec<_> = properties.iter().map(|(name, _)| name.as_str()).collect();
        let fix = if names.is_empty() { "remove it".to_owned() } else { suggest::one_of(key, &names) };
        judge.on_basis(Basis::Key, || {
            judge.refuse(path.key(key), "is not a field in the CRD's schema".to_owned(), fix, None)
        });
        structure::settle_what_was_meant(judge, path, key, node, &names);
    }
    let Some(map) = node.as_map_mut() else { return Some(()) };
    for (key, default) in properties.iter().filter_map(|(key, property)| Some((key, property.get("default")?))) {
        if !default.is_null() && map.get(key).is_none() {
            map.insert(key.clone(), copy_of(default, room)?);
        }
    }
    let mut dropped = vec![];
    for (key, child) in map.values_mut().filter(|(key, _)| !extra.own_keys.contains(&key.as_str())) {
        let Some(child_schema) = schema_of_key(schema, key) else { continue };
        path.push(Step::Key(key.clone()));
        value(judge, child, child_schema, false, path, room)?;
        path.pop();
        if child.is_null() && !is_on(child_schema, "nullable") {
            dropped.push(key.clone());
        }
    }
    for key in dropped.iter() {
        map.remove(key);
    }
    Some(())
}

/// `room` is how many values the defaults may still add.
fn copy_of(default: &Node, room: &mut usize) -> Option<Node> {
    *room = room.checked_sub(default.extent().values)?;
    Some(default.clone())
}
