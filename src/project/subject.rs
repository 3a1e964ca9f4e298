//! What a command that looks at many builds is pointed at.

use std::path::{Path, PathBuf};

use super::composition::Composition;
use crate::vfs;

/// What the user asks about. A search turns it into builds.
pub enum Subject {
    /// Bases with overlays, or a cluster.
    Composition(Composition),
    /// Every site of the root.
    Sites,
    /// A file, a kustomization, or a directory to search for both, for sites and for clusters.
    Path(PathBuf),
    /// Like a directory given as `Path`, with its hidden sites and kustomizations too.
    Repository(PathBuf),
    /// Manifests from standard input.
    Input(Vec<u8>),
}

impl Subject {
    /// Manifests from a stream, read up to the limit on file size.
    pub fn input(stream: impl std::io::Read) -> std::io::Result<Self> {
        vfs::read_limited(stream, 0).map(Self::Input)
    }

    /// The file or directory that is searched.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Path(path) | Self::Repository(path) => Some(path),
            Self::Composition(_) | Self::Sites | Self::Input(_) => None,
        }
    }
}
