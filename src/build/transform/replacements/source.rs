//! Finds the value that a replacement copies.

use super::{failure, field_path};
use crate::base::diagnostic::Result;
use crate::kustomization::replacements::{ReplacementSource, SourceField};
use crate::resource::ResourceSet;
use crate::yaml::{Node, Style};

pub fn value(source: &ReplacementSource, set: &ResourceSet) -> Result<Node> {
    match source {
        ReplacementSource::Value(value) => Ok(value.node()),
        ReplacementSource::Field(field) => field_value(field, set),
    }
}

fn field_value(source: &SourceField, set: &ResourceSet) -> Result<Node> {
    let SourceField { gvk, name, namespace, field_path: field, options } = source;
    let mut found = set.candidates(name.given(), Some(gvk.kind.as_str()).filter(|kind| !kind.is_empty()));
    found.retain(|&at| {
        let resource = set.get(at);
        resource.identities().any(|(kind, was_named, was_in)| {
            gvk.admits(&resource.id().group, &resource.id().version, kind)
                && name.given().is_none_or(|name| name == was_named)
                && namespace.given().is_none_or(|namespace| namespace == was_in)
        })
    });
    let [at] = found[..] else {
        let count = if found.is_empty() { "no resource matches" } else { "several resources match" };
        let error = failure(field.span, format!("{count} the replacement's source, {}/{}", gvk.kind, name.text()));
        return Err(error.hint(set.nearest(&gvk.kind, name.text())));
    };
    let resource = set.get(at);
    let found = field_path::lookup(resource.body(), &field_path::split(field.text()));
    let (path, value) =
        found.filter(|(_, value)| !value.is_null() && !value.is_empty_collection()).ok_or_else(|| {
            failure(field.span, format!("the source, {}, has no value at {}", resource.id(), field.text()))
                .related(resource.span(), "the source is here")
        })?;
    let mut value = value.clone();
    if let Some(delimiter) = options.delimiter.given() {
        let part =
            usize::try_from(options.index.value).ok().and_then(|index| value.as_scalar()?.split(delimiter).nth(index));
        let missing = || {
            failure(
                field.span,
                format!("{} has no part {} when split at \"{delimiter}\"", field.text(), options.index.value),
            )
        };
        let style = if value.as_string().is_some() { Style::Made } else { Style::Plain };
        value = Node { style, secret: value.secret, ..Node::string(part.ok_or_else(missing)?, value.span) };
    }
    if resource.conceals(&path, &value) {
        value.for_each_mut(&mut |node| node.secret = true);
    }
    Ok(value)
}
