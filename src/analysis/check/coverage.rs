//! How many resources were judged as the API server would judge them, and which were not.

use std::collections::BTreeMap;

use crate::base::secrets::{Conceal, Secrets};
use crate::k8s::Id;
use crate::server::Gap;

/// What a check did and did not look at. A resource counts once in each build that holds it.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// How many were judged in full.
    pub checked: usize,
    /// How many were not, by the reason and then by kind, written like `Cart.example.org`.
    pub gaps: BTreeMap<Gap, BTreeMap<String, usize>>,
}

impl Conceal for Coverage {
    fn conceal(&mut self, secrets: &Secrets) {
        for kinds in self.gaps.values_mut() {
            for (kind, count) in std::mem::take(kinds) {
                *kinds.entry(kind.concealed(secrets)).or_default() += count;
            }
        }
    }
}

impl Coverage {
    /// How many resources were not judged, or not in full.
    pub fn not_checked(&self) -> usize {
        self.gaps.values().flat_map(BTreeMap::values).sum()
    }

    pub(crate) fn count(&mut self, id: &Id, gap: Option<Gap>) {
        let Some(gap) = gap else { return self.checked += 1 };
        let kind = if id.group.is_empty() { id.kind.to_string() } else { format!("{}.{}", id.kind, id.group) };
        *self.gaps.entry(gap).or_default().entry(kind).or_default() += 1;
    }

    /// For a resource that was counted as checked, before a later rule met something that it cannot read.
    pub(crate) fn recount(&mut self, id: &Id, gap: Gap) {
        self.checked = self.checked.saturating_sub(1);
        self.count(id, Some(gap));
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.checked += other.checked;
        for (gap, kinds) in other.gaps {
            let own = self.gaps.entry(gap).or_default();
            for (kind, count) in kinds {
                *own.entry(kind).or_default() += count;
            }
        }
    }
}
