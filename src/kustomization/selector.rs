//! Reads the maps that choose resources.

use super::{Fields, invalid};
use crate::base::diagnostic::Result;
use crate::k8s::{Gvk, LabelSelector};
use crate::resource::{Pattern, Selector};
use crate::yaml::Node;

pub const FIELDS: [&str; 7] = ["group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"];

pub fn gvk(fields: Fields<'_>) -> Result<Gvk> {
    Ok(Gvk {
        group: fields.text("group")?.value,
        version: fields.text("version")?.value,
        kind: fields.text("kind")?.value,
    })
}

pub fn selector(parent: Fields<'_>, node: &Node) -> Result<Selector> {
    identity_selector(parent.reader.fields(node, "a selector", &FIELDS)?)
}

/// `fieldSelector` is ours, and exists only under `patches` and in final replacements.
pub fn patch_target(parent: Fields<'_>, node: &Node) -> Result<Selector> {
    let fields = parent.reader.fields(node, "`target`", &[&FIELDS[..], &["fieldSelector"]].concat())?;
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
        fields: LabelSelector::default(),
        span: fields.span(),
    })
}

fn requirements(fields: Fields<'_>, key: &str) -> Result<LabelSelector> {
    let Some(value) = fields.string(key)? else { return Ok(LabelSelector::default()) };
    LabelSelector::parse(value.text()).ok_or_else(|| {
        invalid(value.span, format!("\"{}\" is not a valid {key}", value.text()))
            .hint("write it like `app=web,tier!=db` or `tier in (a, b)`")
    })
}
