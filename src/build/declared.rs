//! The builds of a cluster as they were asked for, which its resources alone do not show.

use std::sync::Arc;

use crate::resource::Resource;
use crate::yaml::escapes::may_spell;

/// A Kustomization, a ResourceSet, an Application or a generator of those, or else the start, with what came of it.
pub struct DeclaredBuild {
    pub name: String,
    /// `None` for a start that someone applies by hand.
    pub declaration: Option<Arc<Resource>>,
    /// Whether a generator made the declaration, which is then in no rendering.
    pub is_generated: bool,
    /// The cluster that holds the declaration, and the one that gets the resources. The start's own is empty.
    pub home: String,
    pub destination: String,
    pub resources: Vec<Arc<Resource>>,
    pub facts: BuildFacts,
}

/// Some of the builds of a cluster, in a list that is cheap to share.
pub type Builds = Arc<[Arc<DeclaredBuild>]>;

/// What was learnt while a build was made, and a rule cannot find out again.
#[derive(Clone, Default)]
pub struct BuildFacts {
    /// What it may hold besides its resources. `None` if it was made in full.
    pub unmade: Option<Unmade>,
    /// `sources` in `render.yaml` has its source by kind and name, so the cluster has that even if git does not.
    pub has_listed_source: bool,
    /// For an Application whose cluster is on record: the name of that, and its server if we have it.
    pub recorded_cluster: Option<(String, Option<String>)>,
}

/// What is known of a build that could not be made.
#[derive(Clone)]
pub enum Unmade {
    Unknown,
    /// Its `path` leads nowhere, so it holds nothing.
    NoDirectory,
    /// The texts of all the files that it reads. None of them leads to another build.
    Files(Arc<[String]>),
}

impl Unmade {
    pub fn may_hold(&self, kind: &str) -> bool {
        let word = match kind {
            // Every kustomization spells this, and Flux's own would lead to another build.
            "Kustomization" => return matches!(self, Self::Unknown),
            // A generator makes one without its kind.
            "ConfigMap" | "Secret" => &kind[1..],
            _ => kind,
        };
        matches!(self, Self::Unknown) || self.spells(word)
    }

    /// Whether one of its files is known to have this word.
    pub fn spells(&self, word: &str) -> bool {
        matches!(self, Self::Files(texts) if texts.iter().any(|text| may_spell(text, &[word])))
    }
}
