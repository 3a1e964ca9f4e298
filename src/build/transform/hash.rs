//! The suffix that makes a generated resource's name change with its contents.

use sha2::{Digest, Sha256};

use super::Transformer;
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::resource::Cause;
use crate::yaml::{FieldPath, Node, json};

/// Hexadecimal digits with those swapped out that could spell words.
const ALPHABET: &[u8; 16] = b"gh2k456789mbcdtf";

const LENGTH: usize = 10;

/// The step that adds the suffix, once all contents are final.
pub struct HashSuffix;

/// `name` without its suffix, if it ends in what could be one.
pub fn without_hash(name: &str) -> Option<&str> {
    let (stem, hash) = name.rsplit_once('-')?;
    (hash.len() == LENGTH && hash.bytes().all(|byte| ALPHABET.contains(&byte))).then_some(stem)
}

fn suffix(body: &Node) -> String {
    let text = |text: &str| Node::string(text, body.span);
    let field = |key| match body.get(key) {
        Some(value) if value.as_scalar().is_none() => value.clone(),
        value => text(value.and_then(Node::as_scalar).unwrap_or_default()),
    };
    let kind = body.text_at(&["kind"]);
    // kustomize means to hash the name too, but always reads it as empty.
    let mut hashed = vec![("kind", text(kind)), ("name", text("")), ("data", field("data"))];
    let optional = if kind == "Secret" { "stringData" } else { "binaryData" };
    hashed.extend(body.get(optional).filter(|value| value.is_map()).map(|value| (optional, value.clone())));
    if kind == "Secret" {
        hashed.push(("type", field("type")));
    }
    let hashed = if matches!(kind, "Secret" | "ConfigMap") { &Node::map_of(hashed, body.span) } else { body };
    let digest = Sha256::digest(json::escape_like_go(json::compact(hashed)));
    digest[..LENGTH / 2]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(ALPHABET[usize::from(digit)]))
        .collect()
}

impl Transformer for HashSuffix {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let mut positions = draft.set.positions();
        positions.retain(|&at| draft.set.get(at).naming.needs_hash);
        for &at in &positions {
            draft.set.edit(at, |resource| {
                let (name, span) = (format!("{}-{}", resource.id().name, suffix(resource.body())), resource.span());
                resource.remember_id();
                resource.set(&FieldPath::of(&["metadata", "name"]), Node::string(name, span), Cause::base(span))
            })?;
            draft.set.ensure_distinct(&[at], draft.set.get(at).span())?;
        }
        Ok(())
    }
}
