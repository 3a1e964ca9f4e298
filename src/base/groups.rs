//! Gathers items that have something in common, and names them in a list.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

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

/// As in "a, b and 3 more". A name that comes again is left out.
pub fn first_few(names: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut seen = FxHashSet::default();
    let names: Vec<_> = names.into_iter().filter(|name| seen.insert(name.clone())).collect();
    match names.split_at_checked(most) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// All of them, each once.
pub fn joined(names: impl IntoIterator<Item = String>) -> String {
    first_few(names, usize::MAX)
}
