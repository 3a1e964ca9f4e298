//! What kustomize's strategic merge does to the parts of a resource that the patch never mentions:
//! keys with nothing after the colon go, and so do empty items of merged lists, and
//! repeated ones that mean nothing.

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
        match identity(item, &keys).map(|identity| places.entry(identity).or_insert(items.len())) {
            Some(place) if *place < items.len() && makes_redundant(&inner, &items[*place..]) => items[*place] = inner,
            place => {
                if let Some(place) = place {
                    *place = items.len();
                }
                items.push(inner);
            }
        }
    }
    (changed || items.len() != node.items().len())
        .then(|| Node { value: Node::list(items, node.span).value, ..node.clone() })
}

/// Whether nothing is lost if `later` takes the place of its twin, the first of `since`. kustomize always does that.
fn makes_redundant(later: &Node, since: &[Node]) -> bool {
    let is_variable =
        |item: &Node| item.entries().iter().all(|(key, _)| matches!(key.as_str(), "name" | "value" | "valueFrom"));
    let uses = |user: &Node, used: &Node| user.text_at(&["value"]).contains(&format!("$({})", used.text_at(&["name"])));
    // The last value of an environment variable wins, but others may have been made from an earlier one.
    let is_independent =
        || !since.iter().any(|other| uses(later, other)) && !since[1..].iter().any(|other| uses(other, later));
    *later == since[0] || (later.is_map() && is_variable(later) && is_variable(&since[0]) && is_independent())
}
