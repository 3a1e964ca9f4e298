//! Pairs the items of a list with those of an earlier version of it, in as many rounds as it takes.

use super::Node;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// The pairs so far, and the items that are still free.
pub struct Alignment<'a> {
    original: &'a [Node],
    changed: &'a [Node],
    /// For each changed item, the position of its original.
    pub partners: Vec<Option<usize>>,
    /// For each original item, whether it has a partner.
    pub taken: Vec<bool>,
}

impl<'a> Alignment<'a> {
    pub fn new(original: &'a [Node], changed: &'a [Node]) -> Self {
        Self { original, changed, partners: vec![None; changed.len()], taken: vec![false; original.len()] }
    }

    /// Pairs the remaining items that have the same key, in order where several do.
    pub fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'a Node) -> Option<K>) {
        let mut free = FxHashMap::<K, Vec<usize>>::default();
        for (position, item) in self.original.iter().enumerate().rev().filter(|(position, _)| !self.taken[*position]) {
            if let Some(key) = key(item) {
                free.entry(key).or_default().push(position);
            }
        }
        for (item, partner) in self.changed.iter().zip(&mut self.partners) {
            if partner.is_none() && !free.is_empty() {
                *partner = key(item).and_then(|key| free.get_mut(&key)?.pop());
                for &position in partner.iter() {
                    self.taken[position] = true;
                }
            }
        }
    }

    /// Takes a remaining item in the place of one that has gone to be written over it.
    pub fn pair_by_place(&mut self, may_pair: impl Fn(&Node) -> bool) {
        let mut next = 0;
        for (item, partner) in self.changed.iter().zip(&mut self.partners) {
            if partner.is_none()
                && self.taken.get(next) == Some(&false)
                && may_pair(item)
                && may_pair(&self.original[next])
            {
                (*partner, self.taken[next]) = (Some(next), true);
            }
            next = partner.map_or(next, |position| position + 1);
        }
    }
}
