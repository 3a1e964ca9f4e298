//! Adds a generated resource to a build, or merges it into the one of that name.

use std::sync::Arc;

use super::data::encode;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::resource::{Breadth, Cause, Resource};
use crate::yaml::{FieldPath, Map, Node, Style};

const MERGED_BY_KEY: [&str; 5] = ["annotations", "binaryData", "data", "labels", "stringData"];

/// What a generator does if the build has a resource of that name already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Behavior {
    Create,
    Merge,
    Replace,
}

impl Behavior {
    /// kustomize reads any other word as `create`.
    pub fn named(name: &str) -> Self {
        match name {
            "merge" => Self::Merge,
            "replace" => Self::Replace,
            _ => Self::Create,
        }
    }
}

/// A resource that a generator has made, and that is not in the build yet.
pub struct Generated {
    pub resource: Resource,
    pub behavior: Behavior,
}

pub fn add_generated(draft: &mut Draft, Generated { mut resource, behavior }: Generated) -> Result<()> {
    let (id, step) = (resource.id().clone(), resource.span());
    let (is_repeat, cause) = (draft.begin(step), draft.cause(step, Breadth::Literal));
    if behavior != Behavior::Create {
        draft.count_match(false);
    }
    let refuse = |message: String| Diagnostic::error(RuleName::Generator, step, message).about(&id, "");
    match (&draft.set.that_have_been(&id)[..], behavior) {
        ([], Behavior::Create) => {
            resource.brought_by = cause.author;
            draft.set.push(Arc::new(resource)).map(drop)
        }
        ([], _) => Err(refuse(format!("there is no {} to merge into or replace", id.in_full()))
            .hint(draft.set.nearest(&id.kind, &id.name))),
        (&[at], Behavior::Create) if is_repeat && draft.set.get(at).span() == step => Ok(()),
        (&[at], Behavior::Create) => Err(refuse(format!("{} exists already", id.in_full()))
            .related(draft.set.get(at).span(), "it is defined here")
            .hint("add `behavior: merge` or `behavior: replace`")),
        (&[at], _) if draft.still_stands(at, step) => Ok(()),
        (&[at], _) => draft.set.edit(at, |old| overwrite(old, &resource, behavior == Behavior::Merge, cause)),
        _ => Err(refuse(format!("several resources were named {}", id.in_full()))
            .hint("use the name that one of them has now")),
    }
}

/// The old resource keeps its name, labels and annotations, and under `merges` all that the new one does not set.
fn overwrite(old: &mut Resource, new: &Resource, merges: bool, cause: Cause) -> Result<()> {
    let mut wanted = new.body().clone();
    // A generator that names no `type` gets Opaque, written at the generator's own line.
    let has_default_type = wanted.get("type").is_some_and(|value| value.span == new.span() && value.text() == "Opaque");
    if merges && has_default_type && !old.body().text_at(&["type"]).is_empty() {
        wanted.as_map_mut().and_then(|map| map.remove("type"));
    }
    let mut keep = |keys: &[&str], value: Node| {
        let path = FieldPath::of(keys);
        if wanted.at(&path).is_none() {
            // Only a function's malformed output can be in the way, and then it stays as it is.
            _ = wanted.put(&path, value);
        }
    };
    let as_text = |value: &Node| Node {
        style: if value.as_string().is_some() { value.style } else { Style::Made },
        ..value.clone()
    };
    let mut kept_maps: Vec<&[&str]> = vec![&["metadata", "labels"], &["metadata", "annotations"]];
    if merges {
        kept_maps.extend([&["data"][..], &["binaryData"]]);
        for parent in [&[][..], &["metadata"]] {
            let others = old
                .body()
                .entries_at(parent)
                .iter()
                .filter(|(key, value)| !MERGED_BY_KEY.contains(&key.as_str()) && !value.is_null());
            for (key, value) in others {
                keep(&[parent, &[key]].concat(), value.clone());
            }
        }
        for (key, value) in old.body().entries_at(&["stringData"]) {
            keep(&["data", key], Node::string(encode(value.text().as_bytes()), value.span));
        }
    }
    for keys in kept_maps {
        for (key, value) in old.body().entries_at(keys) {
            let changes_map = matches!(keys, ["data" | "binaryData"])
                && ["data", "binaryData"].iter().any(|map| new.body().dig(&[map, key]).is_some());
            if !changes_map {
                keep(&[keys, &[key]].concat(), as_text(value));
            }
        }
    }
    if let Some(metadata) = wanted.get_mut("metadata").and_then(Node::as_map_mut) {
        for key in ["name", "namespace"] {
            match old.body().dig(&["metadata", key]) {
                Some(own) => metadata.insert(key.into(), own.clone()),
                None => metadata.remove(key),
            };
        }
    }
    if merges
        && wanted.get("data").is_some_and(Node::is_empty_collection)
        && let Some(map) = wanted.as_map_mut()
    {
        map.remove("data");
    }
    old.naming.needs_hash &= new.naming.needs_hash;
    if !merges || old.marks.provenance.origin.is_none() {
        old.marks.provenance.origin.clone_from(&new.marks.provenance.origin);
    }
    if !merges {
        // Written whole, so that what another overlay put there is seen to be lost.
        for key in ["data", "binaryData"].into_iter().filter(|key| old.body().get(key).is_some()).collect::<Vec<_>>() {
            let contents = wanted.get(key).cloned().unwrap_or_else(|| Node::map(Map::default(), cause.step));
            old.set(&FieldPath::of(&[key]), contents, cause)?;
        }
    }
    old.update(&[], &wanted, cause)
}
