//! The settings of one run.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::helm::HelmOptions;
use crate::base::diagnostic::{Diagnostic, Lack};
use crate::resource::Resource;
use crate::server::custom::LazyDefinitions;
use crate::vfs::remote::{Downloads, Mapping};

/// What a build may do. By default it runs no other program, and reads no file outside the root.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Lets a kustomization read files outside its own directory.
    pub unrestricted_loading: bool,
    /// Reads `.git` and what lies outside the repository too, as kustomize does.
    pub reads_any_file: bool,
    /// Resolves `vars` as kustomize does, instead of refusing them.
    pub legacy_vars: bool,
    /// Lets a later overlay overwrite what an earlier one wrote.
    pub allow_override: bool,
    /// Lets a strategic patch merge a custom resource's lists by the keys of its schema.
    pub merge_custom_lists: bool,
    /// Keeps resources in the order of their files, unless `sortOptions` says otherwise.
    pub keep_order: bool,
    /// Adds `app.kubernetes.io/managed-by` to every resource.
    pub managed_by_label: bool,
    /// Lets `generators`, `transformers` and `validators` run exec KRM functions.
    pub exec_functions: bool,
    /// For a command that reports on builds. It counts what it lacks, where one that prints them would fail.
    pub is_report: bool,
    /// Renders the charts that are at hand, and follows the sources that were fetched. Never for what is committed.
    pub uses_cache: bool,
    /// For two sides that are compared: what a chart draws at random is the same on both.
    pub is_compared: bool,
    /// For the review of a change: the revision before it, as it was named.
    pub revision: Option<String>,
    /// The branch that a pull request goes to, if a CI system says so.
    pub target_branch: Option<String>,
    /// What `--enable-helm` says. Where it says nothing, `render.yaml` may.
    pub enable_helm: Option<bool>,
    /// How to run helm, if it is enabled.
    pub helm: HelmOptions,
    /// For a build that a controller's own kustomize runs, which cannot combine two copies of a resource, or merge
    /// a custom resource's lists.
    pub is_by_controller: bool,
    /// What `--crds` names.
    pub crds: Vec<PathBuf>,
    /// What `--schemas` names.
    pub schemas: Vec<String>,
    /// What those two and `render.yaml` give. The project sets it.
    pub definitions: LazyDefinitions,
    /// What `--policies` names.
    pub policies: Vec<NamedPolicies>,
    /// `sources` in `render.yaml`. The project sets it.
    pub sources: Mapping,
    /// When the network is asked.
    pub downloads: Downloads,
}

/// One path with admission policies.
#[derive(Clone, Default)]
pub struct NamedPolicies {
    pub path: PathBuf,
    /// What it holds in the files that the run starts with. The project sets it.
    pub at_start: Vec<Arc<Resource>>,
}

impl fmt::Debug for NamedPolicies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

impl Options {
    /// Whether charts are rendered.
    pub fn runs_helm(&self) -> bool {
        self.enable_helm.unwrap_or(self.uses_cache)
    }

    /// Whether a build or a chart that stops at `fault` is only counted. Whoever asks for helm must have it.
    /// A review decides itself whether a download that fails is the fault of the change.
    pub fn excuses(&self, fault: &Diagnostic) -> bool {
        let is_lacking = fault.lack().is_some_and(|lack| lack != Lack::Helm || self.enable_helm.is_none());
        self.is_report && (is_lacking || (self.revision.is_some() && fault.is_failed_download()))
    }
}
