//! The one place that starts helm.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::{env, fs, io};

use crate::base::diagnostic::{Diagnostic, Lack, Result};
use crate::base::digest::digest;
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::options::Options;
use crate::k8s::api::KubeVersion;
use crate::vfs::cache;
use crate::vfs::loader::{IfMissing, Loader};
use crate::vfs::process::{self, Finished};

/// How to run helm.
#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    /// The program; `helm` if absent.
    pub command: Option<String>,
    /// What `--helm-kube-version` says.
    pub kube_version: Option<String>,
    /// The cluster's release, for a chart that is told no other.
    pub cluster_version: Option<KubeVersion>,
    /// What `--helm-api-versions` says.
    pub api_versions: Vec<String>,
    /// Passes `--debug`.
    pub debug: bool,
    /// What the program says that it is, once that has been asked.
    pub version: Arc<OnceLock<std::result::Result<String, String>>>,
}

impl HelmOptions {
    /// The error, if a chart has needed helm and it could not be run.
    pub fn absence(&self) -> Option<Diagnostic> {
        let cause = self.version.get()?.as_ref().err()?;
        Some(Diagnostic::error(RuleName::Helm, Span::NONE, cause).lacking(Lack::Helm))
    }
}

/// Helm, for a build that may use it.
#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub options: &'a Options,
    pub loader: &'a Loader,
    /// For helm's settings and caches, in the place of the user's own.
    pub home: Option<&'a Path>,
}

/// All that it takes to start helm, for a download that may outlive the build which asked for it.
#[derive(Clone)]
pub struct Program {
    command: String,
    /// A URL's scheme picks the plugin that downloads it, so any file could choose a program to run.
    may_run_plugins: bool,
    home: Option<PathBuf>,
}

/// As one argument, whatever `value` starts with.
pub(super) fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    option
}

impl<'a> Helm<'a> {
    /// For a chart that is named at `span`. It fails if this run renders no charts, or cannot.
    pub fn of(options: &'a Options, loader: &'a Loader, span: Span) -> Result<Self> {
        if !options.runs_helm() {
            return Err(
                Diagnostic::error(RuleName::Helm, span, "a Helm chart runs another program").lacking(Lack::Permission)
            );
        }
        let helm = Self { options, loader, home: None };
        options.helm.version.get_or_init(|| helm.program().version(options.uses_cache));
        options.helm.absence().map_or(Ok(helm), |fault| Err(fault.at(span)))
    }

    pub(super) fn program(&self) -> Program {
        Program { home: self.home.map(Path::to_owned), ..Program::of(self.options) }
    }

    pub(super) fn version(&self) -> &str {
        self.options.helm.version.get().and_then(|known| known.as_deref().ok()).unwrap_or_default()
    }

    /// Only a run that was asked for charts downloads one.
    pub(super) fn if_missing(&self) -> IfMissing {
        if self.options.enable_helm == Some(true) { IfMissing::Download } else { IfMissing::Leave }
    }
}

impl Program {
    pub fn of(options: &Options) -> Self {
        let command = options.helm.command.clone().unwrap_or_else(|| "helm".to_owned());
        Self { command, may_run_plugins: options.exec_functions, home: None }
    }

    pub(super) fn run(&self, arguments: &[OsString]) -> io::Result<Finished> {
        let mut command = Command::new(&self.command);
        if let Some(home) = &self.home {
            command.env("HELM_CONFIG_HOME", home);
            command.env("HELM_CACHE_HOME", home.join(".cache")).env("HELM_DATA_HOME", home.join(".data"));
        }
        if !self.may_run_plugins {
            // An empty value would stand for the working directory.
            command.env("HELM_PLUGINS", "/dev/null");
        }
        let time = if arguments[0] == "template" { limits::HELM_TIME } else { limits::SOURCE_TIME };
        process::run_within(command.args(arguments), time, true)
    }

    /// What a command that must succeed prints.
    pub(super) fn ask(&self, words: &[&str]) -> io::Result<String> {
        let finished = self.run(&words.iter().map(OsString::from).collect::<Vec<_>>())?;
        finished.succeeded().map(|()| String::from_utf8_lossy(&finished.stdout).trim().to_owned())
    }

    /// The file in which `helm registry login` keeps its logins.
    pub fn registry_logins(&self) -> Option<PathBuf> {
        self.ask(&["env", "HELM_REGISTRY_CONFIG"]).ok().map(PathBuf::from)
    }

    /// It only tells cached output apart, so a run that uses none does not ask. Nor is the same file asked twice.
    fn version(&self, uses_cache: bool) -> std::result::Result<String, String> {
        let file = self.file().ok_or_else(|| format!("cannot run {}: it is not installed", self.command))?;
        if !uses_cache {
            return Ok(String::new());
        }
        let state = fs::metadata(&file).map(|own| (own.len(), own.modified().ok())).ok();
        let key = digest(format!("{:?} {state:?}", fs::canonicalize(&file).ok()));
        cache::recall(super::template::OUTPUTS, &key).map(Ok).unwrap_or_else(|| {
            // A wrapper may know only `template` and `pull`.
            let version = self.ask(&["version"]).ok().filter(|version| !version.is_empty()).unwrap_or(key.clone());
            cache::remember(super::template::OUTPUTS, &key, &version);
            Ok(version)
        })
    }

    fn file(&self) -> Option<PathBuf> {
        let is_path = self.command.contains(std::path::is_separator);
        let directories = env::var_os("PATH").filter(|_| !is_path).unwrap_or_default();
        let names = ["", env::consts::EXE_SUFFIX].map(|ending| format!("{}{ending}", self.command));
        let mut files = env::split_paths(&directories).flat_map(|place| names.clone().map(|name| place.join(name)));
        files.find(|file| file.is_file())
    }
}
