//! One type for everything that can be rendered, and the one way to render it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Project;
use super::clusters::{FollowOptions, FollowedCluster};
use super::composition::Composition;
use super::lookup::Lookup;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::source::Origin;
use crate::build::helm::{CHART_FILE, Chart, UsedChart};
use crate::build::rendering::Rendering;
use crate::gitops::{Cluster, MemberCache, Neighbour, WantedCharts};
use crate::resource::Resource;
use crate::resource::deployed::PatchedFields;
use crate::resource::read::Expected;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Directory, PROJECT_FILE};

/// Something that can be rendered, in the project whose settings hold for it.
pub struct Build {
    pub project: Project,
    pub recipe: Recipe,
    /// Whether the user named this very build, where a search might have found it.
    pub was_named: bool,
    /// A cluster of its repository, if it is parked: nothing deploys it, and it is no whole cluster itself.
    neighbour: Option<Neighbour>,
    /// What Flux Kustomizations set that may deploy it, though we did not follow one to it.
    pub patched_fields: Option<Arc<PatchedFields>>,
    summary: OnceLock<Summary>,
}

/// What is kept of a rendering, for the questions that are asked once all builds are made.
pub struct Summary {
    pub inputs: Arc<Inputs>,
    pub has_failed: bool,
    pub with_waivers: Vec<Arc<Resource>>,
    pub charts: Vec<UsedChart>,
    /// See [`Rendering::unread`].
    pub unread: Arc<Inputs>,
}

/// What one build is made from, now that a search has found it.
pub enum Recipe {
    /// Bases and overlays, of a site or from the command line.
    Composition(Box<Composition>),
    Cluster(Box<FollowedCluster>),
    Kustomization {
        directory: PathBuf,
    },
    /// One that nothing deploys.
    Chart {
        directory: PathBuf,
    },
    /// The plain files of one directory, of which some may be no manifests. Or one site's output, which is
    /// then its own `directory`.
    Directory {
        directory: PathBuf,
        files: Vec<PathBuf>,
    },
    /// Plain files that the user named, which would be applied together.
    Files(Vec<PathBuf>),
    /// Manifests from standard input.
    Input(Vec<u8>),
    /// What may have led to builds. The problem is an error if it could not be read, and a warning if it was left out.
    Unsearched {
        path: PathBuf,
        problem: Diagnostic,
    },
}

/// Neither part is there if the build turns out to be nothing that could be deployed.
#[derive(Default)]
pub struct Outcome {
    pub rendering: Option<Rendering>,
    /// Why there is no rendering, or why a file is missing from it. What only this run lacks is a warning.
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
            has_failed: problems.iter().any(Diagnostic::stops_build),
            charts: rendering.as_ref().map(|rendering| rendering.charts.clone()).unwrap_or_default(),
            unread: rendering.as_ref().map(Rendering::unread).unwrap_or_default(),
            with_waivers: resources.filter(|resource| resource.waivers().next().is_some()).cloned().collect(),
        }
    }
}

impl Build {
    pub fn new(project: &Project, recipe: Recipe) -> Self {
        Self {
            project: project.clone(),
            recipe,
            was_named: false,
            neighbour: None,
            patched_fields: None,
            summary: OnceLock::new(),
        }
    }

    pub fn named(project: &Project, recipe: Recipe) -> Self {
        Self { was_named: true, ..Self::new(project, recipe) }
    }

    pub(super) fn set_neighbour(&mut self, neighbour: Option<Neighbour>) {
        if neighbour.is_some() {
            self.summary.take();
        }
        self.neighbour = neighbour;
    }

    /// Whether it lies beside a Flux cluster. A `${NAME}` in it is then not known, and not wrong.
    pub fn may_be_for_flux(&self) -> bool {
        self.neighbour.as_ref().is_some_and(|neighbour| neighbour.is_flux)
    }

    pub fn is_beside_a_cluster(&self) -> bool {
        self.neighbour.is_some()
    }

    pub(super) fn under_patches(self, patched_fields: Option<Arc<PatchedFields>>) -> Self {
        Self { patched_fields, ..self }
    }

