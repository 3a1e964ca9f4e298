//! Finds what a `--base` or `--overlay` names: under the root, then as a path, then in the catalogue.

use std::io;
use std::path::{Path, PathBuf};

use super::listing::CatalogueKind;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Span};
use crate::base::{paths, suggest};
use crate::build::compose::overlay::Overlay;
use crate::project::Project;
use crate::project::composition::Composition;
use crate::resource::Pattern;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES, Target};
use crate::vfs::remote::{GitUrl, is_remote};
use crate::vfs::walk::{Visit, Walk};
use crate::vfs::{self, Entry};
use crate::yaml::Spanned;

/// Resolves the names in one composition.
pub struct Lookup<'a> {
    project: &'a Project,
    composition: &'a Composition,
    /// Where paths start.
    pub from: Directory,
    pub notes: Vec<String>,
}

/// A part of a base, before it is read.
enum BasePart {
    File(PathBuf),
    Kustomization(PathBuf),
}

impl<'a> Lookup<'a> {
    pub fn new(project: &'a Project, composition: &'a Composition) -> Self {
        let from = project.start_of(composition);
        Self { project, composition, from, notes: vec![] }
    }

    /// The paths that `name` may stand for, in the order in which they are tried.
    fn candidates(&self, kind: CatalogueKind, name: &str) -> Vec<PathBuf> {
        let is_name = !name.is_empty() && !name.starts_with(['.', '/']);
        let below = |root: &Path| is_name.then(|| paths::clean(&root.join(kind.directory()).join(name)));
        let path = (!name.is_empty()).then(|| paths::clean(&self.from.path.join(name)));
        [below(self.project.root()), path, below(Path::new(paths::CATALOGUE))].into_iter().flatten().collect()
    }

    fn find(&mut self, kind: CatalogueKind, name: &Spanned) -> Result<(PathBuf, Entry)> {
        let loader = self.project.loader();
        let candidates = self.candidates(kind, name.text());
        let is_absent =
            |error: &io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        let tried = candidates.iter().map(|path| (path, loader.resolve(&self.from, path)));
        let mut found = tried.filter(|(_, resolved)| !resolved.as_ref().is_err_and(is_absent));
        let Some((first, resolved)) = found.next() else {
            let entries = self.project.names_of(kind);
            let is_patch = kind == CatalogueKind::Overlays
                && self.project.names_of(CatalogueKind::Patches).iter().any(|patch| patch == name.text());
            let hint = match suggest::did_you_mean(name.text(), entries.iter().map(String::as_str)) {
                _ if is_patch => {
                    "that is a patch; list it under `components` in an overlay (`render init overlay NAME`)".to_owned()
                }
                Some(nearest) => nearest,
                None => format!("`render list` shows the {}", kind.directory()),
            };
            let message = format!("there is no {} or path named \"{}\"", kind.singular(), name.text());
            return Err(Diagnostic::error(RuleName::UnknownName, name.span, message).hint(hint));
        };
        if name.span == Span::NONE {
            loader.admit_with_repository(first);
        }
        if candidates.len() == 3 && *first == candidates[1] && loader.exists(&candidates[2]) {
            self.notes.push(format!("the path ./{0} hides the shipped {1} {0}", name.text(), kind.singular()));
        }
        resolved.map_err(|error| loader.missing_path(first, name.span, &error))
    }

    /// The files and kustomizations to start from.
    pub fn bases(&mut self) -> Result<Vec<(Spanned, Target)>> {
        let loader = self.project.loader();
        let load = |found: BasePart, span| match found {
            BasePart::File(path) => {
                Ok((Spanned::new(loader.display_path(&path), span), Target::File(loader.source_at(&path)?)))
            }
            BasePart::Kustomization(path) => {
                Ok((Spanned::new(loader.display_path(&path), span), Target::Directory(Directory::local(path))))
            }
        };
        if self.composition.bases.is_empty() {
            return self
                .default_bases()?
                .into_iter()
                .map(|path| load(BasePart::Kustomization(path), Span::NONE))
                .collect();
        }
        let mut targets = vec![];
        for name in &self.composition.bases {
            if let Some(input) = self.composition.input.as_ref()
                && name.text() == "-"
            {
                let source = loader.sources().decode(Origin::Named("<stdin>".to_owned()), &input[..])?;
                targets.push((name.clone(), Target::File(source)));
            } else if is_remote(name.text()) {
                targets.push((name.clone(), loader.target(&self.from, name)?));
            } else {
                for found in self.local_base(name)? {
                    targets.push(load(found, name.span)?);
                }
            }
        }
        Ok(targets)
    }

    /// Records what the composition would read. It goes on past faults, and fetches nothing.
    pub fn trace(&mut self) {
        let mut found = vec![];
        if self.composition.bases.is_empty() {
            found.extend(self.default_bases().into_iter().flatten().map(BasePart::Kustomization));
        }
        for name in self.composition.bases.iter().filter(|name| !is_remote(name.text())) {
            found.extend(self.local_base(name).into_iter().flatten());
        }
        for label in &self.composition.overlays {
            let name = Spanned::new(self.split_aim(label.text()).0, label.span);
            if let Ok((path, Entry::Directory)) = self.find(CatalogueKind::Overlays, &name) {
                found.push(BasePart::Kustomization(path));
            }
        }
        for found in found {
            if let BasePart::Kustomization(path) = found {
                self.project.composer.trace(Directory::local(path));
            }
        }
    }

