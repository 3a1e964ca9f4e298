//! One type for everything that can be rendered, and the one way to render it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::composition::Composition;
use super::lookup::Lookup;
use super::sites::Site;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Source, Span};
use crate::build::rendering::Rendering;
use crate::resource::{Size, copied_secrets, read};
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Directory, PROJECT_FILE};
use crate::vfs::remote::GitUrl;
use crate::vfs::{self, Entry};

pub struct Build {
    pub project: Project,
    pub recipe: Recipe,
}

pub enum Recipe {
    Site(Site),
    /// Bases and overlays from the command line.
    Composition(Composition),
    Kustomization {
        directory: PathBuf,
        /// Whether the user named it, where a search might have found it.
        was_named: bool,
    },
    /// The plain files of one directory, of which some may be no manifests.
    Directory {
        directory: PathBuf,
        files: Vec<PathBuf>,
    },
    /// Plain files that the user named, which would be applied together.
    Files(Vec<PathBuf>),
    /// Manifests from standard input.
    Input(Vec<u8>),
    /// What should have led to builds, and could not be read.
    Unreadable {
        path: PathBuf,
        error: Diagnostic,
    },
    /// What a search did not look into, and says so.
    Skipped {
        path: PathBuf,
        warning: Diagnostic,
    },
}

/// Neither part is there if the build turns out to be nothing that could be deployed.
#[derive(Default)]
pub struct Outcome {
    pub rendering: Option<Rendering>,
    /// Why there is no rendering, or why a file is missing from it.
    pub problems: Vec<Diagnostic>,
}

impl From<Result<Rendering>> for Outcome {
    fn from(result: Result<Rendering>) -> Self {
        match result {
            Ok(rendering) => Self { rendering: Some(rendering), problems: vec![] },
            Err(error) => Self { rendering: None, problems: vec![error] },
        }
    }
}

impl Build {
    pub fn render(&self) -> Outcome {
        let project = self.project.recording();
        let loader = project.loader();
        match &self.recipe {
            Recipe::Site(site) => project.compose(&site.composition).into(),
            Recipe::Composition(composition) => project.compose(composition).into(),
            Recipe::Kustomization { directory, was_named } => project.kustomization(directory, *was_named),
            Recipe::Directory { directory, files } => {
                loader.inputs().add(Input::Directory(directory.clone()));
                project.plain_files(files.iter().map(|file| loader.inspect(file)), false)
            }
            Recipe::Files(paths) => project.plain_files(paths.iter().map(|path| loader.source_at(path)), true),
            Recipe::Input(bytes) => {
                let source = loader.sources().decode(Origin::Named("<stdin>".to_owned()), bytes);
                project.plain_files([source], true)
            }
            Recipe::Unreadable { error: problem, .. } | Recipe::Skipped { warning: problem, .. } => {
                Err(problem.clone()).into()
            }
        }
    }

    /// At least the inputs that [`Self::render`] would record, found without rendering or fetching.
    pub fn trace(&self) -> Arc<Inputs> {
        let project = self.project.recording();
        let inputs = project.loader().inputs();
        match &self.recipe {
            Recipe::Site(Site { composition, .. }) | Recipe::Composition(composition) => {
                project.note_project_file(composition);
                Lookup::new(&project, composition).trace();
            }
            Recipe::Kustomization { directory, .. } => project.composer.trace(Directory::local(directory.clone())),
            Recipe::Directory { directory, files } => {
                inputs.add(Input::Directory(directory.clone()));
                files.iter().for_each(|file| inputs.add(Input::File(file.clone())));
            }
            Recipe::Files(files) => files.iter().for_each(|file| inputs.add(Input::File(file.clone()))),
            Recipe::Input(_) => {}
            Recipe::Unreadable { path, .. } | Recipe::Skipped { path, .. } => {
                inputs.add(Input::Directory(path.clone()))
            }
        }
        inputs.clone()
    }

    /// A site's name, or else a path. Empty for what the command line spells out in several parts.
    pub fn name(&self) -> String {
        let path = match &self.recipe {
            Recipe::Site(site) => return site.name.clone(),
            Recipe::Kustomization { directory, .. } | Recipe::Directory { directory, .. } => directory,
            Recipe::Unreadable { path, .. } | Recipe::Skipped { path, .. } => path,
            Recipe::Files(files) if files.len() == 1 => &files[0],
            Recipe::Files(_) | Recipe::Composition(_) | Recipe::Input(_) => return String::new(),
        };
        self.project.loader().display_path(path)
    }

    /// The file and line that ask for this build.
    fn file(&self) -> Option<(String, usize)> {
        let loader = self.project.loader();
        let span = match &self.recipe {
            Recipe::Kustomization { directory, .. } => {
                let name = loader.kustomization_names(&Directory::local(directory.clone())).into_iter().next()?;
                return Some((loader.display_path(&directory.join(name)), 1));
            }
            Recipe::Site(Site { composition, .. }) | Recipe::Composition(composition) => composition.site?,
            _ => return None,
        };
        loader.sources().locate(span).map(|location| (location.file, location.line))
    }

