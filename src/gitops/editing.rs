//! The changes that both controllers make: to a kustomization before the build, and to resources after it.

use std::sync::Arc;

use super::member::{Attempt, Work, not_built};
use crate::base::diagnostic::Result;
use crate::k8s::Scope;
use crate::kustomization::{FIELDS, Kustomization};
use crate::resource::{Cause, Resource};
use crate::vfs::loader::Directory;
use crate::yaml::{FieldPath, Map, Node, Spanned, Text};

/// The text at `keys`, which is empty if there is none, with the nearest line.
pub fn text_at(holder: &Node, keys: &[&str]) -> Spanned {
    let text = holder.dig(keys).filter(|value| !value.is_null()).map_or("", Node::text);
    Spanned::new(text, holder.closest(&FieldPath::of(keys)).span)
}

pub fn is_on(holder: &Node, keys: &[&str]) -> bool {
    holder.dig(keys).is_some_and(Node::is_true)
}

/// Stops if one of these fields of `holder`, which is a part of `declaration`, is not known.
pub fn ensure_known(declaration: &Resource, holder: &Node, keys: &[&str]) -> Attempt<()> {
    match keys.iter().find(|key| holder.get(key).is_some_and(|value| declaration.is_unknown(value))) {
        Some(key) => not_built(format!("its `{key}` has a value that git does not hold")),
        None => Ok(()),
    }
}

/// A kustomization that is being changed. Each value keeps the line that wrote it.
pub struct Edited {
    fields: Map,
    place: Node,
}

impl Edited {
    /// `place` gives the line of the whole.
    pub fn empty(place: &Node) -> Self {
        let mut edited = Self { fields: Map::default(), place: place.clone() };
        edited.append("resources", []);
        edited
    }

    /// Unless it `keeps_unknown_fields`, those are dropped.
    pub fn of(document: &Node, keeps_unknown_fields: bool) -> Self {
        let mut edited = Self::empty(document);
        for (key, value) in document.entries() {
            match FIELDS.iter().find(|known| known.eq_ignore_ascii_case(key)) {
                Some(known) if !value.is_null() => edited.set(known, value.clone()),
                None if keeps_unknown_fields => edited.set(key, value.clone()),
                _ => {}
            }
        }
        edited
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.fields.get(key)
    }

    pub fn items(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    pub fn set(&mut self, key: &str, value: Node) {
        self.fields.insert(key.into(), value);
    }

    /// Replaces a field, unless `value` is absent or empty.
    pub fn replace(&mut self, key: &str, value: Option<&Node>) {
        if let Some(value) = value.filter(|value| !value.is_null() && value.as_scalar() != Some("")) {
            self.set(key, value.clone());
        }
    }

    pub fn append(&mut self, key: &str, items: impl IntoIterator<Item = Node>) {
        let list = self.fields.get_or_insert(key, || Node::list(vec![], self.place.span));
        if let Some(list) = list.as_list_mut() {
            list.extend(items);
        }
    }

    /// Puts what `merge` makes of the entry with this name in its place, or at the end if there is none.
    pub fn merge_named(&mut self, key: &str, name: &str, merge: impl FnOnce(Option<&Node>) -> Node) {
        let mut items = self.items(key).to_vec();
        match items.iter_mut().find(|item| item.text_at(&["name"]) == name) {
            Some(item) => *item = merge(Some(item)),
            None => items.push(merge(None)),
        }
        self.set(key, Node::list(items, self.place.span));
    }

    pub fn decode(self, directory: &Directory, file_name: &'static str) -> Result<Kustomization> {
        Kustomization::decode(&Node::map(self.fields, self.place.span), directory.clone(), file_name)
    }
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
        let definition =
            || Some(work.find_at_destination("CustomResourceDefinition", &id.group, &id.kind)?.body().clone());
        // The server drops the namespace of what turns out to have none.
        let scope = Scope::of(id, definition).unwrap_or_else(|| Scope::guess(&id.kind));
        if scope == Scope::Namespaced && namespace.given().is_some() {
            let path = FieldPath::of(&["metadata", "namespace"]);
            Arc::make_mut(resource).set(&path, namespace.node(), Cause::base(namespace.span))?;
        }
    }
    Ok(())
}