    /// The path and the error, if it stands for something that a search could not read.
    pub fn unreadable(&self) -> Option<(&Path, &Diagnostic)> {
        match &self.recipe {
            Recipe::Unsearched { path, problem } if problem.is_error() => Some((path, problem)),
            _ => None,
        }
    }

    /// Whether it is a site that was found in `render.yaml`.
    pub fn is_found_site(&self) -> bool {
        matches!(self.recipe, Recipe::Composition(_)) && !self.was_named
    }

    /// Where the output of a site that was found is kept.
    pub fn committed_output(&self) -> Option<&Path> {
        let name = if self.is_found_site() { self.composition()?.site_name()? } else { return None };
        self.project.settings().ok()?.sites.iter().find(|site| site.name == name)?.output.as_deref()
    }

    pub fn cluster(&self) -> Option<&FollowedCluster> {
        if let Recipe::Cluster(cluster) = &self.recipe { Some(cluster) } else { None }
    }

    /// Whether the user asked about the member of this name. A build that is no cluster has no others.
    pub fn is_in_focus(&self, name: &str) -> bool {
        self.cluster().is_none_or(|own| own.is_in_focus(name))
    }

    /// Like [`Self::is_in_focus`], but a focus that a hook has chosen narrows nothing.
    pub fn was_asked_about(&self, name: &str) -> bool {
        self.composition().is_none_or(|own| own.app.is_none()) || self.is_in_focus(name)
    }

    /// Its charts, by the member of its cluster that has them.
    pub fn charts(&self) -> Vec<(Option<&str>, &[UsedChart])> {
        let Some(own) = self.cluster() else { return vec![(None, &self.summary().charts)] };
        let users = own.cluster.members.iter().filter(|member| !member.charts.is_empty());
        users.map(|member| (Some(member.task.name.as_str()), &member.charts[..])).collect()
    }

    /// For a cluster: renders the `wanted` among the charts that were put off.
    pub fn follow_again(&mut self, wanted: &WantedCharts, reusable: &MemberCache) {
        let Recipe::Cluster(own) = &mut self.recipe else { return };
        let following =
            FollowOptions { reusable: Some(reusable), wanted_charts: Some(wanted), ..FollowOptions::default() };
        if let Ok(cluster) = self.project.follow(own, following) {
            own.cluster = Cluster { start: std::mem::take(&mut own.cluster.start), ..cluster };
            self.summary.take();
        }
    }

    pub fn composition(&self) -> Option<&Composition> {
        match &self.recipe {
            Recipe::Composition(composition) => Some(composition),
            Recipe::Cluster(cluster) => Some(&cluster.composition),
            _ => None,
        }
    }

    /// The file or directory that a search could not look into, or did not.
    pub fn unsearched(&self) -> Option<&Path> {
        match &self.recipe {
            // Settings decide every build below them.
            Recipe::Unsearched { path, .. } if path.ends_with(PROJECT_FILE) => path.parent(),
            Recipe::Unsearched { path, .. } => Some(path),
            _ => None,
        }
    }

    pub fn render(&self) -> Outcome {
        let mut outcome = self.follow_recipe();
        if self.may_be_for_flux()
            && let Some(rendering) = &mut outcome.rendering
        {
            for resource in rendering.resources.iter_mut().filter(|resource| resource.names_a_variable()) {
                Arc::make_mut(resource).deployed.has_unknowns = true;
            }
        }
        if let Some((fields, rendering)) = self.patched_fields.as_ref().zip(outcome.rendering.as_mut()) {
            for resource in &mut rendering.resources {
                Arc::make_mut(resource).deployed.patched_fields = Some(fields.clone());
            }
        }
        self.summary.get_or_init(|| Summary::of(&outcome));
        outcome
    }

