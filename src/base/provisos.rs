//! What a whole run has had to do without, or has taken as it found it. Every report ends with these.

use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock};

use super::secrets::conceal_fields;

/// One such thing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Proviso {
    pub kind: ProvisoKind,
    pub name: String,
    pub detail: String,
}

/// What is to be said of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProvisoKind {
    /// The cache lacks it.
    Missing,
    /// The values of this release were not held to its chart's schema. The detail says why.
    UncheckedValues,
    /// It floats, or a local copy stands for it. The detail is the revision that was used.
    Revision,
}

conceal_fields!(Proviso { name, detail; kind });

/// Those of one run.
#[derive(Default)]
pub struct Provisos(RwLock<BTreeSet<Proviso>>);

impl Provisos {
    pub fn add(&self, kind: ProvisoKind, name: &str, detail: &str) {
        let proviso = Proviso { kind, name: name.to_owned(), detail: detail.to_owned() };
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(proviso);
    }

    pub fn withdraw(&self, name: &str) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).retain(|proviso| proviso.name != name);
    }

    pub fn all(&self) -> BTreeSet<Proviso> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
