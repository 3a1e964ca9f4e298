//! Remembers results for the length of one run.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

/// Results by their key, which all threads share.
pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn keys(&self) -> Vec<K>
    where
        K: Clone,
    {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).keys().cloned().collect()
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    /// No lock is held while `make` runs, since it may wait for other workers that need this memo.
    /// Two threads may therefore both make a value; both get the one that was stored first.
    pub fn get_or_make<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(known) = self.get(&key) {
            return Ok(known);
        }
        let made = make()?;
        Ok(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(made).clone())
    }
}

/// For work that reaches outside the process, and so must not be done twice. A failure is kept too.
pub struct Once<K, V>(Memo<K, Arc<OnceLock<V>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Memo::default())
    }
}

impl<K: Hash + Eq, V: Clone> Once<K, V> {
    /// Others who want the same key wait, so `make` may not hand work to the pool of threads.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        let Ok(cell) = self.0.get_or_make(key, || Ok::<_, Infallible>(Arc::default()));
        cell.get_or_init(make).clone()
    }
}
