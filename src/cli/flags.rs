//! Flags that several commands share.

use clap::{Args, ValueEnum};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::analysis::check::{Apply, CheckOptions};
use crate::build::helm::HelmOptions;
use crate::build::options::{NamedPolicies, Options};
use crate::k8s::api::KubeVersion;
use crate::vfs::remote::Downloads;

/// The flags of [`Selection`], for those that take their place.
pub const SELECTING: [&str; 5] = ["bases", "overlays", "site", "cluster", "app"];
/// GitHub's and GitLab's. Both detach `HEAD` for a pull request, so git cannot say which branch it is.
const TARGET_BRANCH_VARIABLES: [&str; 2] = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];

/// An empty one counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

#[derive(Args)]
#[command(next_help_heading = "What to render")]
pub struct Selection {
    /// A base's name, a kustomization, a file, a directory of files, or - for stdin; repeatable
    #[arg(short, long = "base", value_name = "BASE")]
    pub bases: Vec<String>,

    /// An overlay's name or directory, perhaps aimed with @RESOURCE; repeatable, applied in order
    #[arg(long = "overlay", value_name = "OVERLAY")]
    pub overlays: Vec<String>,

    /// The bases and overlays of a site in render.yaml; --overlay adds to them
    #[arg(long, value_name = "SITE", conflicts_with = "bases")]
    pub site: Option<String>,

    /// All that Flux or Argo CD deploys, from the bootstrap directory or what holds the root Applications
    #[arg(long, value_name = "PATH", conflicts_with_all = ["bases", "overlays", "site"])]
    pub cluster: Option<String>,

    /// One build of the cluster, as NAMESPACE/NAME or a name that is unique
    #[arg(long, value_name = "NAME", conflicts_with_all = ["bases", "overlays"])]
    pub app: Option<String>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.bases.is_empty()
            && self.overlays.is_empty()
            && self.site.is_none()
            && self.cluster.is_none()
            && self.app.is_none()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum LoadRestrictor {
    #[default]
    #[value(name = "LoadRestrictionsRootOnly", alias = "rootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone", alias = "none")]
    None,
}

#[derive(Args, Default)]
#[command(next_help_heading = "How to build")]
pub struct Building {
    /// Let a later overlay overwrite what an earlier one wrote
    #[arg(long)]
    allow_override: bool,

    /// Resolve `vars` as kustomize does, instead of refusing them
    #[arg(long)]
    legacy_vars: bool,

    /// Merge the lists of custom resources by the keys of their schemas, where kustomize replaces them
    #[arg(long)]
    merge_custom_lists: bool,

    /// A file, directory or kustomization with the CRDs that are not in the build; repeatable
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,

    /// A directory or URL of JSON Schemas as GROUP/KIND_VERSION.json, or a template as for kubeconform; repeatable
    #[arg(long, value_name = "LOCATION")]
    schemas: Vec<String>,

    /// Whether a kustomization may read files outside its directory
    #[arg(long, value_enum, default_value_t, value_name = "RESTRICTOR")]
    load_restrictor: LoadRestrictor,

    /// Use what `render fetch` has brought, and make no request
    #[arg(long)]
    offline: bool,

    /// Download and render all charts, or with =false none [default: reports render those at hand]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL", hide_possible_values = true)]
    enable_helm: Option<bool>,

    /// The helm program
    #[arg(long, value_name = "PROGRAM")]
    helm_command: Option<String>,

    /// The Kubernetes version that charts see
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,

    /// An API version that charts see; repeatable
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,

    /// Run helm with --debug
    #[arg(long)]
    helm_debug: bool,

    /// With --enable-exec, let generators and transformers run programs
    #[arg(long)]
    enable_alpha_plugins: bool,

