//! The library's entry point. Each method hands its work to the layer that does it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::check::CheckOptions;
use crate::analysis::explain::{self, Explanation};
use crate::analysis::exposure::{Port, ports};
use crate::analysis::server::custom::Definitions;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::finding::Finding;
use crate::base::secrets::Conceal;
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::project::Project;
use crate::project::clusters::Aids;
use crate::project::composition::Composition;
use crate::project::listing::{CatalogueKind, Listing};
use crate::project::search::Subject;
use crate::project::sites::Site;
use crate::review::changes::{self, ChangeReport};
use crate::review::check::{CheckReport, check_all};
use crate::review::listing::{self, BuildList};
use crate::review::new_findings::check_since;
use crate::review::revision::{Revision, Sides};
use crate::review::staged::{self, Commit};
use crate::review::{Progress, Report, definitions, placement, settings};
use crate::rewrite::create::{self, NewKustomization};
use crate::rewrite::edit::{self, Edit};
use crate::rewrite::localize::{self, Localization};
use crate::rewrite::migrate::{self, Migration, MigrationScope};
use crate::rewrite::output::Output;
use crate::rewrite::{Rewrite, starter};
use crate::vfs::FileSystem;

/// Loads, composes and explains. It does not print, and builds each base once.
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

    /// Every report passes through here.
    fn shown<T: Conceal>(&self, report: T) -> T {
        report.concealed(&self.project.loader().sources().secrets)
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        self.project.root()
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

    /// Like [`Self::render`], but of a cluster it gives what could be built, with the errors of the other builds.
    pub fn render_partly(
        &self,
        composition: &Composition,
        progress: Report<'_>,
    ) -> Result<(Rendering, Vec<Diagnostic>)> {
        let progress = Progress::new(progress);
        self.project.compose_partly(composition, Aids { reusable: None, progress: &|| progress.count_unforeseen() })
    }

    /// Earlier output as it stands: a file, or a directory of files. Paths start at the working directory.
    pub fn read_output(&self, path: &Path) -> Result<Rendering> {
        self.project.loader().admit(path);
        self.project.read_output(path)
    }

    /// Like [`Self::read_output`], for a path that `render.yaml` names.
    pub fn read_site_output(&self, path: &Path) -> Result<Rendering> {
        self.project.loader().admit_tracked(path);
        self.project.read_output(path)
    }

    /// Builds and checks every subject. `progress` is told how many are done, and of how many.
    pub fn check(
        &self,
        subjects: &[Subject],
        options: &CheckOptions,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> CheckReport {
        self.shown(check_all(&self.project, subjects, options, &Progress::new(progress)))
    }

    /// Like [`Self::check`], with only the findings that are new since `revision`.
    pub fn check_since(
        &self,
        revision: &Revision,
        subjects: &[Subject],
        options: &CheckOptions,
        progress: Report<'_>,
    ) -> Result<CheckReport> {
        let progress = &Progress::new(progress);
        Ok(self.shown(check_since(&Sides::find(&self.project, subjects, revision, progress)?, options, progress)))
    }

    /// What has changed in every build of the subjects since `revision`.
    pub fn changes_since(
        &self,
        revision: &Revision,
        subjects: &[Subject],
        options: &CheckOptions,
        progress: Report<'_>,
    ) -> Result<ChangeReport> {
        let progress = &Progress::new(progress);
        let sides = Sides::find(&self.project, subjects, revision, progress)?;
        Ok(self.shown(changes::since(&sides, &revision.name, options, progress)))
    }

    /// The edits since `revision` that take something of the subjects out of sight.
    pub fn loosened_since(
        &self,
        revision: &Revision,
        subjects: &[Subject],
        options: &CheckOptions,
    ) -> Result<Vec<Finding>> {
        let sides = Sides::find(&self.project, subjects, revision, &Progress::new(&|_, _| {}))?;
        Ok(self.shown(changes::loosened_since(&sides, options)))
    }

    /// Checks the builds that a commit affects. The engine reads the files of that commit.
    pub fn check_commit(&self, commit: &Commit, options: &CheckOptions, progress: Report<'_>) -> CheckReport {
        self.shown(staged::check_commit(&self.project, commit, options, &Progress::new(progress)))
    }

    /// Every build of the subjects.
    pub fn builds(&self, subjects: &[Subject], progress: Report<'_>) -> BuildList {
        self.shown(listing::list(&self.project, subjects, &Progress::new(progress)))
    }

    /// What to look at when the user names nothing: the sites, the root's own bases, or the working directory.
    /// `None` if there is none of these, now or at `revision`.
    pub fn default_subject(&self, revision: Option<&Revision>) -> Option<Subject> {
        self.project.default_subject().or_else(|| self.project.among(revision?.files.clone()).default_subject())
    }

    /// Whether none of the bases that a composition names is there.
    pub fn lacks_bases(&self, composition: &Composition) -> bool {
        self.project.lacks_bases(composition)
    }

    /// `options` with what `render.yaml` adds for this composition, for [`Rendering::check`].
    pub fn check_options(&self, composition: &Composition, options: &CheckOptions) -> Result<CheckOptions> {
        settings::for_composition(&self.project, composition, options)
    }

    /// The CustomResourceDefinitions in these files, directories and kustomizations, for [`CheckOptions::crds`].
    pub fn definitions(&self, paths: &[PathBuf]) -> Result<Definitions> {
        paths.iter().for_each(|path| self.project.loader().admit(path));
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
        Ok(self.shown(explain::explain(rendering, name, namespace, field)?))
    }

    /// Every Service port and host port of a rendering.
    pub fn ports(&self, rendering: &Rendering) -> Vec<Port> {
        self.shown(ports::survey(rendering).ports)
    }

    /// The same ports for a table that is kept in the file `output`. Their paths are the same whichever directory
    /// the command is run from.
    pub fn place_ports(&self, ports: &[Port], output: &Path) -> Vec<Port> {
        placement::place_ports(&self.project, ports, output)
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

    /// Changes the kustomization in the working directory, as `kustomize edit` does.
    pub fn edit(&self, request: &Edit) -> Result<Rewrite> {
        edit::edit(self.project.loader(), request)
    }

    /// Rewrites `vars` and deprecated fields so that every build stays the same. The engine needs `legacy_vars`.
    pub fn migrate(&self, scope: &MigrationScope) -> Result<Migration> {
        scope.paths.iter().for_each(|path| self.project.loader().admit_with_repository(path));
        migrate::migrate(&self.project, scope)
    }

    /// Copies a kustomization with its remote bases and files, and gives the directory of the copy.
    pub fn localize(&self, request: &Localization) -> Result<PathBuf> {
        localize::localize(&self.project, request)
    }

    /// Applies overlays to the stream that Helm hands a post-renderer, in which a hook may have the identity of
    /// another resource. The composition has the base `-`. The renderings are printed one after another.
    pub fn post_render(&self, composition: &Composition) -> Result<Vec<Rendering>> {
        self.project.post_render(composition)
    }

    /// Starts a kustomization in the working directory, as `kustomize create` does.
    pub fn create(&self, new: &NewKustomization) -> Result<Rewrite> {
        create::create(self.project.loader(), new)
    }

    /// The paths and contents of a new base or overlay: a copy of `from`, or of the shipped one of
    /// that name, or else a small example. Nothing is written.
    pub fn starter(&self, kind: CatalogueKind, name: &str, from: Option<&str>) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        starter::starter(&self.project, kind, name, from)
    }
}
