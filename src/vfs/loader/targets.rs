//! Follows an entry of `resources` or `components` to a file, a directory, a remote or the catalogue.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Directory, Loader, PROJECT_FILE};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Source;
use crate::vfs::inputs::Input;
use crate::vfs::remote::{self, GitUrl};
use crate::vfs::{self, Entry};
use crate::yaml::Spanned;

/// What an entry under `resources` turned out to be.
pub enum Target {
    File(Arc<Source>),
    Directory(Directory),
}

impl Loader {
    /// Follows an entry of `resources` or `components`.
    pub fn target(&self, from: &Directory, reference: &Spanned) -> Result<Target> {
        let (name, span) = (reference.text(), reference.span);
        if remote::is_http(name) {
            return self.web_target(from, reference);
        }
        match (self.resolve(from, Path::new(name)), GitUrl::parse(name)) {
            (Ok((path, Entry::File(_))), _) => {
                let (origin, bytes) = self.read_allowed(from, path, reference)?;
                self.sources().decode(origin, bytes).map(Target::File)
            }
            (_, Some(url)) => self.checkout(&url, span).map(Target::Directory),
            (Ok(_), None) if Path::new(name).is_absolute() || name.is_empty() => Err(Diagnostic::error(
                RuleName::OutsideRoot,
                span,
                format!("\"{name}\" must be a path relative to this file"),
            )),
            (Ok((path, _)), None) if from.checkout.as_ref().is_some_and(|checkout| !path.starts_with(checkout)) => {
                Err(Diagnostic::error(RuleName::OutsideRoot, span, format!("\"{name}\" leads outside its repository")))
            }
            (Ok((path, _)), None) => Ok(Target::Directory(Directory {
                path: self.own_copy(&path).unwrap_or(path),
                checkout: from.checkout.clone(),
            })),
            (Err(error), None) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.missing(from, name, span, &error))
            }
            (Err(error), None) => match self.shipped(&paths::clean(&from.path.join(name))) {
                Some(path) => Ok(Target::Directory(Directory::local(path))),
                None => Err(self.missing(from, name, span, &error)),
            },
        }
    }

    /// The local kustomization that [`Self::target`] would give. Nothing is read or fetched.
    pub fn local_directory(&self, from: &Directory, reference: &Spanned) -> Option<Directory> {
        let name = reference.text();
        let found = self.resolve(from, Path::new(name));
        let path = match found {
            _ if remote::is_remote(name) => return None,
            Ok((path, Entry::Directory)) => self.own_copy(&path).unwrap_or(path),
            Ok(_) => return None,
            Err(_) => self.shipped(&paths::clean(&from.path.join(name)))?,
        };
        Some(Directory::local(path))
    }

    /// An HTTP(S) URL is a file of manifests or, failing that, a repository.
    fn web_target(&self, from: &Directory, reference: &Spanned) -> Result<Target> {
        let name = reference.text();
        let address = name.split('?').next().unwrap_or_default();
        let url = match GitUrl::parse(name) {
            Some(url) if !vfs::is_manifest_name(Path::new(address)) => url,
            _ => return self.source(from, reference).map(Target::File),
        };
        let holds_manifests = |source: &Arc<Source>| {
            self.documents(source)
                .is_ok_and(|documents| documents.first().is_some_and(|first| first.get("kind").is_some()))
        };
        match (!self.has_cached(&url)).then(|| self.source(from, reference)) {
            Some(Ok(source)) if holds_manifests(&source) => return Ok(Target::File(source)),
            Some(Err(waiting)) if waiting.lack().is_some() && self.is_listing() => return Err(waiting),
            _ => self.withdraw_file(name),
        }
        self.checkout(&url, reference.span).map(Target::Directory)
    }

    /// The catalogue's directory that stands in for a missing one under the root.
    fn shipped(&self, missing: &Path) -> Option<PathBuf> {
        // Which directory is the root depends on where these are.
        for above in missing.ancestors() {
            self.inputs.add(Input::Missing(above.join(PROJECT_FILE)));
        }
        let path = Path::new(paths::CATALOGUE).join(missing.strip_prefix(self.root.as_ref()?).ok()?);
        matches!(self.entry(&path), Ok(Entry::Directory)).then_some(path)
    }

    /// The root's unchanged copy of a shipped patch. Using it makes the two count as one shared patch.
    fn own_copy(&self, shipped: &Path) -> Option<PathBuf> {
        let inside = shipped.strip_prefix(paths::CATALOGUE).ok().filter(|inside| inside.starts_with("patches"))?;
        let copy = self.root.as_ref()?.join(inside);
        let same = |file: &PathBuf| {
            let theirs = file.file_name().and_then(|name| self.bytes_at(&copy.join(name)).ok());
            theirs.is_some() && theirs == self.bytes_at(file).ok()
        };
        self.list(shipped).ok()?.iter().all(same).then_some(copy)
    }
}
