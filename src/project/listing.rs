//! The bases, overlays and patches that a root can name: its own and the shipped ones.

use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::base::source::Span;
use crate::project::Project;
use crate::vfs::Entry;
use crate::vfs::loader::Directory;
use crate::vfs::walk::{Visit, Walk};

/// One of the three directories of a root, and of the catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum CatalogueKind {
    /// Sets of resources.
    #[serde(rename = "base")]
    Bases,
    /// Named combinations of patches.
    #[serde(rename = "overlay")]
    Overlays,
    /// Reusable changes.
    #[serde(rename = "patch")]
    Patches,
}

impl CatalogueKind {
    /// The directory's name.
    pub fn directory(self) -> &'static str {
        match self {
            Self::Bases => "bases",
            Self::Overlays => "overlays",
            Self::Patches => "patches",
        }
    }

    pub(crate) fn singular(self) -> &'static str {
        match self {
            Self::Bases => "base",
            Self::Overlays => "overlay",
            Self::Patches => "patch",
        }
    }
}

/// A line of `render list`.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Listing {
    /// What it is.
    pub kind: CatalogueKind,
    /// What to call it.
    pub name: String,
    /// `catalogue`, or its path.
    pub source: String,
    /// The first comment line of its kustomization.
    pub description: String,
    /// Whether it is used when no base is named.
    pub default: bool,
    /// Whether it uses an extension that stock kustomize refuses.
    pub extensions: bool,
}

impl Project {
    /// The directories of one kind, sorted by name. The root's own hide the shipped ones.
    pub(crate) fn paths_of(&self, kind: CatalogueKind) -> Vec<PathBuf> {
        let mut paths = self.directories_in(&self.root().join(kind.directory()));
        paths.extend(self.directories_in(&Path::new(paths::CATALOGUE).join(kind.directory())));
        paths.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
        paths.dedup_by(|a, b| a.file_name() == b.file_name());
        paths
    }

    fn directories_in(&self, parent: &Path) -> Vec<PathBuf> {
        let is_directory =
            |link: &Path| matches!(self.loader().resolve(&self.root_directory(), link), Ok((_, Entry::Directory)));
        let (mut walk, mut found) = (Walk::without_hidden(self.loader(), parent), vec![]);
        while let Some(visit) = walk.next() {
            match visit {
                Visit::Enter(path) if path != parent => {
                    walk.skip_directory();
                    found.push(path);
                }
                Visit::Link(path) if is_directory(&path) => found.push(path),
                _ => {}
            }
        }
        found
    }

    pub(crate) fn names_of(&self, kind: CatalogueKind) -> Vec<String> {
        self.paths_of(kind).iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect()
    }

    /// Every base, overlay and patch that can be named.
    pub fn list(&self) -> Vec<Listing> {
        let defaults = self.default_base_names();
        let listing = |kind: CatalogueKind, path: PathBuf| {
            let (name, directory) =
                (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), Directory::local(path));
            let opened = self.composer.open(&directory, Span::NONE);
            let extensions = opened.and_then(|kustomization| self.composer.uses_extension(&kustomization));
            let is_shipped = directory.path.starts_with(paths::CATALOGUE);
            Listing {
                kind,
                source: if is_shipped { "catalogue".to_owned() } else { self.loader().display_path(&directory.path) },
                description: self.description(&directory).unwrap_or_default(),
                default: kind == CatalogueKind::Bases && defaults.contains(&name),
                extensions: extensions.unwrap_or_default(),
                name,
            }
        };
        let kinds = [CatalogueKind::Bases, CatalogueKind::Overlays, CatalogueKind::Patches].into_iter();
        kinds.flat_map(|kind| self.paths_of(kind).into_iter().map(move |path| listing(kind, path))).collect()
    }

    fn default_base_names(&self) -> Vec<String> {
        let open = |root: &Path| self.composer.open(&Directory::local(root.join("bases")), Span::NONE).ok();
        let list = open(self.root()).or_else(|| open(Path::new(paths::CATALOGUE)));
        let entries = list.iter().flat_map(|list| &list.resources);
        entries.map(|entry| paths::clean(Path::new(entry.text())).to_string_lossy().into_owned()).collect()
    }

    fn description(&self, directory: &Directory) -> Option<String> {
        let loader = self.loader();
        let source = loader.source_at(&directory.path.join(loader.kustomization_names(directory).first()?)).ok()?;
        Some(source.text.lines().next()?.strip_prefix('#')?.trim().to_owned())
    }
}
