//! The settings of one run.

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
    /// Keeps resources in the order of their files, unless `sortOptions` says otherwise.
    pub keep_order: bool,
    /// Adds `app.kubernetes.io/managed-by` to every resource.
    pub managed_by_label: bool,
    /// Lets `generators`, `transformers` and `validators` run exec KRM functions.
    pub exec_functions: bool,
    /// Lets `helmCharts` run helm.
    pub helm: Option<HelmOptions>,
    /// Takes the place of `helm` where `render.yaml` has `enableHelm`. Without it, that file cannot enable helm.
    pub helm_on_request: Option<HelmOptions>,
    /// For a build that a controller's own kustomize runs, which cannot combine two copies of a resource.
    pub(crate) refuses_diamonds: bool,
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
