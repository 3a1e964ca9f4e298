//! Gathers items that have something in common.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// In the order in which each key first comes.
pub fn grouped<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let at = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(item);
    }
    groups
}