    pub fn lacks_bases(&mut self) -> bool {
        let Composition { bases, site, .. } = self.composition;
        let is_absent = |name: &Spanned| {
            name.text() != "-"
                && !is_remote(name.text())
                && self.find(CatalogueKind::Bases, name).is_err_and(|error| error.is(RuleName::UnknownName))
        };
        site.is_none() && !bases.is_empty() && bases.iter().all(is_absent)
    }

    fn local_base(&mut self, name: &Spanned) -> Result<Vec<BasePart>> {
        let found = match self.find(CatalogueKind::Bases, name)? {
            (path, Entry::Directory) => self.expand(path, name.span)?,
            (path, _) => vec![BasePart::File(path)],
        };
        if found.is_empty() {
            let message = format!("\"{}\" holds no kustomization and no YAML or JSON files", name.text());
            return Err(Diagnostic::error(RuleName::MissingFile, name.span, message));
        }
        Ok(found)
    }

    /// The root's `bases` directory if it is a kustomization, or else each base that the shipped one names.
    fn default_bases(&self) -> Result<Vec<PathBuf>> {
        let composer = &self.project.composer;
        let own = Directory::local(self.project.root().join("bases"));
        if !composer.loader().kustomization_names(&own).is_empty() {
            return Ok(vec![own.path]);
        }
        let shipped = Directory::local(Path::new(paths::CATALOGUE).join("bases"));
        let list = composer.open(&shipped, Span::NONE)?;
        let either = |name: &Spanned| {
            let copy = composer.loader().resolve(&self.from, &own.path.join(name.text()));
            copy.map_or_else(|_| shipped.path.join(name.text()), |(path, _)| path)
        };
        Ok(list.resources.iter().map(either).collect())
    }

    /// A directory without a kustomization stands for the manifests and kustomizations below it.
    fn expand(&self, top: PathBuf, span: Span) -> Result<Vec<BasePart>> {
        let loader = self.project.loader();
        if !loader.kustomization_names(&Directory::local(top.clone())).is_empty() {
            return Ok(vec![BasePart::Kustomization(top)]);
        }
        let (mut walk, mut found) = (Walk::without_hidden(loader, &top), vec![]);
        while let Some(visit) = walk.next() {
            match visit {
                Visit::Enter(path) if KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name)) => {
                    walk.skip_directory();
                    found.push(BasePart::Kustomization(path));
                }
                Visit::File(path) if vfs::is_manifest_name(&path) => found.push(BasePart::File(path)),
                Visit::Link(link) if vfs::is_manifest_name(&link) => {
                    let target = loader.resolve_file(&self.from, &link);
                    found.extend(target.map_err(|error| loader.missing_path(&link, span, &error))?.map(BasePart::File));
                }
                Visit::Stream(path) if vfs::is_manifest_name(&path) => {
                    return Err(loader.missing_path(&path, span, &io::Error::other("it is a pipe or a device")));
                }
                Visit::Unreadable(_, error) | Visit::AbsentSubmodule(_, error) => return Err(error.at(span)),
                _ => {}
            }
        }
        Ok(found)
    }

    /// The name and the aim in `OVERLAY@RESOURCE`. A path or a URL may have an `@` of its own.
    fn split_aim<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        let is_whole = |text: &str| self.project.loader().resolve(&self.from, Path::new(text)).is_ok();
        match text.rsplit_once('@') {
            Some((name, aim))
                if !is_whole(text) && (GitUrl::parse(name).is_some() || GitUrl::parse(text).is_none()) =>
            {
                (name, Some(aim))
            }
            _ => (text, None),
        }
    }

    pub fn overlays(&mut self) -> Result<Vec<Overlay>> {
        self.composition.overlays.iter().map(|label| self.overlay(label)).collect()
    }

    fn overlay(&mut self, label: &Spanned) -> Result<Overlay> {
        let composer = &self.project.composer;
        let (name, aim) = self.split_aim(label.text());
        let refuse =
            |what: &str| Diagnostic::error(RuleName::NotAnOverlay, label.span, format!("\"{name}\" is {what}"));
        if aim == Some("") {
            return Err(Diagnostic::error(
                RuleName::Aim,
                label.span,
                format!("{} needs a resource's name after the `@`", label.text()),
            ));
        }
        let directory = match GitUrl::parse(name) {
            Some(url) => composer.loader().checkout(&url, label.span)?,
            None => match self.find(CatalogueKind::Overlays, &Spanned::new(name, label.span))? {
                (path, Entry::Directory) => Directory::local(path),
                _ => {
                    return Err(refuse("a file, not an overlay").hint(
                        "an overlay is a directory with a Component; start one with `render init overlay NAME`",
                    ));
                }
            },
        };
        let component = composer.open(&directory, label.span)?;
        if !component.is_component {
            return Err(refuse("an ordinary Kustomization, not a Component")
                .related(component.span, "it is here")
                .hint("pass it as --base"));
        }
        Ok(Overlay { label: label.clone(), component, aim: aim.map(|aim| Pattern::new(aim, label.span)).transpose()? })
    }
}
