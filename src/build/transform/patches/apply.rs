//! Finds the resources that a patch is for, and applies it to each.

use rustc_hash::FxHashMap;

use super::{Content, Listed, Patch};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::aim::Choice;
use crate::build::draft::Draft;
use crate::build::patch::json::Operation;
use crate::build::patch::strategic::{self, Directive};
use crate::build::transform::Transformer;
use crate::k8s::{Id, Shape};
use crate::resource::{Breadth, Cause, Resource, Selector};
use crate::yaml::{FieldPath, Map, Node, Style, json};

impl Patch {
    /// The resources that `target` chooses, after aiming, and how narrowly it does so.
    fn select(&self, target: &Selector, step: Span, draft: &mut Draft) -> (Vec<usize>, Breadth) {
        let is_repeat = draft.begin(step);
        let Some(choice) = Choice::of(target, draft.aim(), &draft.set, |target| target.select(&draft.set)) else {
            return (vec![], Breadth::Literal);
        };
        let breadth = choice.breadth();
        let Choice { selector: target, positions: mut selected, is_aimed } = choice;
        if !selected.is_empty() || (is_repeat && draft.set.deletions.iter().any(|deletion| deletion.by == step)) {
            draft.count_match(is_aimed);
        } else {
            let warning = Diagnostic::warning(RuleName::NoTarget, target.span, format!("no {}", target.describe()));
            draft.count_miss(warning.hint(draft.set.nearest(&target.kind.text, &target.name.text)), is_aimed);
        }
        selected.retain(|&at| target.fields.match_fields(draft.set.get(at).body()));
        (selected, breadth)
    }

    fn apply_strategic(&self, document: &Resource, draft: &mut Draft) -> Result<()> {
        let step = document.span();
        let (selected, breadth) = match &self.target {
            Some(target) => self.select(target, step, draft),
            None => (own_target(document.id(), step, draft)?.into_iter().collect(), Breadth::Literal),
        };
        let mut patch = document.body().clone();
        if self.target.is_some() || self.listed == Listed::StrategicMerge {
            quote_labels(&mut patch);
        }
        if strategic::directive(&patch)? == Directive::Delete {
            for &at in &selected {
                draft.set.delete(at, step);
            }
        } else {
            let due: Vec<_> = selected.iter().copied().filter(|&at| !draft.still_stands(at, step)).collect();
            self.merge_into(&due, &patch, draft.cause(step, breadth), draft)?;
        }
        draft.set.ensure_distinct(&selected, step)
    }

    fn merge_into(&self, positions: &[usize], patch: &Node, cause: Cause, draft: &mut Draft) -> Result<()> {
        let Draft { set, warnings, schema, .. } = draft;
        let mut declared = FxHashMap::default();
        for &at in positions {
            declared.extend(self.custom_lists.schema_in_force(set.get(at).id(), set)?.map(|schema| (at, schema)));
        }
        let merged = set.edit_each(positions, |at, resource| {
            let (id, mut own_warnings) = (resource.id().clone(), vec![]);
            let shape = Shape::of(&id, schema.as_ref()).or_declared(declared.get(&at));
            let patch = self.addressed_to(resource, patch);
            if self.allow_name_change || self.allow_kind_change {
                resource.remember_id();
            }
            let replaced = strategic::apply(resource, &patch, shape, cause, &mut own_warnings)?;
            Ok((id, own_warnings, replaced))
        })?;
        for (id, own_warnings, replaced) in merged {
            warnings.extend(own_warnings);
            for list in replaced {
                warnings.push(list.warning(&id, self.custom_lists.schema_on_request(&id, set).as_ref()));
            }
        }
        Ok(())
    }

    /// `patch` with the parts of its identity that it may not change taken from `resource`.
    fn addressed_to(&self, resource: &Resource, patch: &Node) -> Node {
        let kept: [(&[&str], bool); 4] = [
            (&["apiVersion"], true),
            (&["kind"], !self.allow_kind_change),
            (&["metadata", "name"], !self.allow_name_change),
            (&["metadata", "namespace"], true),
        ];
        let mut patch = patch.clone();
        for (keys, _) in kept.into_iter().filter(|(_, is_kept)| *is_kept) {
            let (key, parents) = keys.split_last().expect("each path has a key");
            let Some(map) = patch.at_mut(&FieldPath::of(parents)).and_then(Node::as_map_mut) else { continue };
            match resource.body().dig(keys).filter(|own| !own.text().is_empty()) {
                Some(own) => map.insert((*key).into(), own.clone()),
                None => map.insert((*key).into(), Node::null(resource.span())),
            };
        }
        patch
    }

