//! One type for everything that can be rendered, and the one way to render it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Project;
use super::clusters::{Aids, ClusterBuild};
use super::composition::Composition;
use super::lookup::Lookup;
use super::sites::Site;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::rule_name::RuleName;
use crate::base::source::{Origin, Span};
use crate::build::plain_files::PlainFiles;
use crate::build::rendering::Rendering;
use crate::resource::read::Expected;
use crate::resource::{Resource, copied_secrets};
use crate::vfs::Entry;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Directory, PROJECT_FILE};
use crate::vfs::remote::GitUrl;

pub struct Build {
    pub project: Project,
    pub recipe: Recipe,
    /// It lies beside a Flux cluster that does not deploy it, so a `${NAME}` in it is not known, and not wrong.
    pub may_be_for_flux: bool,
    summary: OnceLock<Summary>,
}

/// What is kept of a rendering, for the questions that are asked once all builds are made.
pub struct Summary {
    pub inputs: Arc<Inputs>,
    pub has_failed: bool,
    pub with_waivers: Vec<Arc<Resource>>,
}

pub enum Recipe {
    Site(Box<Site>),
    Cluster(Box<ClusterBuild>),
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

impl Summary {
    fn of(Outcome { rendering, problems }: &Outcome) -> Self {
        let resources = rendering.iter().flat_map(|rendering| &rendering.resources);
        Self {
            inputs: rendering.as_ref().map(|rendering| rendering.inputs.clone()).unwrap_or_default(),
            has_failed: problems.iter().any(Diagnostic::is_error),
            with_waivers: resources.filter(|resource| resource.waivers().next().is_some()).cloned().collect(),
        }
    }
}

impl Build {
    pub fn new(project: &Project, recipe: Recipe) -> Self {
        Self { project: project.clone(), recipe, may_be_for_flux: false, summary: OnceLock::new() }
    }

    pub fn cluster(&self) -> Option<&ClusterBuild> {
        if let Recipe::Cluster(cluster) = &self.recipe { Some(cluster) } else { None }
    }

    pub fn composition(&self) -> Option<&Composition> {
        match &self.recipe {
            Recipe::Site(site) => Some(&site.composition),
            Recipe::Composition(composition) => Some(composition),
            Recipe::Cluster(cluster) => Some(&cluster.composition),
            _ => None,
        }
    }