    /// `diagnostic`, with its line and with the name of this build.
    pub fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        let finding =
            Finding { build_file: self.file(), ..Finding::locate(diagnostic, self.project.loader().sources()) };
        match (&self.recipe, self.name()) {
            (Recipe::Site(_), name) => finding.met_in_site(&name),
            (_, path) if !path.is_empty() => finding.met_at(&path),
            _ => finding,
        }
    }
}

impl Project {
    /// Applies the overlays to the bases.
    pub fn compose(&self, composition: &Composition) -> Result<Rendering> {
        let project = self.recording();
        project.note_project_file(composition);
        let mut lookup = Lookup::new(&project, composition);
        let composed = lookup.overlays().and_then(|overlays| {
            let bases = lookup.bases()?;
            project.composer.compose(&lookup.from, &bases, &overlays)
        });
        match composed {
            Ok(rendering) => Ok(Rendering { notes: [lookup.notes, rendering.notes].concat(), ..rendering }),
            Err(error) => Err(lookup.notes.into_iter().fold(error, |error, note| error.related(Span::NONE, note))),
        }
    }

    /// A site is written in `render.yaml`, so that is one of its inputs.
    fn note_project_file(&self, composition: &Composition) {
        if composition.site.is_some() {
            _ = self.loader().resolve_file(&self.root_directory(), PROJECT_FILE.as_ref());
        }
    }

    /// What `kustomize build` prints for a directory or a repository URL.
    pub fn build(&self, target: &str) -> Result<Rendering> {
        let project = self.recording();
        let (loader, here) = (project.loader(), project.loader().working_directory());
        let directory = match (loader.resolve(&here, Path::new(target)), GitUrl::parse(target)) {
            (Ok((path, Entry::Directory)), _) => Directory::local(path),
            (_, Some(url)) => loader.checkout(&url, Span::NONE)?,
            (Ok(_), None) => {
                let message = format!("\"{target}\" is a file, not a directory");
                return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
                    .hint("name the directory that holds the kustomization.yaml"));
            }
            (Err(error), None) => return Err(loader.missing(&here, target, Span::NONE, &error)),
        };
        project.composer.build(&directory)
    }

    /// Earlier output as it stands: a file, or a directory of files. Paths start at the working directory.
    pub fn read_output(&self, path: &Path) -> Result<Rendering> {
        let loader = self.loader().recording();
        let here = loader.working_directory();
        let missing = |error| loader.missing_path(&here.path.join(path), Span::NONE, &error);
        let files = match loader.resolve(&here, path).map_err(missing)? {
            (directory, Entry::Directory) => {
                let mut files = loader.list(&directory).map_err(missing)?;
                files.retain(|file| vfs::is_manifest_name(file) && !vfs::is_hidden(file));
                files
            }
            (file, _) => vec![file],
        };
        let (mut resources, mut size) = (vec![], Size::default());
        for file in &files {
            resources.extend(read::as_kubectl_reads(&*loader.source_at(file)?, true, &mut size)?);
        }
        copied_secrets::conceal(&mut resources);
        Ok(Rendering::of(resources, &loader))
    }

    fn kustomization(&self, directory: &Path, was_named: bool) -> Outcome {
        let directory = Directory::local(directory.to_owned());
        // A Component means nothing without the resources that it is applied to.
        let is_component = self.composer.open(&directory, Span::NONE).is_ok_and(|opened| opened.is_component);
        if !is_component {
            return self.composer.build(&directory).into();
        } else if !was_named {
            return Outcome::default();
        }
        let skipped = Diagnostic::warning(RuleName::NotChecked, Span::NONE, "a Component cannot be checked on its own");
        Err(skipped.hint("pass it as --overlay, or check what includes it")).into()
    }

    /// Unless they `were_named`, files that hold no manifests are passed over.
    fn plain_files(&self, sources: impl IntoIterator<Item = Result<Arc<Source>>>, were_named: bool) -> Outcome {
        let (mut resources, mut problems, mut size) = (vec![], vec![], Size::default());
        for source in sources {
            let is_other_data =
                |source: &Arc<Source>| !(source.text.contains("apiVersion") && source.text.contains("kind"));
            if !were_named && source.as_ref().is_ok_and(is_other_data) {
                continue;
            }
            match source.and_then(|source| Ok((read::as_kubectl_reads(&source, were_named, &mut size)?, source))) {
                Ok((file, source)) => {
                    if let Some(path) = source.path().filter(|_| !file.is_empty()) {
                        self.loader().inputs().add(Input::Used(path.to_owned()));
                    }
                    resources.extend(file);
                }
                Err(error) if size.ensure_within_limit(error.span).is_err() => return Err(error).into(),
                Err(error) => problems.push(error),
            }
        }
        let is_build = were_named || !resources.is_empty();
        Outcome { rendering: is_build.then(|| Rendering::of(resources, self.loader())), problems }
    }
}