    /// With --enable-alpha-plugins, let generators and transformers run programs
    #[arg(long)]
    enable_exec: bool,
}

impl Building {
    pub fn options(&self) -> Options {
        Options {
            allow_override: self.allow_override,
            legacy_vars: self.legacy_vars || super::stand_in::is_named_kustomize(),
            unrestricted_loading: self.load_restrictor == LoadRestrictor::None,
            exec_functions: self.enable_alpha_plugins && self.enable_exec,
            merge_custom_lists: self.merge_custom_lists,
            crds: self.crds.clone(),
            schemas: self.schemas.clone(),
            enable_helm: self.enable_helm,
            helm: HelmOptions {
                command: self.helm_command.clone(),
                kube_version: self.helm_kube_version.clone(),
                api_versions: self.helm_api_versions.clone(),
                debug: self.helm_debug,
                ..HelmOptions::default()
            },
            downloads: if self.offline { Downloads::Never } else { Downloads::Fresh },
            ..Options::default()
        }
    }

    /// One that goes to an `output` may be committed, so the cache has no part in it.
    pub fn for_report(&self, output: Option<&Path>) -> Options {
        let options = Options { is_report: true, uses_cache: output.is_none(), ..self.options() };
        if output.is_some() {
            return options;
        }
        let downloads = if self.offline { Downloads::Never } else { Downloads::IfMissing };
        let target_branch = TARGET_BRANCH_VARIABLES.iter().find_map(|name| variable(name));
        Options { downloads, target_branch, ..options }
    }

    /// For a report on what has changed since `revision`, if there is one.
    pub fn for_review(&self, output: Option<&Path>, revision: Option<&str>) -> Options {
        Options { revision: revision.map(str::to_owned), ..self.for_report(output) }
    }

    /// For a report on one rendering, which is written only if that is whole.
    pub fn for_table(&self, output: Option<&Path>) -> Options {
        if output.is_some() { self.options() } else { self.for_report(None) }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Checks")]
pub struct Checking {
    /// Skip the rules
    #[arg(long)]
    no_check: bool,

    /// Fail on warnings too
    #[arg(long)]
    strict: bool,

    /// The cluster's node ports [default: 30000-32767]
    #[arg(long, value_name = "FIRST-LAST", value_parser = crate::project::settings::node_port_range)]
    node_port_range: Option<RangeInclusive<u16>>,

    /// How what no controller deploys is applied: client-side or server-side [default: assume client-side]
    #[arg(long, value_name = "HOW")]
    apply: Option<Apply>,

    #[command(flatten)]
    server: Server,

    #[command(flatten)]
    policies: OwnPolicies,
}

#[derive(Args)]
#[command(next_help_heading = "Checks")]
pub struct Server {
    /// The cluster's release, such as 1.34 [default: refuse only what 1.30 to 1.37 all refuse]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<KubeVersion>,
}

#[derive(Args)]
#[command(next_help_heading = "Checks")]
pub struct OwnPolicies {
    /// A file, directory or kustomization with admission policies to hold every build to; repeatable
    #[arg(long, value_name = "PATH")]
    policies: Vec<PathBuf>,
}

impl OwnPolicies {
    pub fn added_to(&self, options: Options) -> Options {
        let named = self.policies.iter().map(|path| NamedPolicies { path: path.clone(), at_start: vec![] });
        Options { policies: named.collect(), ..options }
    }
}

impl Server {
    /// Tells the charts of a report which release the cluster has.
    pub fn added_to(&self, mut options: Options) -> Options {
        options.helm.cluster_version = self.kube_version.filter(|_| options.uses_cache);
        options
    }

    pub fn options(&self) -> CheckOptions {
        CheckOptions { kube_version: self.kube_version, ..CheckOptions::default() }
    }
}

impl Checking {
    pub fn added_to(&self, options: Options) -> Options {
        self.policies.added_to(self.server.added_to(options))
    }

    pub fn options(&self) -> CheckOptions {
        CheckOptions {
            skip_rules: self.no_check,
            strict: self.strict,
            node_port_range: self.node_port_range.clone(),
            apply: self.apply,
            ..self.server.options()
        }
    }
}

// For the commands that run no rules, so that one set of flags serves every command.
#[derive(Args)]
pub struct Unchecked {
    #[arg(long, hide = true)]
    no_check: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ManifestFormat {
    #[default]
    Yaml,
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}
