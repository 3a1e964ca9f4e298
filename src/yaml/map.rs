//! A mapping with constant-time access at any size. Order is not kept: output is sorted.

use super::{Node, Text};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Up to this many keys, scanning beats hashing.
const SCANNED: usize = 24;

/// The keys and values of a YAML map.
#[derive(Clone, Debug, Default)]
pub struct Map {
    entries: Vec<(Text, Node)>,
    index: Option<Box<HashTable<usize>>>,
}

fn hash(key: &str) -> u64 {
    FxBuildHasher.hash_one(key)
}

impl Map {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), index: None }
    }

    /// `None` if a key is repeated.
    pub fn of_distinct(entries: Vec<(Text, Node)>) -> Option<Self> {
        let count = entries.len();
        if count > SCANNED {
            let mut map = Self::with_capacity(count);
            return entries.into_iter().all(|(key, value)| map.insert(key, value).is_none()).then_some(map);
        }
        let is_repeated = |at: usize| entries[..at].iter().any(|(earlier, _)| *earlier == entries[at].0);
        (!(1..count).any(is_repeated)).then_some(Self { entries, index: None })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entries(&self) -> &[(Text, Node)] {
        &self.entries
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = (&Text, &mut Node)> {
        self.entries.iter_mut().map(|(key, value)| (&*key, value))
    }

    fn position(&self, key: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.find(hash(key), |&at| self.entries[at].0 == key).copied(),
            None => self.entries.iter().position(|(known, _)| known == key),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.position(key).map(|at| &self.entries[at].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.position(key).map(|at| &mut self.entries[at].1)
    }

    pub fn get_or_insert(&mut self, key: &str, value: impl FnOnce() -> Node) -> &mut Node {
        let at = self.position(key).unwrap_or_else(|| self.push(key.into(), value()));
        &mut self.entries[at].1
    }

    /// Returns the value that was there before.
    pub fn insert(&mut self, key: Text, value: Node) -> Option<Node> {
        match self.position(&key) {
            Some(at) => Some(std::mem::replace(&mut self.entries[at].1, value)),
            None => {
                self.push(key, value);
                None
            }
        }
    }

    fn push(&mut self, key: Text, value: Node) -> usize {
        self.entries.push((key, value));
        let entries = &self.entries;
        if entries.len() > SCANNED || self.index.is_some() {
            let index = self.index.get_or_insert_default();
            for at in index.len()..entries.len() {
                index.insert_unique(hash(&entries[at].0), at, |&other| hash(&entries[other].0));
            }
        }
        entries.len() - 1
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let at = self.position(key)?;
        let last = self.entries.len() - 1;
        if let Some(index) = &mut self.index {
            if let Ok(slot) = index.find_entry(hash(key), |&other| other == at) {
                slot.remove();
            }
            if let Some(moved) = index.find_mut(hash(&self.entries[last].0), |&other| other == last) {
                *moved = at;
            }
        }
        Some(self.entries.swap_remove(at).1)
    }
}

impl<K: Into<Text>> FromIterator<(K, Node)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, Node)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (key, value) in entries {
            map.insert(key.into(), value);
        }
        map
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::source::Span;
    use std::collections::HashMap;

    #[test]
    fn behaves_like_a_hash_map_on_both_sides_of_the_index_threshold() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ours, mut model) = (Map::default(), HashMap::new());
        for round in 0..5000 {
            let key = random.usize(..60).to_string();
            let old = if random.usize(..5) < 2 + round / 1000 % 2 * 2 {
                (ours.remove(&key), model.remove(&key))
            } else {
                let value = round.to_string();
                (ours.insert(key.as_str().into(), Node::string(&value, Span::NONE)), model.insert(key, value))
            };
            assert_eq!(old.0.map(|node| node.text().to_owned()), old.1);
            assert_eq!(ours.len(), model.len());
        }
    }
}
