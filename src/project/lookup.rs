//! Finds what a `--base` or `--overlay` names: under the root, then as a path, then in the catalogue.

use std::path::{Path, PathBuf};

use super::shelves::Shelf;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Span};
use crate::base::{limits, paths, suggest};
use crate::build::compose::overlay::Overlay;
use crate::engine::Engine;
use crate::project::composition::Composition;
use crate::resource::Pattern;
use crate::vfs::loader::{Directory, Target};
use crate::vfs::remote::{self, GitUrl};
use crate::vfs::{self, Entry};
use crate::yaml::Spanned;

pub struct Lookup<'a> {
    engine: &'a Engine,
    composition: &'a Composition,
    /// Where paths start.
    pub from: Directory,
    pub notes: Vec<String>,
}

impl<'a> Lookup<'a> {
    pub fn new(engine: &'a Engine, composition: &'a Composition) -> Self {
        let from =
            if composition.site_entries { engine.root_directory() } else { engine.composer.loader.working_directory() };
        Self { engine, composition, from, notes: vec![] }
    }

    /// The paths that `name` may stand for, in the order in which they are tried.
    pub fn candidates(&self, shelf: Shelf, name: &str) -> Vec<PathBuf> {
        let is_name = !name.is_empty() && !name.starts_with(['.', '/']);
        let on_shelf = |root: &Path| is_name.then(|| paths::clean(&root.join(shelf.directory()).join(name)));
        let path = (!name.is_empty()).then(|| paths::clean(&self.from.path.join(name)));
        [on_shelf(self.engine.root()), path, on_shelf(Path::new(paths::CATALOGUE))].into_iter().flatten().collect()
    }

    fn find(&mut self, shelf: Shelf, name: &Spanned) -> Result<(PathBuf, Entry)> {
        let loader = &self.engine.composer.loader;
        let candidates = self.candidates(shelf, name.text());
        let mut found = candidates.iter().filter_map(|path| Some((path, loader.resolve(&self.from, path).ok()?)));
        let Some((first, resolved)) = found.next() else {
            let entries = self.engine.names_on(shelf);
            let is_patch = shelf == Shelf::Overlays
                && self.engine.names_on(Shelf::Patches).iter().any(|patch| patch == name.text());
            let hint = match suggest::did_you_mean(name.text(), entries.iter().map(String::as_str)) {
                _ if is_patch => {
                    "that is a patch; list it under `components` in an overlay (`render init overlay NAME`)".to_owned()
                }
                Some(nearest) => nearest,
                None => format!("`render list` shows the {}", shelf.directory()),
            };
            let message = format!("there is no {} or path named \"{}\"", shelf.singular(), name.text());
            return Err(Diagnostic::error(RuleName::UnknownName, name.span, message).hint(hint));
        };
        if candidates.len() == 3 && *first == candidates[1] && loader.entry(&candidates[2]).is_some() {
            self.notes.push(format!("the path ./{0} hides the shipped {1} {0}", name.text(), shelf.singular()));
        }
        Ok(resolved)
    }

    /// The files and kustomizations to start from.
    pub fn bases(&mut self) -> Result<Vec<(Spanned, Target)>> {
        let mut targets = vec![];
        if self.composition.bases.is_empty() {
            for path in self.default_bases()? {
                targets.push((
                    Spanned::new(self.engine.display_path(&path), Span::NONE),
                    Target::Directory(Directory::local(path)),
                ));
            }
        }
        for name in &self.composition.bases {
            let loader = &self.engine.composer.loader;
            if let Some(input) = self.composition.input.as_ref().filter(|_| name.text() == "-") {
                targets.push((
                    name.clone(),
                    Target::File(loader.sources.decode(Origin::Named("<stdin>".to_owned()), input)?),
                ));
            } else if remote::is_http(name.text()) || GitUrl::parse(name.text()).is_some() {
                targets.push((name.clone(), loader.target(&self.from, name)?));
            } else {
                let (path, entry) = self.find(Shelf::Bases, name)?;
                let before = targets.len();
                self.expand(path, &entry, name.span, 0, &mut targets)?;
                if targets.len() == before {
                    let message = format!("\"{}\" holds no kustomization and no YAML or JSON files", name.text());
                    return Err(Diagnostic::error(RuleName::MissingFile, name.span, message));
                }
            }
        }
        Ok(targets)
    }

    /// The root's `bases` directory if it is a kustomization, or else each base that the shipped one names.
    pub fn default_bases(&self) -> Result<Vec<PathBuf>> {
        let composer = &self.engine.composer;
        let own = Directory::local(self.engine.root().join("bases"));
        if !composer.loader.kustomization_names(&own).is_empty() {
            return Ok(vec![own.path]);
        }
        let shipped = Directory::local(Path::new(paths::CATALOGUE).join("bases"));
        let list = composer.open(&shipped, Span::NONE)?;
        let either = |name: &Spanned| {
            let copy = composer.loader.resolve(&self.from, &own.path.join(name.text()));
            copy.map_or_else(|_| shipped.path.join(name.text()), |(path, _)| path)
        };
        Ok(list.resources.iter().map(either).collect())
    }

    /// A directory without a kustomization stands for the manifests in it and below it.
    fn expand(
        &self,
        path: PathBuf,
        entry: &Entry,
        span: Span,
        depth: usize,
        targets: &mut Vec<(Spanned, Target)>,
    ) -> Result<()> {
        let loader = &self.engine.composer.loader;
        let (name, directory) = (Spanned::new(self.engine.display_path(&path), span), Directory::local(path));
        if *entry != Entry::Directory {
            targets.push((name, Target::File(loader.source_at(&directory.path)?)));
        } else if !loader.kustomization_names(&directory).is_empty() {
            targets.push((name, Target::Directory(directory)));
        } else if depth < limits::INCLUDE_DEPTH {
            let children =
                loader.list(&directory.path).map_err(|error| loader.missing(&self.from, name.text(), span, &error))?;
            for child in children.iter().filter(|child| !vfs::is_hidden(child)) {
                match loader.resolve(&directory, child) {
                    // A linked directory could lead back to this one.
                    Ok((path, Entry::Directory)) if path == *child => {
                        self.expand(path, &Entry::Directory, span, depth + 1, targets)?
                    }
                    Ok((path, file @ Entry::File(_))) if vfs::is_manifest_name(child) => {
                        self.expand(path, &file, span, depth, targets)?
                    }
                    Err(error) if vfs::is_manifest_name(child) => {
                        return Err(loader.missing(&self.from, &self.engine.display_path(child), span, &error));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The name and the aim in `OVERLAY@RESOURCE`. A path or a URL may have an `@` of its own.
    pub fn split_aim<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        let is_whole = |text: &str| self.engine.composer.loader.resolve(&self.from, Path::new(text)).is_ok();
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
        let composer = &self.engine.composer;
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
            Some(url) => composer.loader.checkout(&url, label.span)?,
            None => match self.find(Shelf::Overlays, &Spanned::new(name, label.span))? {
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
