//! Reads the maps that choose resources.

use super::{Fields, invalid};
use crate::base::diagnostic::Result;
use crate::k8s::Requirements;
use crate::resource::{Pattern, Selector};
use crate::yaml::Node;

/// The last one is ours, and exists only under `patches`.
const FIELDS: [&str; 8] =
    ["group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector", "fieldSelector"];

pub fn selector(parent: Fields<'_>, node: &Node) -> Result<Selector> {
    identity_selector(parent.reader.fields(node, "a selector", &FIELDS[..7])?)
}

pub fn patch_target(parent: Fields<'_>, node: &Node) -> Result<Selector> {
    let fields = parent.reader.fields(node, "`target`", &FIELDS)?;
    Ok(Selector { fields: requirements(fields, "fieldSelector")?, ..identity_selector(fields)? })
}

/// Reads the selector's keys from a map that may hold others too.
pub fn identity_selector(fields: Fields<'_>) -> Result<Selector> {
    let pattern =
        |key| fields.string(key)?.map_or(Ok(Pattern::default()), |value| Pattern::new(value.text(), value.span));
    Ok(Selector {
        group: pattern("group")?,
        version: pattern("version")?,
        kind: pattern("kind")?,
        name: pattern("name")?,
        namespace: pattern("namespace")?,
        labels: requirements(fields, "labelSelector")?,
        annotations: requirements(fields, "annotationSelector")?,
        fields: Requirements::default(),
        span: fields.span(),
    })
}

fn requirements(fields: Fields<'_>, key: &str) -> Result<Requirements> {
    let Some(value) = fields.string(key)? else { return Ok(Requirements::default()) };
    Requirements::parse(value.text()).ok_or_else(|| {
        invalid(value.span, format!("\"{}\" is not a valid {key}", value.text()))
            .hint("write it like `app=web,tier!=db` or `tier in (a, b)`")
    })
}
