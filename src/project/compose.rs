//! Turns what a recipe names into a rendering.

use std::path::Path;
use std::sync::Arc;

use super::Project;
use super::build::Outcome;
use super::clusters::FollowOptions;
use super::composition::Composition;
use super::lookup::Lookup;
use super::settings::ProjectOptions;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::plain_files::PlainFiles;
use crate::build::rendering::Rendering;
use crate::resource::copied_secrets;
use crate::resource::read::Expected;
use crate::server::custom::SchemaCatalogue;
use crate::vfs::Entry;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::{Directory, PROJECT_FILE};
use crate::vfs::remote::GitUrl;

impl Project {
    /// Applies the overlays to the bases, or follows the cluster.
    pub fn compose(&self, composition: &Composition) -> Result<Rendering> {
        if composition.is_cluster() {
            let (rendering, problems) = self.compose_partly(composition, FollowOptions::default())?;
            return problems.into_iter().next().map_or(Ok(rendering), Err);
        }
        composition.ensure_consistent()?;
        // Sites that differ only in their release share their bases.
        let project =
            self.recording().with_options(&ProjectOptions { kube_version: None, ..composition.options.clone() })?;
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
    pub fn compose_partly(
        &self,
        composition: &Composition,
        following: FollowOptions<'_>,
    ) -> Result<(Rendering, Vec<Diagnostic>)> {
        if !composition.is_cluster() {
            return Ok((self.compose(composition)?, vec![]));
        }
        let Outcome { rendering, mut problems } = self.cluster(composition, following)?.outcome(self, true);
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

    /// What every build of the project is judged by: `render.yaml`, and the CRDs and catalogues that it names.
    pub fn trace_settings(&self) -> Arc<Inputs> {
        let inputs = Arc::<Inputs>::default();
        let composer = self.composer.recording_into(&inputs);
        _ = composer.loader().resolve_file(&self.root_directory(), PROJECT_FILE.as_ref());
        let here = composer.loader().working_directory();
        let named = self
            .shared
            .given
            .policies
            .iter()
            .filter_map(|own| Some(composer.loader().resolve(&here, &own.path).ok()?.0));
        let listed = self.settings().into_iter().flat_map(|settings| settings.crds.iter().chain(&settings.policies));
        for path in listed.map(|path| path.value.clone()).chain(named) {
            inputs.add(Input::Directory(path.clone()));
            composer.trace(Directory::local(path));
        }
        for location in self.settings().iter().flat_map(|settings| &settings.schemas) {
            if let Some(folder) = SchemaCatalogue::folder(location.text(), &self.root) {
                let target = composer.loader().resolve(&self.root_directory(), &folder);
                inputs.add(Input::Directory(target.map_or(folder, |(target, _)| target)));
            }
        }
        inputs
    }

    /// Whether none of the bases that the command line names is there.
    pub(crate) fn lacks_bases(&self, composition: &Composition) -> bool {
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

    pub(super) fn kustomization(&self, directory: &Path, was_named: bool) -> Outcome {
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
    pub(super) fn plain_files(
        &self,
        expected: Expected,
        add: impl FnOnce(&mut PlainFiles<'_>) -> Result<()>,
    ) -> Outcome {
        let mut files = PlainFiles::new(self.loader(), expected);
        if let Err(error) = add(&mut files) {
            return Err(error).into();
        }
        let (rendering, problems) = files.into_parts();
        let is_build = expected == Expected::Manifests || !rendering.is_empty();
        Outcome { rendering: is_build.then_some(rendering), problems }
    }
}
