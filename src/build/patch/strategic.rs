//! Strategic merge patch.

use super::replaced_list::{ReplacedList, restates};
use super::tidy::tidied;
use crate::base::diagnostic::Symptom;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::k8s::{self, Id, Shape};
use crate::resource::{Cause, Resource, Write, item_step};
use crate::yaml::{FieldPath, Map, Node, Step, Style, scalar};

const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder/";
const DELETE_FROM: &str = "$deleteFromPrimitiveList/";

/// The value of `$patch`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Merge,
    Replace,
    Delete,
}

pub fn directive(patch: &Node) -> Result<Directive> {
    let Some(value) = patch.get("$patch") else { return Ok(Directive::Merge) };
    match value.text() {
        "merge" => Ok(Directive::Merge),
        "replace" => Ok(Directive::Replace),
        "delete" => Ok(Directive::Delete),
        other => Err(Diagnostic::error(RuleName::InvalidPatch, value.span, format!("`$patch` cannot be \"{other}\""))
            .hint(suggest::one_of(other, &["merge", "replace", "delete"]))),
    }
}

fn is_directive(key: &str) -> bool {
    key.starts_with('$')
        && (key == "$patch" || key == RETAIN_KEYS || key.starts_with(SET_ORDER) || key.starts_with(DELETE_FROM))
}

/// The directive of a list, written as an item of its own, and the other items.
fn split_list(patch: &Node) -> Result<(Option<Directive>, Vec<&Node>)> {
    let stands_alone = |item: &&Node| item.entries().len() == 1 && item.get("$patch").is_some();
    let items = patch.items().iter().filter(|item| !stands_alone(item)).collect();
    Ok((patch.items().iter().find(stands_alone).map(directive).transpose()?, items))
}

fn deletes(patch: &Node) -> Result<bool> {
    Ok(patch.is_null() || directive(patch)? == Directive::Delete || split_list(patch)?.0 == Some(Directive::Delete))
}

/// Merges `patch` into `resource`. Deleting a whole resource is left to the caller, and so is the warning about
/// each list that it gives.
pub fn apply(
    resource: &mut Resource,
    patch: &Node,
    shape: Shape<'_>,
    cause: Cause,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<ReplacedList>> {
    let (id, seen_as_json) = (resource.id().clone(), resource.marks.text.seen_as_json);
    if !std::mem::replace(&mut resource.marks.text.tidied, true)
        && let Some(body) = tidied(resource.body(), shape, !seen_as_json)
    {
        resource.edit(|old, _| *old = body);
    }
    resource.count_patch(patch);
    let has_schema = shape.is_known_to_kustomize();
    resource.edit(|body, log| {
        let path = FieldPath::default();
        let mut merger = Merger { id: &id, has_schema, seen_as_json, path, cause, log, warnings, replaced: vec![] };
        merger.merge_value(body, patch, shape)?;
        Ok(merger.replaced)
    })
}

/// Merges one patch into one resource, and logs what it writes.
pub(super) struct Merger<'a> {
    id: &'a Id,
    has_schema: bool,
    seen_as_json: bool,
    pub path: FieldPath,
    cause: Cause,
    log: &'a mut Vec<Write>,
    warnings: &'a mut Vec<Diagnostic>,
    replaced: Vec<ReplacedList>,
}