    pub fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| Summary::of(&self.follow_recipe()))
    }

    /// Empty for any other kind of build.
    pub fn plain_files(&self) -> &[PathBuf] {
        if let Recipe::Directory { files, .. } | Recipe::Files(files) = &self.recipe { files } else { &[] }
    }

    /// For a directory of plain files.
    pub fn add_files(&mut self, more: Vec<PathBuf>) {
        if let Recipe::Directory { files, .. } = &mut self.recipe {
            files.extend(more);
            files.sort_unstable();
            self.summary.take();
        }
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
        let mut outcome = match &self.recipe {
            Recipe::Chart { directory } => project.chart(directory),
            Recipe::Composition(composition) => project.compose(composition).into(),
            Recipe::Cluster(cluster) => cluster.outcome(&project, false),
            Recipe::Kustomization { directory } => {
                let outcome = project.kustomization(directory, self.was_named);
                let failed = self.neighbour.as_ref().zip(outcome.problems.first());
                let rebuilt =
                    failed.and_then(|(neighbour, fault)| neighbour.rebuild(directory, fault, loader.inputs()));
                rebuilt.map_or(outcome, Outcome::from)
            }
            Recipe::Directory { directory, files } => {
                loader.inputs().add(Input::Listing(directory.clone()));
                project.plain_files(Expected::AnyData, |read| files.iter().try_for_each(|file| read.add_file(file)))
            }
            Recipe::Files(files) => {
                project.plain_files(Expected::Manifests, |read| files.iter().try_for_each(|file| read.add_file(file)))
            }
            Recipe::Input(bytes) => {
                let source = loader.sources().decode(Origin::Named("<stdin>".to_owned()), &bytes[..]);
                project.plain_files(Expected::Manifests, |read| read.add(source))
            }
            Recipe::Unsearched { problem, .. } => Err(problem.clone()).into(),
        };
        for problem in outcome.problems.iter_mut().filter(|problem| project.composer.options().excuses(problem)) {
            *problem = problem.clone().into_warning();
        }
        outcome
    }

    /// At least the inputs that [`Self::render`] would record, found without rendering or fetching.
    pub fn trace(&self) -> Arc<Inputs> {
        let project = self.project.recording();
        let inputs = project.loader().inputs();
        inputs.add_part(project.trace_settings());
        match &self.recipe {
            Recipe::Composition(composition) => Lookup::new(&project, composition).trace(),
            Recipe::Cluster(build) => inputs.add_part(build.cluster.inputs()),
            Recipe::Kustomization { directory, .. } => _ = project.composer.trace(Directory::local(directory.clone())),
            Recipe::Chart { directory } => Chart::depend_on(project.loader(), directory),
            Recipe::Directory { directory, files } => {
                inputs.add(Input::Listing(directory.clone()));
                for file in files.iter() {
                    inputs.add(Input::File(file.clone()));
                }
            }
            Recipe::Files(files) => files.iter().for_each(|file| inputs.add(Input::File(file.clone()))),
            Recipe::Input(_) => {}
            Recipe::Unsearched { path, .. } => inputs.add(Input::Directory(path.clone())),
        }
        inputs.clone()
    }

    /// A site's name, or else a path. Empty for what the command line spells out in several parts.
    pub fn name(&self) -> String {
        let path = match &self.recipe {
            Recipe::Composition(composition) => return composition.site_name().unwrap_or_default().to_owned(),
            Recipe::Cluster(build) => &build.cluster.start,
            Recipe::Kustomization { directory, .. } | Recipe::Directory { directory, .. } => directory,
            Recipe::Chart { directory: path } | Recipe::Unsearched { path, .. } => path,
            Recipe::Files(files) if files.len() == 1 => &files[0],
            Recipe::Files(_) | Recipe::Input(_) => return String::new(),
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
            Recipe::Chart { directory } => return Some((loader.display_path(&directory.join(CHART_FILE)), 1)),
            Recipe::Cluster(build) => build
                .cluster
                .members
                .iter()
                .find(|member| Some(&member.task.name) == diagnostic.build.as_ref())?
                .task
                .span(),
            _ => self.composition()?.site.as_ref()?.span,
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
            _ if self.is_found_site() => finding = finding.met_in_site(&name),
            (Recipe::Composition(_), _) => {}
            _ if !name.is_empty() => finding = finding.met_at(&name),
            _ => {}
        }
        Finding { builds: Vec::from_iter(Some(name).filter(|name| !name.is_empty())), ..finding }
    }
}
