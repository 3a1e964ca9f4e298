//! A project's root: its sites, the names of its bases and overlays, and the builds below a path.
//!
//! A `Subject` is what the user asks about. `search` turns it into `Build`s, each with a `Recipe`, and `discovery`
//! puts clusters in the place of what they deploy. `compose` renders a recipe. Nothing here judges a rendering or
//! compares revisions.

#[cfg(test)]
mod affected_tests;
pub mod build;
mod chart;
pub mod clusters;
mod compose;
pub mod composition;
mod counterpart;
mod definitions;
mod discovery;
pub mod listing;
mod lookup;
mod policies;
mod post_render;
pub mod search;
pub mod settings;
pub mod sites;
pub mod subject;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::memo::Once;
use crate::base::rule_name::RuleName;
use crate::base::secrets::Conceal;
use crate::base::source::Span;
use crate::build::compose::Composer;
use crate::build::options::Options;
use crate::gitops::Repositories;
use crate::vfs::loader::{Directory, Loader, PROJECT_FILE};
use crate::vfs::{Entry, FileSystem};
use composition::Composition;
use settings::{ProjectOptions, Settings, Switches};

/// Cheap to clone: clones share what has been read and built.
#[derive(Clone)]
pub struct Project {
    root: Arc<Path>,
    composer: Composer,
    shared: Arc<Shared>,
}

struct Shared {
    /// The caller's, without what `render.yaml` adds.
    given: Options,
    settings: Result<Arc<Settings>>,
    policies: OnceLock<policies::ReadPolicies>,
    /// By the switches of a site's `options`.
    composers: Once<Switches, Composer>,
    /// By the top of the repository, and by those.
    repositories: Once<(PathBuf, Switches), Arc<Repositories>>,
}

impl Project {
    /// The project at `root`, or else at the nearest directory upward with a `render.yaml`, or else at
    /// `working_directory`, which is absolute and free of links.
    pub fn open(
        files: Arc<dyn FileSystem>,
        working_directory: PathBuf,
        root: Option<&Path>,
        options: Options,
    ) -> Result<Self> {
        Self::without_catalogue(files, working_directory, options).find(root)
    }

    /// A project at the working directory, in which the catalogue never stands in for a missing directory.
    pub fn without_catalogue(files: Arc<dyn FileSystem>, working_directory: PathBuf, options: Options) -> Self {
        let loader =
            Loader::new(files, working_directory.clone(), !options.unrestricted_loading, options.downloads.clone());
        let loader = if options.reads_any_file { loader.unconfined() } else { loader };
        Self::new(&working_directory, loader, options, Ok(Arc::default()))
    }

    fn new(root: &Path, loader: Loader, given: Options, settings: Result<Arc<Settings>>) -> Self {
        let mut options =
            settings.as_ref().map_or_else(|_| given.clone(), |settings| settings.added_to(&given, &settings.options));
        options.definitions = definitions::with_those_of_settings(root, &loader, &given, &settings);
        Self::under(root, loader, (given, options), settings)
    }

    /// `options` are the `given` ones with what the settings add.
    fn under(
        root: &Path,
        loader: Loader,
        (given, options): (Options, Options),
        settings: Result<Arc<Settings>>,
    ) -> Self {
        let shared = Shared {
            given,
            settings,
            policies: OnceLock::new(),
            composers: Once::default(),
            repositories: Once::default(),
        };
        Self { root: root.into(), composer: Composer::new(loader, options), shared: Arc::new(shared) }
    }

    fn find(&self, given: Option<&Path>) -> Result<Self> {
        let here = self.loader().working_directory();
        let Some(given) = given else {
            let nearest = here.path.ancestors().find(|directory| self.loader().exists(&directory.join(PROJECT_FILE)));
            match nearest {
                Some(root) => self.loader().admit_with_repository(root),
                None => ["bases", "overlays", "patches"].iter().for_each(|own| self.loader().admit(own.as_ref())),
            }
            return Ok(self.at(nearest.unwrap_or(&here.path)));
        };
        self.loader().admit_with_repository(given);
        let Ok((root, Entry::Directory)) = self.loader().resolve(&here, given) else {
            let message = format!("the root {} is not a directory", given.display());
            return Err(Diagnostic::error(RuleName::MissingFile, Span::NONE, message));
        };
        Ok(self.at(&root))
    }

    /// Another project among the same files. What the catalogue stands in for depends on the root, so it
    /// shares no built base with this one.
    pub fn at(&self, root: &Path) -> Self {
        self.through(self.loader().with_root(root), root)
    }

    /// The same project at another revision.
    pub fn among(&self, files: Arc<dyn FileSystem>) -> Self {
        self.through(self.loader().at(files).with_root(&self.root), &self.root)
    }

    fn through(&self, loader: Loader, root: &Path) -> Self {
        let settings = Settings::read(&loader, root).map(Arc::new);
        Self::new(root, loader, self.shared.given.clone(), settings)
    }

    pub(crate) fn settings(&self) -> Result<&Settings> {
        self.shared.settings.as_deref().map_err(Diagnostic::clone)
    }

    /// The same project under a site's `options`.
    fn with_options(&self, own: &ProjectOptions) -> Result<Self> {
        let general = &self.settings()?.options;
        let chosen = own.or(general);
        if chosen.switches() == general.switches() {
            return Ok(self.clone());
        }
        let definitions = self.composer.options().definitions.clone();
        let options = Options { definitions, ..self.settings()?.added_to(&self.shared.given, &chosen) };
        let make = || Composer::new(self.loader().clone(), options);
        let composer = self.shared.composers.get_or_make(chosen.switches(), make);
        Ok(Self { composer: composer.recording_into(self.loader().inputs()), ..self.clone() })
    }

    /// The same project, with a record of inputs of its own.
    fn recording(&self) -> Self {
        Self { composer: self.composer.recording(), ..self.clone() }
    }

    fn without_streams(&self) -> Self {
        Self { composer: self.composer.without_streams(), ..self.clone() }
    }

    /// `report` without the secret texts that this run has met. Every report of `review` passes through here.
    pub(crate) fn shown<T: Conceal>(&self, report: T) -> T {
        report.concealed(&self.loader().sources().secrets)
    }

    /// `diagnostic` with its file and line.
    pub(crate) fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        Finding::locate(diagnostic, self.loader().sources())
    }

    /// Whether the run is about a change, and not about all that there is.
    pub(crate) fn is_review(&self) -> bool {
        self.shared.given.revision.is_some()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn root_directory(&self) -> Directory {
        Directory::local(self.root.to_path_buf())
    }

    /// Where the paths in a composition start.
    fn start_of(&self, composition: &Composition) -> Directory {
        if composition.site.is_some() { self.root_directory() } else { self.loader().working_directory() }
    }

    pub(crate) fn loader(&self) -> &Loader {
        self.composer.loader()
    }

    pub(crate) fn composer(&self) -> &Composer {
        &self.composer
    }
}