impl Merger<'_> {
    pub fn record(&mut self, old: Option<Node>, new: Option<Node>, span: Span) {
        self.log.push(Write { path: self.path.clone(), is_inside_text: false, old, new, span, cause: self.cause });
    }

    pub fn failure(&self, span: Span, cause: &str) -> Diagnostic {
        let error =
            Diagnostic::error(RuleName::PatchFailed, span, format!("{}: {cause}", self.id)).about(self.id, &self.path);
        if self.path.is_empty() { error } else { error.with_symptom(Symptom::UnmergeableField) }
    }

    pub fn warn(&mut self, rule: RuleName, span: Span, cause: &str, hint: &str) {
        let warning = Diagnostic::warning(rule, span, format!("{}: {cause}", self.id));
        self.warnings.push(warning.hint(hint).about(self.id, &self.path));
    }

    /// `patch` neither is null nor deletes.
    pub fn merge_value(&mut self, slot: &mut Node, patch: &Node, shape: Shape<'_>) -> Result<()> {
        if slot.is_null() || directive(patch)? == Directive::Replace {
            return self.overwrite(slot, patch, shape);
        } else if std::mem::discriminant(&slot.value) != std::mem::discriminant(&patch.value) {
            let cause = format!("{} is {}, but the patch has {}", self.path, slot.type_name(), patch.type_name());
            return Err(self.failure(patch.span, &cause).related(slot.span, "the value is here"));
        } else if patch.as_scalar().is_some() {
            if slot.span == patch.span && slot == patch {
                return Ok(());
            }
            let stays_text = self.keeps_quotes(slot) && patch.as_string().is_none();
            return self.overwrite(
                slot,
                &Node { style: if stays_text { slot.style } else { patch.style }, ..patch.clone() },
                shape,
            );
        } else if let Some(map) = slot.as_map_mut() {
            return self.merge_map(map, patch, shape);
        }
        match (split_list(patch)?, shape.merge_keys()) {
            ((None | Some(Directive::Merge), changes), Some(keys)) => {
                let changes: Vec<_> = changes.into_iter().filter(|change| !change.is_empty_collection()).collect();
                slot.as_list_mut().map_or(Ok(()), |items| self.merge_list(items, &changes, &keys, shape.item()))
            }
            ((directive, _), _) => {
                let holds_objects = slot.items().iter().any(|item| item.is_map());
                if !self.has_schema
                    && directive.is_none()
                    && holds_objects
                    && !patch.items().is_empty()
                    && !restates(patch.items(), slot.items())
                {
                    self.replaced.push(ReplacedList { path: self.path.clone(), span: patch.span });
                }
                self.overwrite(slot, patch, shape)
            }
        }
    }

    /// kustomize gives a patched value the quotes of the old one, and people rely on that to write
    /// `value: 5` over `value: "1"`. We follow it wherever a string is what the field needs.
    fn keeps_quotes(&self, old: &Node) -> bool {
        let looks_typed = scalar::looks_typed(old.text());
        let is_quoted = if self.seen_as_json {
            looks_typed && old.style != Style::Plain
        } else {
            !matches!(old.style, Style::Plain | Style::Made)
        };
        let takes_either = matches!(self.path.last(), Some(Step::Key(key)) if k8s::is_integer_or_string(key));
        let needs_text = looks_typed || (self.has_schema && !old.text().starts_with("$("));
        let was_given_quotes = old.style == Style::Made && looks_typed;
        (is_quoted || was_given_quotes) && (k8s::holds_only_text(&self.path) || (needs_text && !takes_either))
    }

    fn overwrite(&mut self, slot: &mut Node, patch: &Node, shape: Shape<'_>) -> Result<()> {
        if let Some(new) = self.fresh(patch, shape)? {
            let old = std::mem::replace(slot, new.clone());
            self.record(Some(old), Some(new), patch.span);
        }
        Ok(())
    }

    fn merge_map(&mut self, map: &mut Map, patch: &Node, shape: Shape<'_>) -> Result<()> {
        for (key, change) in patch.entries().iter().filter(|(key, _)| !is_directive(key)) {
            self.path.push(Step::Key(key.clone()));
            if deletes(change)? {
                if let Some(old) = map.remove(key) {
                    self.record(Some(old), None, change.span);
                }
            } else if let Some(slot) = map.get_mut(key) {
                self.merge_value(slot, change, shape.field(key))?;
            } else if let Some(new) = self.fresh(change, shape.field(key))? {
                self.record(None, Some(new.clone()), change.span);
                map.insert(key.clone(), new);
            }
            self.path.pop();
        }
        for (key, argument) in patch.entries().iter().filter(|(key, _)| is_directive(key)) {
            self.apply_directive(map, key, argument, shape);
        }
        Ok(())
    }

    fn apply_directive(&mut self, map: &mut Map, directive: &str, argument: &Node, shape: Shape<'_>) {
        if directive == RETAIN_KEYS {
            let is_listed = |key: &str| argument.items().iter().any(|kept| kept.text() == key);
            let dropped: Vec<_> =
                map.entries().iter().map(|(key, _)| key.clone()).filter(|key| !is_listed(key)).collect();
            for key in dropped {
                self.record_removal(&[Step::Key(key.clone())], map.remove(&key), argument.span);
            }
        }
        let Some((_, key)) = directive.split_once('/') else { return };
        let Some(items) = map.get_mut(key).and_then(Node::as_list_mut) else { return };
        if directive.starts_with(DELETE_FROM) {
            while let Some(index) = items.iter().position(|item| argument.items().contains(item)) {
                let steps = [Step::key(key), item_step(&items[index], index)];
                self.record_removal(&steps, Some(items.remove(index)), argument.span);
            }
        } else {
            let keys = shape.field(key).merge_keys().unwrap_or_default();
            let name = |item| super::list_merge::identity(item, &keys).map(|(first, _)| first.to_owned());
            let wanted: Vec<_> = argument.items().iter().map(name).collect();
            items.sort_by_cached_key(|item| {
                let own = super::list_merge::identity(item, &keys).map(|(first, _)| first);
                wanted.iter().position(|name| name.as_deref() == own).unwrap_or(usize::MAX)
            });
        }
    }

    fn record_removal(&mut self, below: &[Step], old: Option<Node>, span: Span) {
        self.path.extend_from_slice(below);
        self.record(old, None, span);
        let depth = self.path.len() - below.len();
        self.path.truncate(depth);
    }

    /// `patch` as a new value; `None` if it only asks for a deletion.
    pub fn fresh(&self, patch: &Node, shape: Shape<'_>) -> Result<Option<Node>> {
        let mut value = without_directives(patch, Some(shape))?;
        for value in value.iter_mut() {
            self.cause.author.sign(value);
        }
        Ok(value)
    }
}

/// With no `shape`, this is inside a list that is taken whole, where a null is a value like any other.
fn without_directives(patch: &Node, shape: Option<Shape<'_>>) -> Result<Option<Node>> {
    if deletes(patch)? && (shape.is_some() || !patch.is_null()) {
        return Ok(None);
    }
    let value = if patch.is_map() {
        let mut map = Map::with_capacity(patch.entries().len());
        for (key, value) in patch.entries().iter().filter(|(key, _)| !is_directive(key)) {
            if let Some(value) = without_directives(value, shape.map(|shape| shape.field(key)))? {
                map.insert(key.clone(), value);
            }
        }
        Node::map(map, patch.span)
    } else if patch.is_list() {
        let merged = shape.filter(|shape| shape.merge_keys().is_some());
        let items = split_list(patch)?.1.into_iter().map(|item| without_directives(item, merged.map(Shape::item)));
        let list = Node::list(items.filter_map(Result::transpose).collect::<Result<_>>()?, patch.span);
        merged.and_then(|shape| tidied(&list, shape, false)).unwrap_or(list)
    } else {
        patch.clone()
    };
    Ok(Some(value))
}
