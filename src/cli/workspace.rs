//! The project of the working directory, whose diagnostics are printed as they come.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::flags::Selection;
use super::{Reported, console, usage_error};
use crate::analysis::check::CheckOptions;
use crate::analysis::unseen::Unseen;
use crate::base::diagnostic::Diagnostic;
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::project::Project;
use crate::project::clusters::FollowOptions;
use crate::project::composition::Composition;
use crate::project::subject::Subject;
use crate::report::{self, Finding};
use crate::review::revision::Revision;
use crate::review::settings;
use crate::rewrite::{Rewrite, Turn};
use crate::vfs::origin::top_above;
use crate::vfs::{Disk, FileSystem};

pub struct Workspace {
    /// The process ends soon after, and freeing every tree one by one would only delay that.
    pub project: ManuallyDrop<Project>,
}

pub fn working_directory() -> Result<PathBuf> {
    std::env::current_dir().context("cannot tell the working directory")
}

pub fn take_turn(places: &[PathBuf]) -> Result<Turn> {
    Turn::take(places).context("cannot finish the change that an earlier run began")
}

impl Workspace {
    pub fn on_disk(root: Option<&Path>, options: Options) -> Result<Self> {
        Self::around(&[], root, options)
    }

    /// On disk, where a sparse checkout that holds the first path, or else the root, is made whole.
    pub fn around(paths: &[PathBuf], root: Option<&Path>, options: Options) -> Result<Self> {
        let named = paths.first().map(PathBuf::as_path).or(root).and_then(|path| path.canonicalize().ok());
        let files = crate::vfs::working_tree(&named.map_or_else(working_directory, Ok)?);
        Self::new(files.context("cannot read what this sparse checkout leaves out")?, root, options)
    }

    /// With no root, and so no catalogue and no `render.yaml`.
    pub fn like_kustomize(options: Options) -> Result<Self> {
        Self::of(Project::without_catalogue(Arc::new(Disk), working_directory()?, options))
    }

    pub fn write(&self, rewrite: &Rewrite, turn: &Turn) -> Result<()> {
        rewrite.write(turn)?;
        for note in rewrite.notes().iter() {
            console::note(note);
        }
        Ok(())
    }

    pub fn new(files: Arc<dyn FileSystem>, root: Option<&Path>, options: Options) -> Result<Self> {
        let project = Project::open(files, working_directory()?, root, options);
        let project = project.map_err(|error| {
            console::diagnose(&report::findings(&[Finding::from(&error)]));
            Reported
        });
        Self::of(project?)
    }

    /// The policies that gave no answer, for a command that prints manifests. There the user has asked for an
    /// answer only if they have policies of their own.
    pub fn if_asked_for(&self, of_policies: Unseen) -> Unseen {
        let has_own = self.project.policies().is_ok_and(|own| !own.resources.is_empty());
        if has_own { self.project.shown(of_policies) } else { Unseen::default() }
    }

    fn of(project: Project) -> Result<Self> {
        let mut workspace = Self { project: ManuallyDrop::new(project) };
        *workspace.project = workspace.accept(workspace.project.with_named_files())?;
        Ok(workspace)
    }

    /// Prints diagnostics, and fails if one is an error.
    pub fn report(&self, diagnostics: &[Diagnostic]) -> Result<()> {
        print_findings(&diagnostics.iter().map(|one| self.project.finding(one)).collect::<Vec<_>>())
    }

    pub fn report_for_site(&self, diagnostics: &[Diagnostic], site: &str) -> Result<()> {
        print_findings(&diagnostics.iter().map(|one| self.project.finding(one).met_in_site(site)).collect::<Vec<_>>())
    }

    /// The value, or the error printed.
    pub fn accept<T>(&self, result: Result<T, Diagnostic>) -> Result<T> {
        result.map_err(|error| self.report(&[error]).err().unwrap_or(Reported.into()))
    }

    /// `given` with what `render.yaml` adds for this composition.
    pub fn with_settings(&self, composition: &Composition, given: &CheckOptions) -> Result<CheckOptions> {
        self.accept(settings::for_composition(&self.project, composition, given))
    }

