//! The states that a resource has passed through, so that two copies can find the last one they shared.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Resource, Write};
use crate::base::source::Span;
use crate::yaml::Node;

/// Names a checkpoint: the kustomization that it ends, and the resource's position there.
pub type Stamp = (Span, usize);

/// A resource as one kustomization left it.
pub struct Checkpoint {
    pub stamp: Stamp,
    pub body: Node,
    /// Several, if that kustomization merged copies.
    pub parents: Vec<Arc<Checkpoint>>,
}

/// The checkpoints that lie behind a resource.
#[derive(Clone, Default)]
pub struct Ancestry {
    /// The newest checkpoint of each copy that was merged in.
    heads: Vec<Arc<Checkpoint>>,
    /// Those, and all before them.
    known: FxHashSet<Stamp>,
}

impl Ancestry {
    pub fn heads(&self) -> &[Arc<Checkpoint>] {
        &self.heads
    }

    pub fn add(&mut self, heads: &[Arc<Checkpoint>]) {
        let unknown: Vec<_> = heads.iter().filter(|head| !self.known.contains(&head.stamp)).cloned().collect();
        let mut unvisited: Vec<_> = unknown.iter().collect();
        while let Some(checkpoint) = unvisited.pop() {
            if self.known.insert(checkpoint.stamp) {
                unvisited.extend(&checkpoint.parents);
            }
        }
        self.heads.extend(unknown);
    }

    /// The checkpoints that both this and `heads` come from, without those that a later one of them includes.
    pub fn latest_shared_with(&self, heads: &[Arc<Checkpoint>]) -> Vec<Arc<Checkpoint>> {
        let (mut shared, mut seen) = (vec![], FxHashSet::default());
        let mut unvisited: Vec<_> = heads.iter().rev().collect();
        while let Some(checkpoint) = unvisited.pop() {
            if !seen.insert(checkpoint.stamp) {
                continue;
            } else if self.known.contains(&checkpoint.stamp) {
                shared.push(checkpoint.clone());
            } else {
                unvisited.extend(checkpoint.parents.iter().rev());
            }
        }
        if shared.len() > 1 {
            let mut earlier = Self::default();
            for checkpoint in shared.iter() {
                earlier.add(&checkpoint.parents);
            }
            shared.retain(|checkpoint| !earlier.known.contains(&checkpoint.stamp));
        }
        shared
    }
}

/// A resource's ancestry, and the checkpoint to which each write in its log belongs.
#[derive(Clone, Default)]
pub struct Lineage {
    pub ancestry: Ancestry,
    /// For each write of the log, the first checkpoint that holds it. The newest writes have none yet.
    sealed_in: Vec<Option<Stamp>>,
}

impl Resource {
    pub fn has_changed_since_checkpoint(&self) -> bool {
        self.log.len() > self.lineage.sealed_in.len() || self.lineage.ancestry.heads.len() > 1
    }

    pub fn add_checkpoint(&mut self, stamp: Stamp) {
        let Lineage { ancestry, sealed_in } = &mut self.lineage;
        sealed_in.resize(self.log.len(), None);
        for sealed in sealed_in.iter_mut() {
            *sealed = sealed.or(Some(stamp));
        }
        let parents = std::mem::take(&mut ancestry.heads);
        ancestry.heads.push(Arc::new(Checkpoint { stamp, body: self.body.clone(), parents }));
        ancestry.known.insert(stamp);
    }

    /// Its writes that another copy of the same document does not have.
    pub fn writes_unknown_to(&self, other: &Self) -> Vec<(&Write, Option<Stamp>)> {
        let stamps = self.lineage.sealed_in.iter().copied().chain(std::iter::repeat(None));
        let is_known = |stamp: &Option<Stamp>| stamp.is_some_and(|stamp| other.lineage.ancestry.known.contains(&stamp));
        self.log.iter().zip(stamps).filter(|(_, stamp)| !is_known(stamp)).collect()
    }

    /// Takes on the writes and checkpoints of a copy whose body has been merged into this one.
    pub fn inherit_history(&mut self, copy: &Self) {
        self.lineage.sealed_in.resize(self.log.len(), None);
        for (write, stamp) in copy.writes_unknown_to(self) {
            self.log.push(write.clone());
            self.lineage.sealed_in.push(stamp);
        }
        self.lineage.ancestry.add(copy.lineage.ancestry.heads());
    }
}
