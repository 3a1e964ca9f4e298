//! The settings of one run.

use std::path::PathBuf;

use crate::server::custom::LazyDefinitions;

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
}

impl Options {
    /// Whether charts are rendered.
    pub fn runs_helm(&self) -> bool {
        self.enable_helm == Some(true)
    }
}

/// How to run helm.
#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    /// The program; `helm` if absent.
    pub command: Option<String>,
    /// Overrides every chart's `kubeVersion`.
    pub kube_version: Option<String>,
    /// Overrides every chart's `apiVersions`.
    pub api_versions: Vec<String>,
    /// Passes `--debug`.
    pub debug: bool,
}
