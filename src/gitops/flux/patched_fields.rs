//! The fields that a Flux Kustomization's `patches` set. Many repositories leave required ones to such a patch.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::gitops::member::Member;
use crate::gitops::task::Role;
use crate::resource::deployed::PatchedFields;
use crate::yaml::{FieldPath, Node, Step, parse};

/// A patch may give patches to the Kustomizations below, and so on.
const MOST_LEVELS: usize = 8;

/// What the Flux Kustomizations among `members` set, if anything.
pub fn patched_fields<'a>(members: impl Iterator<Item = &'a Arc<Member>>) -> Option<Arc<PatchedFields>> {
    let kustomizations = members.filter(|member| member.task.role == Role::Flux);
    let declarations = kustomizations.filter_map(|member| member.task.declaration.as_ref());
    let entries = declarations.flat_map(|declaration| declaration.body().items_at(&["spec", "patches"]));
    // A parent hands the same patches to all its children, and each is parsed once.
    let mut seen = FxHashSet::default();
    let distinct = entries.filter(|entry| seen.insert((entry.text_at(&["target", "kind"]), entry.text_at(&["patch"]))));
    let mut fields = PatchedFields::default();
    add_all(&distinct.cloned().collect::<Vec<_>>(), &mut fields, MOST_LEVELS);
    (!fields.is_empty()).then(|| Arc::new(fields))
}

fn add_all(entries: &[Node], fields: &mut PatchedFields, levels: usize) {
    for entry in entries.iter().filter(|_| levels > 0) {
        let target = entry.text_at(&["target", "kind"]);
        for patch in parse::documents_in(entry.text_at(&["patch"]), Span::NONE).unwrap_or_default() {
            if patch.is_map() {
                let kind = if target.is_empty() { patch.text_at(&["kind"]) } else { target };
                add_below(kind, &mut FieldPath::default(), &patch, fields);
                add_all(patch.items_at(&["spec", "patches"]), fields, levels - 1);
            }
            for operation in patch.items() {
                let Some(value) = operation.get("value") else { continue };
                let is_key = |step: &&str| !step.is_empty() && *step != "-" && step.parse::<usize>().is_err();
                let keys: Vec<_> = operation.text_at(&["path"]).split('/').filter(is_key).collect();
                add_below(target, &mut FieldPath::of(&keys), value, fields);
                if keys == ["spec", "patches"] {
                    add_all(value.as_list().unwrap_or(std::slice::from_ref(value)), fields, levels - 1);
                }
            }
        }
    }
}

fn add_below(kind: &str, path: &mut FieldPath, value: &Node, fields: &mut PatchedFields) {
    fields.add(kind, path);
    for (key, child) in value.entries() {
        path.push(Step::Key(key.clone()));
        add_below(kind, path, child, fields);
        path.pop();
    }
    for item in value.items() {
        add_below(kind, path, item, fields);
    }
}
