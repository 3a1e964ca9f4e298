//! What kustomize's strategic merge does to the parts of a resource that the patch never mentions:
//! keys with nothing after the colon go, and so do repeated and empty items of merged lists.

use rustc_hash::FxHashMap;

use super::list_merge::identity;
use crate::k8s::Shape;
use crate::yaml::Node;

/// The tidied value, or `None` if there is nothing to do, which keeps it shared.
pub fn tidied(node: &Node, shape: Shape<'_>, drop_blanks: bool) -> Option<Node> {
    if node.is_list() {
        return tidied_list(node, shape, drop_blanks);
    }
    let mut copy = None;
    for (key, value) in node.entries() {
        if value.is_blank() && drop_blanks {
            copy.get_or_insert_with(|| node.clone()).as_map_mut()?.remove(key);
        } else if value.as_scalar().is_none()
            && let Some(inner) = tidied(value, shape.field(key), drop_blanks)
        {
            copy.get_or_insert_with(|| node.clone()).as_map_mut()?.insert(key.clone(), inner);
        }
    }
    copy
}

fn tidied_list(node: &Node, shape: Shape<'_>, drop_blanks: bool) -> Option<Node> {
    let keys = shape.merge_keys()?;
    let (mut items, mut places, mut changed) = (Vec::<Node>::new(), FxHashMap::default(), false);
    for item in node.items().iter().filter(|item| !item.is_empty_collection()) {
        let inner = tidied(item, shape.item(), drop_blanks);
        changed |= inner.is_some();
        let inner = inner.unwrap_or_else(|| item.clone());
        // The last of several wins, as it does in a container's environment.
        match identity(item, &keys).map(|identity| *places.entry(identity).or_insert(items.len())) {
            Some(place) if place < items.len() => items[place] = inner,
            _ => items.push(inner),
        }
    }
    (changed || items.len() != node.items().len())
        .then(|| Node { value: Node::list(items, node.span).value, ..node.clone() })
}
