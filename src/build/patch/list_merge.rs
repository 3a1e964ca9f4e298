//! The strategic merge of two lists whose items pair by key.

use super::strategic::{Directive, Merger, directive};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::k8s::{MergeKey, Shape};
use crate::resource::item_step;
use crate::yaml::{Node, Step, Text};
use rustc_hash::FxHashMap;

/// The values of an item's first merge key and of the others.
pub fn identity<'a>(item: &'a Node, keys: &[MergeKey<'a>]) -> Option<(&'a str, Vec<&'a str>)> {
    let Some((first, others)) = keys.split_first() else { return Some((item.as_scalar()?, vec![])) };
    let first = match item.get(first.name).filter(|value| !value.is_null()) {
        Some(value) => value.as_scalar()?,
        None => Some(first.default).filter(|default| !default.is_empty())?,
    };
    let value =
        |key: &MergeKey<'a>| Some(item.text_at(&[key.name])).filter(|text| !text.is_empty()).unwrap_or(key.default);
    Some((first, others.iter().map(value).collect()))
}

/// For each item of a patch, the position of its partner in `items`.
fn partners(items: &[Node], patch: &[&Node], keys: &[MergeKey<'_>]) -> Vec<Option<usize>> {
    let mut wanted: FxHashMap<_, _> = patch.iter().filter_map(|item| Some((identity(item, keys)?, None))).collect();
    for (position, item) in items.iter().enumerate().rev() {
        let Some((first, others)) = identity(item, keys) else { continue };
        // A patch may leave out the other keys, where they have no default.
        let by_first_alone = (first, vec![""; others.len()]);
        for name in [(first, others), by_first_alone].iter().take(keys.len().max(1)) {
            if let Some(partner) = wanted.get_mut(name) {
                *partner = Some(position);
            }
        }
    }
    patch.iter().map(|item| wanted.get(&identity(item, keys)?).copied().flatten()).collect()
}

/// A patch that names a repeated item means the one that counts: the last, which moves up as in kustomize.
fn fold_named_twins(items: &mut Vec<Node>, patch: &[&Node], keys: &[MergeKey<'_>]) {
    let mut places: FxHashMap<_, _> = patch.iter().filter_map(|item| Some((identity(item, keys)?, None))).collect();
    let mut twins = vec![];
    for (position, item) in items.iter().enumerate() {
        match identity(item, keys).and_then(|name| places.get_mut(&name)) {
            Some(Some(first)) => twins.push((*first, position)),
            Some(place) => *place = Some(position),
            None => {}
        }
    }
    for &(first, later) in twins.iter() {
        items.swap(first, later);
    }
    for &(_, later) in twins.iter().rev() {
        items.remove(later);
    }
}

impl Merger<'_> {
    /// Prints in kustomize's order: the patch's items first. Where a second key is spelt out, as a
    /// port's protocol often is, only new items go first. In a list that kustomize would not merge, they go last.
    pub(super) fn merge_list(
        &mut self,
        items: &mut Vec<Node>,
        patch: &[&Node],
        keys: &[MergeKey<'_>],
        shape: Shape<'_>,
    ) -> Result<()> {
        let spells_second_key = |item: &Node| keys.get(1).is_some_and(|key| item.get(key.name).is_some());
        let is_declared = matches!(shape, Shape::Declared(_));
        let stays_in_place =
            is_declared || (keys.len() > 1 && items.iter().chain(patch.iter().copied()).any(spells_second_key));
        fold_named_twins(items, patch, keys);
        let partners = partners(items, patch, keys);
        let (mut front, mut leaves) = (Vec::<Place>::new(), vec![false; items.len()]);
        let mut added = FxHashMap::default();
        for (change, partner) in patch.iter().zip(partners) {
            let name = identity(change, keys).ok_or_else(|| self.keyless(change, keys))?;
            let partner = partner.or_else(|| added.get(&name).copied());
            let position = partner.unwrap_or(items.len());
            self.path.push(item_step(items.get(position).unwrap_or(change), position));
            match partner {
                Some(_) if directive(change)? == Directive::Delete => {
                    self.record(Some(items[position].clone()), None, change.span);
                    leaves[position] = true;
                    front.retain(|place| place.position != position);
                }
                Some(_) => {
                    self.merge_value(&mut items[position], change, shape)?;
                    if !stays_in_place && !std::mem::replace(&mut leaves[position], true) {
                        front.push(Place { position, is_new: false });
                    }
                }
                None => {
                    if let Some(item) = self.fresh(change, shape)? {
                        self.record(None, Some(item.clone()), change.span);
                        added.insert(name, position);
                        front.push(Place { position, is_new: true });
                        items.push(item);
                        leaves.push(true);
                    }
                }
            }
            self.path.pop();
        }
        if !is_declared {
            self.warn_of_reordering(items, &front, &leaves, patch);
        }
        let moved: Vec<_> = front.iter().map(|place| items[place.position].clone()).collect();
        let mut leaves = leaves.into_iter();
        items.retain(|_| leaves.next() == Some(false));
        let place = if is_declared { items.len() } else { 0 };
        items.splice(place..place, moved);
        Ok(())
    }

    fn keyless(&self, item: &Node, keys: &[MergeKey<'_>]) -> Diagnostic {
        let needs = keys.first().map_or("to be a scalar".to_owned(), |key| format!("`{}`, its merge key", key.name));
        self.failure(item.span, &format!("an item for {} needs {needs}", self.path))
            .hint("items are paired by that key; a JSON patch can pick one by any field, as in /[name=https]/")
    }

    fn warn_of_reordering(&mut self, items: &[Node], front: &[Place], leaves: &[bool], patch: &[&Node]) {
        let name = |position: usize| items[position].text_at(&["name"]);
        let order = || front.iter().map(|place| place.position).chain((0..items.len()).filter(|&at| !leaves[at]));
        let complaint = match self.path.last() {
            Some(Step::Key(list)) if list == "initContainers" => {
                let new: Vec<_> = front.iter().filter(|place| place.is_new).map(|place| place.position).collect();
                let old: Vec<_> = order().filter(|position| !new.contains(position)).collect();
                let swapped = old.windows(2).find(|pair| pair[0] > pair[1]);
                swapped.map(|pair| {
                    format!("the init container \"{}\" now runs before \"{}\"", name(pair[0]), name(pair[1]))
                })
            }
            Some(Step::Key(list))
                if list == "env" && front.iter().any(|place| value_of(&items[place.position]).contains("$(")) =>
            {
                let ranks: FxHashMap<_, _> = order().enumerate().map(|(rank, at)| (name(at), (rank, at))).collect();
                front.iter().enumerate().find_map(|(rank, place)| {
                    let used =
                        value_of(&items[place.position]).split("$(").skip(1).filter_map(|rest| rest.split_once(')'));
                    let overtaken =
                        |used: &&str| ranks.get(used).is_some_and(|&(later, was)| later > rank && was < place.position);
                    let used: Text = used.map(|(used, _)| used).find(overtaken)?.into();
                    Some(format!(
                        "{} now comes before {used}, so its $({used}) will not be expanded",
                        name(place.position)
                    ))
                })
            }
            _ => None,
        };
        if let Some((complaint, first)) = complaint.zip(patch.first()) {
            let hint = "patched items move to the front; list the items that must come first in the patch too, by name";
            self.warn(RuleName::PatchReorders, first.span, &complaint, hint);
        }
    }
}

fn value_of(variable: &Node) -> &str {
    variable.text_at(&["value"])
}

/// An item that goes to the front.
struct Place {
    position: usize,
    is_new: bool,
}
