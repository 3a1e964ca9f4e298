//! Writes a replacement's value into its targets.

use super::failure;
use super::field_path::{self, Place};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::k8s;
use crate::k8s::Id;
use crate::kustomization::replacements::FieldOptions;
use crate::resource::{Cause, Resource, ResourceSet, Selector};
use crate::yaml::{FieldPath, Node, Spanned, Step, Style, Text, json, parse};

pub fn choose(
    select: &Selector,
    rejections: &[Selector],
    set: &ResourceSet,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<usize> {
    let mut found = select.candidates(set);
    found.retain(|&at| select.matches_an_identity(set.get(at)) && select.matches_metadata(set.get(at)));
    // As in kustomize, a rejection's identity and its labels each reject on their own.
    let verdicts = |reject: &Selector, at: usize| {
        let names_metadata = !(reject.labels.is_empty() && reject.annotations.is_empty());
        let by_identity = reject.names_an_identity().then(|| reject.matches_an_identity(set.get(at)));
        [by_identity, names_metadata.then(|| reject.matches_metadata(set.get(at)))]
    };
    let is_meant = |at: usize| {
        rejections
            .iter()
            .map(|reject| verdicts(reject, at))
            .any(|both| both.contains(&Some(true)) && !both.contains(&Some(false)))
    };
    for reject in rejections {
        if let Some(&at) = found.iter().find(|&&at| verdicts(reject, at).contains(&Some(true)) && !is_meant(at)) {
            let message = format!("this also rejects {}, which matches only a part of it", set.get(at).id());
            let hint = "an entry's kind and name reject on their own, and so do its selectors; write only the part that you mean";
            warnings.push(Diagnostic::warning(RuleName::BroadReject, reject.span, message).hint(hint));
        }
    }
    found.retain(|&at| !rejections.iter().any(|reject| verdicts(reject, at).contains(&Some(true))));
    found
}

/// Writes a value into the fields of one target, under that target's options.
pub struct Writer<'a> {
    pub options: &'a FieldOptions,
}

impl Writer<'_> {
    pub fn write(&self, resource: &mut Resource, field: &Spanned, value: &Node, cause: Cause) -> Result<()> {
        let segments = field_path::split(field.text());
        let places = field_path::places(resource.body(), &segments, self.options.create.value);
        let refuse = |id: &Id, cause: &str| {
            failure(field.span, format!("{id}: {} {cause}", field.text())).about(id, field.text())
        };
        if places.is_empty() {
            return Err(
                refuse(resource.id(), "does not exist").hint("check the path, or add `options: {create: true}`")
            );
        }
        for Place { path, inside } in places {
            let old = resource.body().at(&path);
            // Staying beside another resource is no claim on the namespace, so a later overlay may move both.
            if path == FieldPath::of(&["metadata", "namespace"])
                && old == Some(value)
                && self.options.delimiter.given().is_none()
            {
                continue;
            }
            let holder = if inside.is_empty() { None } else { old.cloned() };
            let written = match holder {
                Some(holder) => self.write_inside(resource, &path, &holder, inside, value, cause),
                None => self
                    .joined(old, value)
                    .and_then(|value| typed_for(&path, old, value))
                    .map(|new| resource.set(&path, new, cause)),
            };
            written.map_err(|cause| refuse(resource.id(), cause))??;
        }
        if !resource.is_identified() {
            return Err(failure(
                field.span,
                "this replacement leaves the resource without a kind or a name".to_owned(),
            ));
        }
        Ok(())
    }

    /// `value` put into its part of `old`, if there is a delimiter.
    fn joined(&self, old: Option<&Node>, value: &Node) -> std::result::Result<Node, &'static str> {
        let Some(delimiter) = self.options.delimiter.given() else { return Ok(value.clone()) };
        let texts = old.map_or(Some(""), Node::as_scalar).zip(value.as_scalar());
        let (whole, part) = texts.ok_or("takes a `delimiter` only where both values are scalars")?;
        let mut parts: Vec<_> = whole.split(delimiter).collect();
        match usize::try_from(self.options.index.value) {
            Err(_) => parts.insert(0, part),
            Ok(index) if index >= parts.len() => parts.push(part),
            Ok(index) => parts[index] = part,
        }
        Ok(Node {
            secret: value.secret || old.is_some_and(|old| old.secret),
            ..Node::string(parts.join(delimiter), value.span)
        })
    }

    /// Writes into the YAML or JSON that the string `holder` contains. The log gets the inner field.
    fn write_inside(
        &self,
        resource: &mut Resource,
        path: &FieldPath,
        holder: &Node,
        segments: &[Text],
        value: &Node,
        cause: Cause,
    ) -> std::result::Result<Result<()>, &'static str> {
        let document = parse::embedded(holder.text()).ok_or("leads into a string that holds no YAML map or list")?;
        let places = field_path::places(&document, segments, self.options.create.value);
        if places.is_empty() || places.iter().any(|place| !place.inside.is_empty()) {
            return Err("does not exist in the YAML that the string holds");
        }
        let new_at = |Place { path, .. }| {
            let old = document.at(&path);
            self.joined(old, value).and_then(|value| typed_for(&[], old, value)).map(|new| (new, path))
        };
        let writes = places.into_iter().map(new_at).collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(resource.edit_text(path, document, cause, |inner| {
            writes.into_iter().try_for_each(|(new, path)| inner.set(&path, new, cause))
        }))
    }
}

/// `value` with the type that it takes in place of `old`: a scalar keeps the type of the field.
fn typed_for(path: &[Step], old: Option<&Node>, value: Node) -> std::result::Result<Node, &'static str> {
    if value.as_scalar().is_none() {
        return Ok(value);
    }
    let bare = Node { style: Style::Plain, ..value.clone() };
    match old.filter(|old| old.as_scalar().is_some() && !old.is_null()) {
        Some(old) if old.as_string().is_some() => {
            Ok(Node { style: if old.style == Style::Plain { Style::Made } else { old.style }, ..value })
        }
        Some(old) if old.has_type_of(&bare) => Ok(bare),
        Some(_) if matches!(path.last(), Some(Step::Key(key)) if k8s::is_integer_or_string(key)) => Ok(value),
        Some(_) => Err("has a type that the source's value does not fit"),
        None if old.is_some_and(|old| !old.is_null()) => Ok(value),
        // A new field is typed by its text, unless that would change the text or break the field.
        None => {
            let would_change =
                value.as_string().is_some_and(|text| bare.as_string().is_none() && json::compact(&bare) != text);
            let stays_text = bare.as_string().is_some() || would_change || k8s::holds_only_text(path);
            Ok(if stays_text { Node { style: Style::Made, ..value } } else { bare })
        }
    }
}
