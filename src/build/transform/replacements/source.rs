//! Finds the value that a replacement copies.

use super::{Source, failure, field_path};
use crate::base::diagnostic::Result;
use crate::resource::ResourceSet;
use crate::yaml::{Node, Style, Text};

impl Source {
    pub(super) fn value(&self, set: &ResourceSet) -> Result<Node> {
        let (gvk, name, namespace, field, options) = match self {
            Self::Value(value) => return Ok(value.clone()),
            Self::Field { gvk, name, namespace, field, options } => (gvk, name, namespace, field, options),
        };
        let given = |text: &'_ Text| !text.is_empty();
        let mut found =
            set.candidates(given(name).then_some(name.as_str()), given(&gvk.kind).then_some(gvk.kind.as_str()));
        found.retain(|&at| {
            let resource = set.get(at);
            resource.identities().any(|(kind, was_named, was_in)| {
                gvk.admits(&resource.id().group, &resource.id().version, kind)
                    && (!given(name) || name == was_named)
                    && (!given(namespace) || namespace == was_in)
            })
        });
        let [at] = found[..] else {
            let count = if found.is_empty() { "no resource matches" } else { "several resources match" };
            let error = failure(field.span, format!("{count} the replacement's source, {}/{name}", gvk.kind));
            return Err(error.hint(set.nearest(&gvk.kind, name)));
        };
        let resource = set.get(at);
        let found = field_path::lookup(resource.body(), &field_path::split(field.text()));
        let (path, value) =
            found.filter(|(_, value)| !value.is_null() && !value.is_empty_collection()).ok_or_else(|| {
                failure(field.span, format!("the source, {}, has no value at {}", resource.id(), field.text()))
                    .related(resource.span(), "the source is here")
            })?;
        let mut value = value.clone();
        if given(&options.delimiter) {
            let part = usize::try_from(options.index)
                .ok()
                .and_then(|index| value.as_scalar()?.split(&*options.delimiter).nth(index));
            let missing = || {
                failure(
                    field.span,
                    format!("{} has no part {} when split at \"{}\"", field.text(), options.index, options.delimiter),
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
}