    pub fn composition(&self, selection: &Selection) -> Result<Composition> {
        let composition = match (&selection.site, &selection.cluster) {
            (Some(name), _) => self.accept(self.project.site(name))?.composition.and_overlays(&selection.overlays),
            (None, Some(start)) => Composition::of_cluster(start),
            (None, None) if selection.app.is_some() => return Err(usage_error("--app needs --cluster or --site")),
            (None, None) => {
                let composition = Composition::new(&selection.bases, &selection.overlays);
                composition.read_input(std::io::stdin().lock()).context("cannot read standard input")?
            }
        };
        Ok(match &selection.app {
            Some(name) => composition.only_app(name),
            None => composition,
        })
    }

    /// What the paths or the flags name, or else what the project has.
    pub fn subjects(
        &self,
        paths: &[PathBuf],
        selection: &Selection,
        revision: Option<&Revision>,
    ) -> Result<Vec<Subject>> {
        let subject = |path: &PathBuf| match path.to_str() {
            Some("-") => Subject::input(std::io::stdin().lock()).context("cannot read standard input"),
            _ => Ok(Subject::Path(path.clone())),
        };
        if !paths.is_empty() {
            return paths.iter().map(subject).collect();
        } else if !selection.is_empty() {
            return Ok(vec![Subject::Composition(self.composition(selection)?)]);
        }
        let at_revision = || self.project.among(revision?.files().ok()?).default_subject();
        Ok(vec![self.project.default_subject().or_else(at_revision).unwrap_or_else(|| {
            console::note("there is no site, kustomization or manifest here, so this is about the shipped bases");
            Subject::Composition(Composition::default())
        })])
    }

    /// The subjects, with the revision of this name if there is one.
    pub fn subjects_since(
        &self,
        paths: &[PathBuf],
        selection: &Selection,
        revision: Option<&str>,
        root: Option<&Path>,
    ) -> Result<(Vec<Subject>, Option<Revision>)> {
        let revision = revision.map(|name| self.revision(name, paths, root)).transpose()?;
        Ok((self.subjects(paths, selection, revision.as_ref())?, revision))
    }

    /// In the repository of the first path, or of `--root`, or of the working directory.
    pub fn revision(&self, name: &str, paths: &[PathBuf], root: Option<&Path>) -> Result<Revision> {
        let here = root.map_or_else(working_directory, |_| Ok(self.project.root().to_owned()))?;
        let directories: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let top = |path: &PathBuf| top_above(path).map(Path::to_owned);
        let start = directories.first().and_then(top).unwrap_or(here);
        if let Some(other) = directories.iter().find(|path| top(path) != directories.first().and_then(top)) {
            bail!("{} is in another repository than the first path, so --rev cannot be for both", other.display());
        }
        Revision::open(&start, name).with_context(|| format!("cannot read the revision {name}"))
    }

    /// Of a cluster, what could be built, and whether that is all. The errors of the rest are printed.
    pub fn render_partly(&self, composition: &Composition) -> Result<(ManuallyDrop<Rendering>, Result<()>)> {
        let (rendering, errors) = self.accept(console::ProgressLine::during(|progress| {
            self.project.compose_partly(
                composition,
                FollowOptions { progress: &|| progress.count_unforeseen(), ..FollowOptions::default() },
            )
        }))?;
        for note in rendering.notes().iter() {
            console::note(note);
        }
        Ok((ManuallyDrop::new(rendering), self.report(&errors)))
    }

    pub fn render(&self, composition: &Composition) -> Result<ManuallyDrop<Rendering>> {
        self.render_partly(composition).and_then(|(rendering, is_whole)| is_whole.map(|()| rendering))
    }

    /// A rendering for a report: the build's warnings are printed, and no rule is run.
    pub fn render_unchecked(&self, composition: &Composition) -> Result<ManuallyDrop<Rendering>> {
        let rendering = self.render(composition)?;
        self.report(rendering.warnings()).map(|()| rendering)
    }
}

/// Fails if one is an error.
pub fn print_findings(findings: &[Finding]) -> Result<()> {
    console::diagnose(&report::findings(findings));
    if findings.iter().any(Finding::is_error) { Err(Reported.into()) } else { Ok(()) }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.project.loader().remove_scratch();
    }
}
