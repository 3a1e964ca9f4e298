//! The library's entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use crate::base::diagnostic::{self, Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::{Location, Span};
use crate::build::compose::finish::{self, Settings};
use crate::build::compose::{Accumulation, Composer, Scope};
use crate::build::options::Options;
use crate::build::rendering::{Attribution, Rendering};
use crate::project::composition::Composition;
use crate::project::{self, lookup::Lookup};
use crate::resource::{Author, Resource};
use crate::vfs::loader::{Directory, Loader, Target};
use crate::vfs::remote::GitUrl;
use crate::vfs::{self, Entry, FileSystem};
use crate::yaml::Spanned;

/// Loads, composes and explains. It neither prints nor exits, and reads each file at most once.
pub struct Engine {
    pub(crate) composer: Composer,
    root: PathBuf,
}

impl Engine {
    /// An engine for a project. `working_directory` is absolute and free of links; `root` defaults
    /// to the nearest directory upward with a `render.yaml`, or else the working directory.
    pub fn new(
        files: Arc<dyn FileSystem>,
        working_directory: PathBuf,
        root: Option<&Path>,
        options: Options,
    ) -> Result<Self> {
        let root = match root.map(|root| (root, vfs::resolve(|path| files.entry(path), &working_directory, root))) {
            None => project::find_root(&*files, &working_directory),
            Some((_, Ok((root, Entry::Directory)))) => root,
            Some((root, _)) => {
                return Err(Diagnostic::error(
                    RuleName::MissingFile,
                    Span::NONE,
                    format!("the root {} is not a directory", root.display()),
                ));
            }
        };
        Ok(Self::without_catalogue(files, working_directory, options).rooted_at(root))
    }

    fn rooted_at(mut self, root: PathBuf) -> Self {
        self.composer.loader.root = Some(root.clone());
        Self { root, ..self }
    }

    /// An engine like this one for another project among the same files.
    pub(crate) fn for_project(&self, root: PathBuf) -> Self {
        let Composer { loader, options, .. } = &self.composer;
        Self::without_catalogue(loader.files.clone(), loader.working_directory().path, options.clone()).rooted_at(root)
    }

    /// An engine that behaves as kustomize does: the catalogue never stands in for a missing directory.
    pub fn without_catalogue(files: Arc<dyn FileSystem>, working_directory: PathBuf, options: Options) -> Self {
        let loader = Loader::new(files, working_directory.clone(), !options.unrestricted_loading);
        Self { composer: Composer::new(loader, options), root: working_directory }
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn root_directory(&self) -> Directory {
        Directory::local(self.root.clone())
    }

    /// The file and line of a span; `None` for what came from no file.
    pub fn locate(&self, span: Span) -> Option<Location> {
        self.composer.loader.sources.locate(span)
    }

    /// Who wrote the value at `span` of `resource`.
    pub(crate) fn attribute(
        &self,
        rendering: &Rendering,
        resource: &Resource,
        author: Author,
        span: Span,
    ) -> Attribution {
        let (file, line) = self.locate(span).map(|location| (location.file, location.line)).unzip();
        Attribution { overlay: rendering.overlay_of(author, resource), file, line }
    }

    /// `path` as messages show it: relative to the working directory where that is possible.
    pub fn display_path(&self, path: &Path) -> String {
        self.composer.loader.sources.display_path(path)
    }

    /// What `kustomize build` prints for a directory or a repository URL.
    pub fn build(&self, target: &str) -> Result<Rendering> {
        let loader = &self.composer.loader;
        let here = loader.working_directory();
        let directory = match (loader.resolve(&here, Path::new(target)), GitUrl::parse(target)) {
            (Ok((path, Entry::Directory)), _) => Directory::local(path),
            (_, Some(url)) => loader.checkout(&url, Span::NONE)?,
            (Ok(_), None) => {
                return Err(Diagnostic::error(
                    RuleName::MissingFile,
                    Span::NONE,
                    format!("\"{target}\" is a file, not a directory"),
                )
                .hint("name the directory that holds the kustomization.yaml"));
            }
            (Err(error), None) => return Err(loader.missing(&here, target, Span::NONE, &error)),
        };
        self.build_directory(&directory)
    }

    /// Earlier output as it stands: a file, or a directory of files. Paths start at the working directory.
    pub fn read_output(&self, path: &Path) -> Result<Rendering> {
        let loader = &self.composer.loader;
        let here = loader.working_directory();
        let missing = |error| loader.missing(&here, &self.display_path(&here.path.join(path)), Span::NONE, &error);
        let mut files = vec![];
        match loader.resolve(&here, path).map_err(missing)? {
            (directory, Entry::Directory) => {
                files = loader.list(&directory).map_err(missing)?;
                files.retain(|file| vfs::is_manifest_name(file) && !vfs::is_hidden(file));
            }
            (file, _) => files.push(file),
        }
        let mut output = Rendering::default();
        for file in &files {
            output.resources.extend(Rendering::as_kubectl_reads(&*loader.source_at(file)?, true)?.resources);
        }
        Ok(output)
    }

    pub(crate) fn build_directory(&self, directory: &Directory) -> Result<Rendering> {
        let (kustomization, includes) = (self.composer.open(directory, Span::NONE)?, AtomicUsize::new(0));
        let mut built = Accumulation::default();
        let settings = Settings::of(&kustomization, &mut built.draft.warnings)?;
        let top = Scope::top(&includes, settings.tracks_origins());
        self.composer.accumulate(&kustomization, &mut built, top.enter(directory, &Spanned::new(".", Span::NONE))?)?;
        self.finish(built, settings, vec![], vec![])
    }

    /// Applies the overlays to the bases. No rule is checked; see [`Rendering::check`].
    pub fn render(&self, composition: &Composition) -> Result<Rendering> {
        let mut lookup = Lookup::new(self, composition);
        let composed = self.compose(&mut lookup);
        let names = composition.overlays.iter().map(|overlay| overlay.text().to_owned()).collect();
        match composed {
            Ok((built, settings)) => self.finish(built, settings, names, lookup.notes),
            Err(error) => Err(lookup.notes.into_iter().fold(error, |error, note| error.related(Span::NONE, note))),
        }
    }

    fn compose(&self, lookup: &mut Lookup<'_>) -> Result<(Accumulation, Settings)> {
        let (overlays, bases) = (lookup.overlays()?, lookup.bases()?);
        let (mut built, includes) = (Accumulation::default(), AtomicUsize::new(0));
        // A lone kustomization is the outermost one, so its order and metadata hold.
        let settings = match &bases[..] {
            [(name, Target::Directory(only))] => {
                Settings::of(&*self.composer.open(only, name.span)?, &mut built.draft.warnings)?
            }
            _ => Settings::default(),
        };
        let top = Scope::top(&includes, settings.tracks_origins());
        self.composer.include_targets(&lookup.from, &bases, &mut built, &top)?;
        self.composer.apply_overlays(&overlays, &mut built, &top)?;
        Ok((built, settings))
    }

    fn finish(
        &self,
        built: Accumulation,
        settings: Settings,
        overlays: Vec<String>,
        notes: Vec<String>,
    ) -> Result<Rendering> {
        let (resources, warnings) = finish::finish(built, settings, &self.composer.options)?;
        Ok(Rendering { resources, warnings: diagnostic::distinct(warnings), overlays, notes })
    }
}
