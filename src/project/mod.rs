//! A project's root: its sites, and the names of its own and the shipped bases and overlays.

pub mod composition;
pub mod lookup;
pub mod shelves;
pub mod sites;
pub mod starter;

use crate::vfs::FileSystem;
use std::path::{Path, PathBuf};

pub const PROJECT_FILE: &str = "render.yaml";

/// The nearest directory upward that holds a `render.yaml`, or else `start`.
pub fn find_root(files: &dyn FileSystem, start: &Path) -> PathBuf {
    start.ancestors().find(|directory| files.entry(&directory.join(PROJECT_FILE)).is_ok()).unwrap_or(start).to_owned()
}
