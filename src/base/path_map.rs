//! Maps and sets for the thousands of paths of a repository. They hash a path's bytes at once, where
//! the standard ones go through its components.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

use super::paths::is_plain;

/// Two paths are one key if their components are equal.
#[derive(Clone)]
pub struct PathMap<V>(HashTable<(PathBuf, V)>);

/// The keys of a [`PathMap`].
#[derive(Clone, Default)]
pub struct PathSet(PathMap<()>);

/// The one spelling that all equal paths share.
fn spelling(path: Cow<'_, Path>) -> Cow<'_, Path> {
    if is_plain(&path) { path } else { Cow::Owned(path.components().collect()) }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn hash(spelt: &[u8]) -> u64 {
    FxBuildHasher.hash_one(spelt)
}

impl<V> Default for PathMap<V> {
    fn default() -> Self {
        Self(HashTable::new())
    }
}

impl<V> PathMap<V> {
    fn find(&self, spelt: &[u8]) -> Option<&V> {
        self.0.find(hash(spelt), |(known, _)| bytes(known) == spelt).map(|(_, value)| value)
    }

    fn entry(&mut self, spelt: &Path) -> Entry<'_, (PathBuf, V)> {
        self.0.entry(hash(bytes(spelt)), |(known, _)| bytes(known) == bytes(spelt), |(known, _)| hash(bytes(known)))
    }

    pub fn get(&self, path: &Path) -> Option<&V> {
        self.find(bytes(&spelling(path.into())))
    }

    pub fn contains_key(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    pub fn insert(&mut self, path: PathBuf, value: V) {
        let spelt = spelling(path.into()).into_owned();
        self.entry(&spelt).insert((spelt, value));
    }

    pub fn get_or_default(&mut self, path: &Path) -> &mut V
    where
        V: Default,
    {
        let spelt = spelling(path.into());
        &mut self.entry(&spelt).or_insert_with(|| (spelt.into_owned(), V::default())).into_mut().1
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Path, &V) -> bool) {
        self.0.retain(|(path, value)| is_kept(path, value));
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&PathBuf, &V)> {
        self.0.iter().map(|(path, value)| (path, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &PathBuf> {
        self.iter().map(|(path, _)| path)
    }
}

impl<V> Extend<(PathBuf, V)> for PathMap<V> {
    fn extend<I: IntoIterator<Item = (PathBuf, V)>>(&mut self, entries: I) {
        for (path, value) in entries {
            self.insert(path, value);
        }
    }
}

impl<V> FromIterator<(PathBuf, V)> for PathMap<V> {
    fn from_iter<I: IntoIterator<Item = (PathBuf, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

impl PathSet {
    pub fn is_empty(&self) -> bool {
        self.0.0.is_empty()
    }

    pub fn insert(&mut self, path: PathBuf) {
        self.0.insert(path, ());
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// Whether it contains `path` or a directory above that.
    pub fn covers(&self, path: &Path) -> bool {
        if !(is_plain(path) && path.is_absolute()) {
            return path.ancestors().any(|above| self.contains(above));
        }
        let ends = memchr::memchr_iter(b'/', bytes(path)).map(|slash| slash.max("/".len()));
        ends.chain([bytes(path).len()]).any(|end| self.0.find(&bytes(path)[..end]).is_some())
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }
}

impl Extend<PathBuf> for PathSet {
    fn extend<I: IntoIterator<Item = PathBuf>>(&mut self, paths: I) {
        self.0.extend(paths.into_iter().map(|path| (path, ())));
    }
}

impl<P: Into<PathBuf>> FromIterator<P> for PathSet {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().map(|path| (path.into(), ())).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_set_answers_as_one_of_components_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut path = || -> PathBuf {
            let steps = ["/a", "/a", "/ab", "b", "/", ".", "/.", "/..", "/.git", "/é"];
            (0..random.usize(..5)).map(|_| *random.choice(&steps).unwrap()).collect::<String>().into()
        };
        let (mut contained, mut covered) = (0, 0);
        for _ in 0..5000 {
            let usual = BTreeSet::from([path(), path(), path()]);
            let (ours, asked) = (usual.iter().collect::<PathSet>(), path());
            assert_eq!(ours.iter().cloned().collect::<BTreeSet<_>>(), usual);
            assert_eq!(ours.contains(&asked), usual.contains(&asked), "{asked:?} in {usual:?}");
            assert_eq!(ours.covers(&asked), asked.ancestors().any(|up| usual.contains(up)), "{asked:?} in {usual:?}");
            contained += usize::from(ours.contains(&asked));
            covered += usize::from(ours.covers(&asked));
        }
        assert!(contained > 200 && covered > contained + 200 && covered < 4000);
    }
}
