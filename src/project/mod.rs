//! A project's root: its sites, the names of its bases and overlays, and the builds below a path.

#[cfg(test)]
mod affected_tests;
pub mod build;
pub mod composition;
pub mod listing;
mod lookup;
pub mod search;
pub mod sites;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::build::options::Options;
use crate::vfs::loader::{Directory, Loader, PROJECT_FILE};
use crate::vfs::{Entry, FileSystem};

/// Cheap to clone: clones share what has been read and built.
#[derive(Clone)]
pub struct Project {
    root: Arc<Path>,
    composer: Composer,
}

impl Project {
    /// A project at the working directory, in which the catalogue never stands in for a missing directory.
    pub fn without_catalogue(files: Arc<dyn FileSystem>, working_directory: PathBuf, options: Options) -> Self {
        let loader = Loader::new(files, working_directory.clone(), !options.unrestricted_loading);
        Self { root: working_directory.into(), composer: Composer::new(loader, options) }
    }

    /// The project at `given`, or else at the nearest directory upward with a `render.yaml`, or else here.
    pub fn find(&self, given: Option<&Path>) -> Result<Self> {
        let here = self.loader().working_directory();
        let Some(given) = given else {
            let nearest = here.path.ancestors().find(|directory| self.loader().exists(&directory.join(PROJECT_FILE)));
            return Ok(self.at(nearest.unwrap_or(&here.path)));
        };
        let Ok((root, Entry::Directory)) = self.loader().resolve(&here, given) else {
            let message = format!("the root {} is not a directory", given.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message));
        };
        Ok(self.at(&root))
    }

    /// Another project among the same files.
    fn at(&self, root: &Path) -> Self {
        Self { root: root.into(), composer: self.composer.with_root(root) }
    }

    /// The same project, with a record of inputs of its own.
    fn recording(&self) -> Self {
        Self { root: self.root.clone(), composer: self.composer.recording() }
    }

    fn without_streams(&self) -> Self {
        Self { root: self.root.clone(), composer: self.composer.without_streams() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn root_directory(&self) -> Directory {
        Directory::local(self.root.to_path_buf())
    }

    pub fn loader(&self) -> &Loader {
        self.composer.loader()
    }

    pub fn composer(&self) -> &Composer {
        &self.composer
    }
}
