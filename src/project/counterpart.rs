//! How a build is known again among the files of another revision.

use std::path::PathBuf;

use super::Project;
use super::build::{Build, Recipe};
use super::clusters::FollowOptions;
use crate::build::helm::CHART_FILE;
use crate::gitops::{Cluster, Neighbour};
use crate::vfs::loader::{Directory, PROJECT_FILE};

impl Build {
    /// The files by which a search finds it.
    pub fn roots(&self) -> Vec<PathBuf> {
        match &self.recipe {
            Recipe::Directory { files, .. } => files.clone(),
            Recipe::Kustomization { directory } => {
                let names = self.project.loader().kustomization_names(&Directory::local(directory.clone()));
                names.into_iter().map(|name| directory.join(name)).collect()
            }
            Recipe::Chart { directory } => vec![directory.join(CHART_FILE)],
            _ if self.is_found_site() => vec![self.project.root().join(PROJECT_FILE)],
            Recipe::Cluster(own) => {
                let used = own.cluster.members.iter().take(1).flat_map(|start| start.inputs.used());
                used.filter(|file| file.starts_with(&own.cluster.start)).collect()
            }
            _ => vec![],
        }
    }

    /// The same directory as a build of its own in `then`, whose search has found the `others` and not this one.
    pub fn counterpart_in(&self, then: &Project, others: &[Build], following: FollowOptions<'_>) -> Option<Self> {
        let root = self.project.root();
        let project = if root == then.root() { then.without_streams() } else { then.at(root).without_streams() };
        let recipe = match &self.recipe {
            Recipe::Kustomization { directory } => Recipe::Kustomization { directory: directory.clone() },
            Recipe::Chart { directory } => Recipe::Chart { directory: directory.clone() },
            Recipe::Directory { directory, files } => {
                Recipe::Directory { directory: directory.clone(), files: files.clone() }
            }
            Recipe::Cluster(own) if own.composition.site.is_none() && !own.cluster.is_rooted => {
                let mut earlier = project.cluster_at(&own.first, &own.composition, following).ok()?;
                earlier.cluster = Cluster { start: own.cluster.start.clone(), ..earlier.cluster };
                Recipe::Cluster(Box::new(earlier))
            }
            _ => return None,
        };
        let mut counterpart = Self::new(&project, recipe).under_patches(self.patched_fields.clone());
        let beside = others.iter().find_map(Build::cluster).filter(|_| self.is_beside_a_cluster());
        let is_flux = self.may_be_for_flux();
        counterpart.set_neighbour(beside.map(|own| Neighbour { repositories: own.repositories.clone(), is_flux }));
        Some(counterpart)
    }
}
