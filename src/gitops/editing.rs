//! The changes that both controllers make: to a kustomization before the build, and to resources after it.

use std::sync::Arc;

use super::work::{Attempt, Work, not_built};
use crate::base::diagnostic::Result;
use crate::k8s::{LabelSelector, Scope};
use crate::kustomization::{FIELDS, invalid};
use crate::resource::{Cause, Resource};
use crate::server::custom::Schemas;
use crate::yaml::{FieldPath, Map, Node, Spanned, Text};

/// The text at `keys`, which is empty if there is none, with the nearest line.
pub fn text_at(holder: &Node, keys: &[&str]) -> Spanned {
    let text = holder.dig(keys).filter(|value| !value.is_null()).map_or("", Node::text);
    Spanned::new(text, holder.closest(&FieldPath::of(keys)).span)
}

/// An operator that is not known stops a controller, where [`LabelSelector::of`] would select everything.
pub fn label_selector(selector: &Node) -> Result<LabelSelector> {
    let mut expressions = selector.items_at(&["matchExpressions"]).iter();
    match expressions.find(|expression| LabelSelector::of_expression(expression).is_empty()) {
        Some(expression) => {
            Err(invalid(text_at(expression, &["operator"]).span, "this selector has no valid `operator`")
                .hint("write In, NotIn, Exists or DoesNotExist"))
        }
        None => Ok(LabelSelector::of(selector)),
    }
}

/// Stops if one of these fields of `holder`, which is a part of `declaration`, is not known.
pub fn ensure_known(declaration: &Resource, holder: &Node, keys: &[&str]) -> Attempt<()> {
    match keys.iter().find(|key| holder.get(key).is_some_and(|value| declaration.is_unknown(value))) {
        Some(key) => not_built(format!("its `{key}` has a value that git does not hold")),
        None => Ok(()),
    }
}

/// The kustomization that a controller starts from. Unless it `keeps_unknown_fields`, those are dropped.
pub fn editable(document: &Node, keeps_unknown_fields: bool) -> Node {
    // A kustomization with no list of resources would be refused as empty.
    let mut fields = Map::from_iter([("resources", Node::list(vec![], document.span))]);
    for (key, value) in document.entries() {
        match FIELDS.iter().find(|known| known.eq_ignore_ascii_case(key)) {
            Some(known) if !value.is_null() => fields.insert((*known).into(), value.clone()),
            None if keeps_unknown_fields => fields.insert(key.clone(), value.clone()),
            _ => None,
        };
    }
    Node::map(fields, document.span)
}

/// Writes these under `metadata.labels` or `metadata.annotations`, and nowhere else.
pub fn stamp(resource: &mut Resource, section: &str, pairs: &[(Text, Node)]) -> Result<()> {
    pairs.iter().try_for_each(|(key, value)| {
        let path = FieldPath::of(&["metadata", section, key]);
        resource.set(&path, Node::string(value.text(), value.span), Cause::base(value.span))
    })
}

/// Flux's `commonMetadata`, and the labels with which `owner` marks what it applies.
pub fn stamp_for_flux(resources: &mut [Arc<Resource>], owner: &Resource) -> Result<()> {
    let (id, body) = (owner.id(), owner.body());
    let label = |key: &str, value: &str| (format!("{}/{key}", id.group).into(), Node::string(value, owner.span()));
    let own = [label("name", &id.name), label("namespace", id.stored_namespace())];
    for resource in resources.iter_mut().map(Arc::make_mut) {
        stamp(resource, "labels", &own)?;
        for section in ["labels", "annotations"] {
            stamp(resource, section, body.entries_at(&["spec", "commonMetadata", section]))?;
        }
    }
    Ok(())
}

/// Gives `namespace` to each resource that needs one and names none.
pub fn fill_namespace(work: &mut Work<'_>, resources: &mut [Arc<Resource>], namespace: &Spanned) -> Result<()> {
    for resource in resources.iter_mut().filter(|resource| resource.id().namespace.is_empty()) {
        let id = resource.id();
        let of_custom_kind = || {
            let deployed = work.find_at_destination("CustomResourceDefinition", &id.group, &id.kind);
            Schemas::new(deployed.as_slice(), &work.repositories.definitions()).scope(id)
        };
        // The server drops the namespace of what turns out to have none.
        let scope = Scope::of_built_in(&id.group, &id.kind).or_else(of_custom_kind).unwrap_or(Scope::guess(&id.kind));
        if scope == Scope::Namespaced && namespace.given().is_some() {
            let path = FieldPath::of(&["metadata", "namespace"]);
            Arc::make_mut(resource).set(&path, namespace.node(), Cause::base(namespace.span))?;
        }
    }
    Ok(())
}