    /// The file or directory that a search could not look into, or did not.
    pub fn unsearched(&self) -> Option<&Path> {
        match &self.recipe {
            // Settings decide every build below them.
            Recipe::Unreadable { path, .. } if path.ends_with(PROJECT_FILE) => path.parent(),
            Recipe::Unreadable { path, .. } | Recipe::Skipped { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn render(&self) -> Outcome {
        let mut outcome = self.follow_recipe();
        for resource in
            outcome.rendering.iter_mut().filter(|_| self.may_be_for_flux).flat_map(|built| &mut built.resources)
        {
            if resource.body().any(&|node| node.text().contains("${")) {
                Arc::make_mut(resource).deployed.has_unknowns = true;
            }
        }
        self.summary.get_or_init(|| Summary::of(&outcome));
        outcome
    }

    pub fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| Summary::of(&self.follow_recipe()))
    }

    /// Leaves out the plain files that are not `wanted`.
    pub fn retain_files(&mut self, wanted: impl Fn(&Path) -> bool) {
        if let Recipe::Directory { files, .. } = &mut self.recipe {
            files.retain(|file| wanted(file));
            self.summary.take();
        }
    }

    fn follow_recipe(&self) -> Outcome {
        let project = self.project.recording();
        let loader = project.loader();
        match &self.recipe {
            Recipe::Site(site) => project.compose(&site.composition).into(),
            Recipe::Composition(composition) => project.compose(composition).into(),
            Recipe::Cluster(cluster) => cluster.outcome(&project, false),
            Recipe::Kustomization { directory, was_named } => project.kustomization(directory, *was_named),
            Recipe::Directory { directory, files } => {
                loader.inputs().add(Input::Listing(directory.clone()));
                project.plain_files(Expected::AnyData, |read| files.iter().try_for_each(|file| read.add_file(file)))
            }
            Recipe::Files(files) => {
                project.plain_files(Expected::Manifests, |read| files.iter().try_for_each(|file| read.add_file(file)))
            }
            Recipe::Input(bytes) => {
                let source = loader.sources().decode(Origin::Named("<stdin>".to_owned()), bytes);
                project.plain_files(Expected::Manifests, |read| read.add(source))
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
        inputs.add_part(project.trace_settings());
        match &self.recipe {
            Recipe::Site(site) => Lookup::new(&project, &site.composition).trace(),
            Recipe::Composition(composition) => Lookup::new(&project, composition).trace(),
            Recipe::Cluster(build) => inputs.add_part(build.cluster.inputs()),
            Recipe::Kustomization { directory, .. } => project.composer.trace(Directory::local(directory.clone())),
            Recipe::Directory { directory, files } => {
                inputs.add(Input::Listing(directory.clone()));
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
            Recipe::Composition(Composition { site_name: Some(name), .. }) => return name.clone(),
            Recipe::Cluster(build) => &build.cluster.start,
            Recipe::Kustomization { directory, .. } | Recipe::Directory { directory, .. } => directory,
            Recipe::Unreadable { path, .. } | Recipe::Skipped { path, .. } => path,
            Recipe::Files(files) if files.len() == 1 => &files[0],
            Recipe::Files(_) | Recipe::Composition(_) | Recipe::Input(_) => return String::new(),
        };
        self.project.loader().display_path(path)
    }

    /// The file and line that ask for this build.
    fn file(&self, diagnostic: &Diagnostic) -> Option<(String, usize)> {
        let loader = self.project.loader();
        let span = match &self.recipe {
            Recipe::Kustomization { directory, .. } => {
                let name = loader.kustomization_names(&Directory::local(directory.clone())).into_iter().next()?;
                return Some((loader.display_path(&directory.join(name)), 1));
            }
            Recipe::Cluster(build) => build
                .cluster
                .members
                .iter()
                .find(|member| Some(&member.task.name) == diagnostic.build.as_ref())?
                .task
                .span(),
            _ => self.composition()?.site?,
        };
        loader.sources().locate(span).map(|location| (location.file, location.line))
    }

    /// `diagnostic`, with its line and with the name of this build.
    pub fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        let located = Finding::locate(diagnostic, self.project.loader().sources());
        let (name, mut finding) = (self.name(), Finding { build_file: self.file(diagnostic), ..located });
        match (&self.recipe, &diagnostic.build) {
            (_, Some(member)) if *member != name => {
                return Finding { subject: Some(format!("{member} of {name}")), ..finding.met_at(&name) };
            }
            (Recipe::Site(_), _) => finding = finding.met_in_site(&name),
            (Recipe::Composition(_), _) => {}
            _ if !name.is_empty() => finding = finding.met_at(&name),
            _ => {}
        }
        Finding { builds: Vec::from_iter(Some(name).filter(|name| !name.is_empty())), ..finding }
    }
}

impl Project {
    /// Applies the overlays to the bases, or follows the cluster.
    pub fn compose(&self, composition: &Composition) -> Result<Rendering> {
        if composition.is_cluster() {
            let (rendering, problems) = self.compose_partly(composition, Aids::default())?;
            return problems.into_iter().next().map_or(Ok(rendering), Err);
        }
        composition.ensure_consistent()?;
        let project = self.recording().with_choices(&composition.options)?;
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

    /// For a cluster, what could be built and the errors of the rest.
    pub fn compose_partly(&self, composition: &Composition, aids: Aids<'_>) -> Result<(Rendering, Vec<Diagnostic>)> {
        if !composition.is_cluster() {
            return Ok((self.compose(composition)?, vec![]));
        }
        let Outcome { rendering, mut problems } = self.cluster(composition, aids)?.outcome(self, true);
        let rendering = rendering.unwrap_or_default();
        if let (Some(_), Some((name, reason)), []) = (&composition.app, rendering.not_built.first(), &problems[..]) {
            problems.push(Diagnostic::error(
                RuleName::NotChecked,
                Span::NONE,
                format!("{name} cannot be built: {reason}"),
            ));
        }
        Ok((rendering, problems))
    }

    /// What every build of the project is judged by: `render.yaml`, and the CRDs that it names.
    pub fn trace_settings(&self) -> Arc<Inputs> {
        let inputs = Arc::<Inputs>::default();
        let composer = self.composer.recording_into(&inputs);
        _ = composer.loader().resolve_file(&self.root_directory(), PROJECT_FILE.as_ref());
        for path in self.settings().iter().flat_map(|settings| &settings.crds) {
            inputs.add(Input::Directory(path.value.clone()));
            composer.trace(Directory::local(path.value.clone()));
        }
        inputs
    }

    /// Whether none of the bases that the command line names is there.
    pub fn lacks_bases(&self, composition: &Composition) -> bool {
        Lookup::new(self, composition).lacks_bases()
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
        let mut files = PlainFiles::new(&loader, Expected::Manifests);
        match loader.resolve(&here, path).map_err(missing)? {
            (directory, Entry::Directory) => files.add_directory(&directory)?,
            (file, _) => files.add_file(&file)?,
        }
        copied_secrets::conceal(&mut files.resources);
        files.into_whole()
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

    /// The outcome of the files that `add` adds. Other data alone is no build.
    fn plain_files(&self, expected: Expected, add: impl FnOnce(&mut PlainFiles<'_>) -> Result<()>) -> Outcome {
        let mut files = PlainFiles::new(self.loader(), expected);
        if let Err(error) = add(&mut files) {
            return Err(error).into();
        }
        let (rendering, problems) = files.into_parts();
        let is_build = expected == Expected::Manifests || !rendering.is_empty();
        Outcome { rendering: is_build.then_some(rendering), problems }
    }
}
