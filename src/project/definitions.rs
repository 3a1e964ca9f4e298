//! Reads the CRDs and opens the catalogues of schemas that flags and `render.yaml` name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Project;
use super::build::{Build, Recipe};
use super::search;
use super::settings::Settings;
use super::subject::Subject;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::parallel;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::helm::UsedChart;
use crate::build::options::Options;
use crate::resource::Resource;
use crate::server::custom::{Definitions, LazyDefinitions, SchemaCatalogue};
use crate::vfs::loader::Loader;

impl Project {
    /// The same project with what `--crds`, `--schemas` and `--policies` name.
    /// The first two then hold at every revision.
    pub fn with_named_files(&self) -> Result<Self> {
        let (loader, given) = (self.loader(), &self.shared.given);
        if given.crds.is_empty() && given.schemas.is_empty() && given.policies.is_empty() {
            return Ok(self.clone());
        }
        let here = loader.working_directory().path;
        let folders = given.schemas.iter().filter_map(|location| SchemaCatalogue::folder(location, &here));
        for path in given.crds.iter().cloned().chain(folders) {
            loader.admit(&path);
        }
        let mut named = read_crds(self, &given.crds)?;
        for location in &given.schemas {
            named.catalogues.push(Arc::new(SchemaCatalogue::open(loader, location, &here, Span::NONE)?));
        }
        let mut given = Options { definitions: LazyDefinitions::new(move || Ok(named.clone())), ..given.clone() };
        for policies in &mut given.policies {
            loader.admit(&policies.path);
            policies.at_start = self.recording().policies_at(&policies.path)?;
        }
        Ok(Self::new(&self.root, loader.clone(), given, self.shared.settings.clone()))
    }

    /// What the flags give, and then what `render.yaml` does.
    pub(crate) fn definitions(&self) -> Result<Definitions> {
        self.composer.options().definitions.get()
    }
}

/// Those of `given`, and then those that the settings name.
pub(super) fn with_those_of_settings(
    root: &Path,
    loader: &Loader,
    given: &Options,
    settings: &Result<Arc<Settings>>,
) -> LazyDefinitions {
    let Some(settings) = settings.clone().ok().filter(|own| !own.crds.is_empty() || !own.schemas.is_empty()) else {
        return given.definitions.clone();
    };
    let (root, loader, given) = (root.to_owned(), loader.clone(), given.clone());
    LazyDefinitions::new(move || {
        // The builds that hold the CRDs must not wait for them.
        let options = settings.added_to(&given, &settings.options);
        let reader = Project::under(&root, loader.clone(), (given.clone(), options), Ok(settings.clone()));
        let mut definitions = given.definitions.get()?;
        for path in &settings.crds {
            let read = read_crds(&reader, &[loader.display_path(&path.value).into()]);
            definitions = definitions.and(&read.map_err(|error| error.or_at(path.span))?);
        }
        for location in &settings.schemas {
            definitions.catalogues.push(Arc::new(SchemaCatalogue::open(
                &loader,
                location.text(),
                &root,
                location.span,
            )?));
        }
        Ok(definitions)
    })
}

/// What a path holds.
#[derive(Default)]
pub(super) struct Contents {
    pub resources: Vec<Arc<Resource>>,
    /// Why a part of it is not among those.
    pub unread: Vec<String>,
}

/// `path` is a file, a kustomization, or a directory to search for both.
/// What is read goes on the record of `project`.
pub(super) fn contents_of(project: &Project, path: &Path) -> Result<Contents> {
    let builds = search::find_builds(project, &[Subject::Path(path.to_owned())]);
    let (charts, mut builds): (Vec<_>, _) =
        builds.into_iter().partition(|build| matches!(build.recipe, Recipe::Chart { .. }));
    let mut contents = Contents::default();
    // A kustomization says which of the files below it count.
    if let Some(at) = builds.iter().position(|build| build.was_named) {
        builds = vec![builds.swap_remove(at)];
    } else {
        contents.unread.extend(charts.iter().map(|chart| format!("{} is a chart", chart.name())));
    }
    for outcome in parallel::map(&builds, builds.len() > 1, Build::render) {
        if let Some(error) = outcome.problems.iter().find(|problem| problem.is_error()) {
            return Err(error.clone());
        }
        let Some(rendering) = outcome.rendering else {
            contents.unread.extend(outcome.problems.iter().map(Diagnostic::as_reason));
            continue;
        };
        project.loader().inputs().add_part(rendering.inputs);
        contents.resources.extend(rendering.resources);
        contents.unread.extend(rendering.charts.iter().filter_map(UsedChart::reason));
    }
    Ok(contents)
}

fn read_crds(project: &Project, paths: &[PathBuf]) -> Result<Definitions> {
    let mut definitions = Definitions::default();
    for path in paths {
        if definitions.add(&contents_of(project, path)?.resources) == 0 {
            let message = format!("\"{}\" holds no CustomResourceDefinition", path.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message)
                .hint("`kubectl get crds -o yaml` prints a cluster's"));
        }
    }
    Ok(definitions)
}
