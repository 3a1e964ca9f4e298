//! The library's entry point. Each method hands its work to the layer that does it.

use crate::analysis::server::custom::Definitions;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::check::CheckOptions;
use crate::analysis::explain::{self, Explanation};
use crate::analysis::exposure::ports::{self, Port};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::source::{Location, Span};
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::project::Project;
use crate::project::composition::Composition;
use crate::project::listing::{CatalogueKind, Listing};
use crate::project::search::{self, Subject};
use crate::project::sites::Site;
use crate::review::check::{CheckReport, check_builds};
use crate::review::{definitions, placement};
use crate::rewrite::output::Output;
use crate::rewrite::starter;
use crate::vfs::FileSystem;

/// Loads, composes and explains. It neither prints nor exits, and builds each base once.
pub struct Engine {
    project: Project,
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
        Ok(Self { project: Project::without_catalogue(files, working_directory, options).find(root)? })
    }

    /// An engine that behaves as kustomize does: the catalogue never stands in for a missing directory.
    pub fn without_catalogue(files: Arc<dyn FileSystem>, working_directory: PathBuf, options: Options) -> Self {
        Self { project: Project::without_catalogue(files, working_directory, options) }
    }

    /// Removes what was fetched or exported, as dropping the engine does. It is for a program that
    /// exits without that drop; builds that need those files fail afterwards.
    pub fn remove_temporary_files(&self) {
        self.project.loader().remove_scratch();
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        self.project.root()
    }

    /// The file and line of a span; `None` for what came from no file.
    pub fn locate(&self, span: Span) -> Option<Location> {
        self.project.loader().sources().locate(span)
    }

    /// Locates a diagnostic that this engine gave.
    pub fn finding(&self, diagnostic: &Diagnostic) -> Finding {
        Finding::locate(diagnostic, self.project.loader().sources())
    }

    /// `path` as messages show it: relative to the working directory where that is possible.
    pub fn display_path(&self, path: &Path) -> String {
        self.project.loader().display_path(path)
    }

    /// What `kustomize build` prints for a directory or a repository URL.
    pub fn build(&self, target: &str) -> Result<Rendering> {
        self.project.build(target)
    }

    /// Applies the overlays to the bases. No rule is checked; see [`Rendering::check`].
    pub fn render(&self, composition: &Composition) -> Result<Rendering> {
        self.project.compose(composition)
    }

    /// Earlier output as it stands: a file, or a directory of files. Paths start at the working directory.
    pub fn read_output(&self, path: &Path) -> Result<Rendering> {
        self.project.read_output(path)
    }

    /// Builds and checks every subject. `progress` is told how many are done, and of how many.
    pub fn check(
        &self,
        subjects: &[Subject],
        options: &CheckOptions,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> CheckReport {
        check_builds(&search::find_builds(&self.project, subjects), options, progress)
    }

    /// The CustomResourceDefinitions in these files, directories and kustomizations, for [`CheckOptions::crds`].
    pub fn definitions(&self, paths: &[PathBuf]) -> Result<Definitions> {
        definitions::read(&self.project, paths)
    }

    /// Explains `Kind/name` in a rendering, or one field of it.
    pub fn explain(
        &self,
        rendering: &Rendering,
        name: &str,
        namespace: Option<&str>,
        field: Option<&str>,
    ) -> Result<Explanation> {
        explain::explain(rendering, name, namespace, field)
    }

    /// Every Service port and host port of a rendering.
    pub fn ports(&self, rendering: &Rendering) -> Vec<Port> {
        ports::list(rendering)
    }

    /// The same findings with paths from the top of the repository, as SARIF and GitHub's annotations
    /// need them. One that lies outside it moves to the line that asks for its build.
    pub fn place_in_repository(&self, findings: &[Finding]) -> Vec<Finding> {
        placement::place_in_repository(&self.project, findings)
    }

    /// An empty set of files to write or verify.
    pub fn output(&self) -> Output<'_> {
        Output::new(&self.project)
    }

    /// Every base, overlay and patch that can be named.
    pub fn list(&self) -> Vec<Listing> {
        self.project.list()
    }

    /// The sites of the root's `render.yaml`, in the order written. None if there is no such file.
    pub fn sites(&self) -> Result<Vec<Site>> {
        self.project.sites()
    }

    /// The site of that name.
    pub fn site(&self, name: &str) -> Result<Site> {
        self.project.site(name)
    }

    /// The paths and contents of a new base or overlay: a copy of `from`, or of the shipped one of
    /// that name, or else a small example. Nothing is written.
    pub fn starter(&self, kind: CatalogueKind, name: &str, from: Option<&str>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        starter::starter(&self.project, kind, name, from)
    }
}