    fn apply_json(&self, operations: &[Operation], step: Span, target: &Selector, draft: &mut Draft) -> Result<()> {
        let (selected, breadth) = self.select(target, step, draft);
        for operation in operations.iter() {
            draft.begin(operation.span);
        }
        let touches_annotations =
            operations.iter().any(|operation| operation.path.starts_with(&["metadata", "annotations"]));
        let earlier_changes =
            |at| operations.iter().map(|operation| draft.earlier_change(at, operation.span)).collect();
        let earlier: FxHashMap<_, Vec<_>> = selected.iter().map(|&at| (at, earlier_changes(at))).collect();
        let author = draft.cause(step, breadth).author;
        draft.set.edit_each(&selected, |at, resource| {
            let is_repeat = earlier[&at].iter().any(Option::is_some);
            if self.listed == Listed::Patches {
                resource.remember_id();
            }
            // kustomize keeps its own notes in annotations, so for patches the map is there.
            let marks = &resource.marks;
            let has_notes =
                marks.provenance.generated || marks.provenance.origin.is_some() || !resource.naming.earlier.is_empty();
            if touches_annotations && has_notes {
                resource.ensure_annotations()?;
            }
            for (operation, &stands) in operations.iter().zip(&earlier[&at]) {
                let is_done = (is_repeat && operation.is_test()) || (stands == Some(true) && !operation.sweeps());
                if !is_done {
                    operation.apply(resource, Cause { step: operation.span, author })?;
                }
            }
            pass_through_json(resource)
        })?;
        draft.set.ensure_distinct(&selected, step)
    }
}

/// The resource that a patch without a `target` names itself.
fn own_target(id: &Id, step: Span, draft: &mut Draft) -> Result<Option<usize>> {
    let is_repeat = draft.begin(step);
    if draft.aim().is_some_and(|aim| aim.spares(&id.kind, &id.name)) {
        return Ok(None);
    }
    let mut found = draft.set.that_have_been(id);
    if let Some(aim) = draft.aim().filter(|aim| found.len() > 1 && aim.name.matches(&id.name)) {
        aim.prefer_current_names(&draft.set, &mut found);
    }
    let was_deleted = is_repeat && draft.set.deletions.iter().any(|deletion| deletion.by == step);
    if found.len() > 1 {
        let error = Diagnostic::error(
            RuleName::NoTarget,
            step,
            format!("this patch matches several resources that were {}", id.in_full()),
        );
        return Err(error.hint("use the name that one of them has now, or a `target` to patch them all"));
    } else if found.is_empty() && !was_deleted {
        let message = format!("there is no {} ({}) for this patch", id.in_full(), id.api_version());
        return Err(Diagnostic::error(RuleName::NoTarget, step, message).hint(draft.set.nearest(&id.kind, &id.name)));
    }
    draft.count_match(false);
    Ok(found.first().copied())
}

/// kustomize reads the labels and annotations of such a patch as text, and ignores them if there are none.
fn quote_labels(patch: &mut Node) {
    let Some(metadata) = patch.get_mut("metadata").and_then(Node::as_map_mut) else { return };
    for key in ["labels", "annotations"] {
        if metadata.get(key).is_some_and(|value| value.is_empty_collection() || value.is_null()) {
            metadata.remove(key);
        }
        for (_, value) in metadata.get_mut(key).and_then(Node::as_map_mut).into_iter().flat_map(Map::values_mut) {
            if value.style == Style::Plain && value.as_scalar().is_some() && (value.is_blank() || !value.is_null()) {
                value.style = Style::Made;
            }
        }
    }
}

/// Annotations print as they are written, and JSON would have respelt numbers and nulls.
fn pass_through_json(resource: &mut Resource) -> Result<()> {
    (resource.marks.text.seen_as_json, resource.marks.text.tidied) = (true, false);
    resource.marks.tied_fields.clear();
    let annotations = resource.body().entries_at(&["metadata", "annotations"]).iter();
    let typed = annotations.filter(|(_, value)| value.as_scalar().is_some() && value.as_string().is_none());
    let respelt: Vec<_> = typed
        .map(|(key, value)| {
            (
                key.clone(),
                Node {
                    value: Node::string(json::compact(value), value.span).value,
                    style: Style::Made,
                    ..value.clone()
                },
            )
        })
        .collect();
    for (key, value) in respelt {
        resource.put(&FieldPath::of(&["metadata", "annotations", &key]), value)?;
    }
    if !resource.is_identified() {
        let span = resource.log().last().map_or(resource.span(), |write| write.span);
        return Err(Diagnostic::error(
            RuleName::PatchFailed,
            span,
            "this patch leaves the resource without a kind or a name",
        ));
    }
    Ok(())
}

impl Transformer for Patch {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        match (&self.content, &self.target) {
            (Content::Strategic(documents), _) => {
                documents.iter().try_for_each(|document| self.apply_strategic(document, draft))
            }
            (Content::Json { operations, span }, Some(target)) => self.apply_json(operations, *span, target, draft),
            (Content::Json { .. }, None) => Ok(()),
        }
    }
}
