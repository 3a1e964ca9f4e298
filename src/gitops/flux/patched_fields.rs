//! The fields that the patches of a Flux cluster set. Many repositories leave required ones to such a patch.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::Span;
use crate::gitops::member::Member;
use crate::gitops::task::Role;
use crate::resource::Write;
use crate::resource::deployed::PatchedFields;
use crate::yaml::{FieldPath, Node, Step, parse};

/// A patch may give patches to the Kustomizations below, and so on.
const MOST_LEVELS: usize = 8;

/// What the Flux Kustomizations among `members` set, if anything.
pub fn patched_fields<'a>(members: impl Iterator<Item = &'a Arc<Member>>) -> Option<Arc<PatchedFields>> {
    let kustomizations: Vec<_> = members.filter(|member| member.task.role == Role::Flux).collect();
    let declarations = kustomizations.iter().filter_map(|member| member.task.declaration.as_ref());
    let entries = declarations.flat_map(|declaration| declaration.body().items_at(&["spec", "patches"]));
    // A parent hands the same patches to all its children, and each is parsed once.
    let mut seen = FxHashSet::default();
    let distinct = entries.filter(|entry| seen.insert((entry.text_at(&["target", "kind"]), entry.text_at(&["patch"]))));
    let mut fields = PatchedFields::default();
    add_all(&distinct.cloned().collect::<Vec<_>>(), &mut fields, MOST_LEVELS);
    // Their kustomizations complete Flux's own kinds in the same way.
    let resources = kustomizations.iter().flat_map(|member| member.resources());
    let mut seen = FxHashSet::default();
    for resource in resources.filter(|resource| resource.id().group.ends_with(".fluxcd.io")) {
        let is_new_field = |write: &&Write| write.old.is_none() && write.path.first() == Some(&Step::key("spec"));
        for write in resource.log().iter().filter(is_new_field) {
            if let Some(value) = write.new.as_ref().filter(|_| seen.insert((&resource.id().kind, write.span))) {
                let keys = write.path.iter().filter(|step| matches!(step, Step::Key(_))).cloned();
                add_below(&resource.id().kind, &mut FieldPath(keys.collect()), value, &mut fields);
            }
        }
    }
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
