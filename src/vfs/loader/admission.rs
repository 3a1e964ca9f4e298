//! Widens what a run may read. A path from a file goes to none of these but [`Loader::admit_tracked`].

use std::path::Path;
use std::sync::Arc;

use super::Loader;
use crate::base::paths;
use crate::vfs::Disk;

impl Loader {
    /// For what a flag names, and for what this run has fetched. `path` starts at the working directory.
    pub fn admit(&self, path: &Path) {
        if let Some(boundary) = &self.store.boundary {
            boundary.admit(&self.sources().working_directory().join(path));
        }
    }

    /// A handle on the disk in any revision. What it reads is no input of a build.
    pub fn on_disk(&self) -> Self {
        self.at(Arc::new(Disk)).without_streams()
    }

    /// For a build that a flag names, which may use all of its repository.
    pub fn admit_with_repository(&self, path: &Path) {
        if let Some(boundary) = self.store.boundary.as_ref()
            && !path.starts_with(paths::CATALOGUE)
        {
            boundary.admit_repository_of(&boundary.admit(&self.sources().working_directory().join(path)));
        }
    }

    /// For what `render.yaml` names in another checkout. `path` is absolute, and holds no links.
    pub fn admit_tracked(&self, path: &Path) {
        for boundary in self.store.boundary.iter() {
            boundary.admit_tracked(path);
        }
    }

    /// Whether git may clone a repository on this machine. A bare one may be a pull request's own work.
    pub(super) fn may_clone(&self, repository: &Path) -> bool {
        let Some(boundary) = self.store.boundary.as_ref().filter(|boundary| boundary.has_repository()) else {
            return true;
        };
        let top = if repository.ends_with(".git") { repository.parent().unwrap_or(repository) } else { repository };
        top.canonicalize().is_ok_and(|top| top.join(".git").exists() && boundary.judge(&top).is_ok())
    }
}
