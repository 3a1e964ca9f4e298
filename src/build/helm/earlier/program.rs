//! The one place that starts helm.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

use crate::base::limits;
use crate::build::helm::HelmOptions;
use crate::build::options::Options;
use crate::vfs::process::{self, Finished};

/// How this run may start helm.
#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub options: &'a HelmOptions,
    /// A URL's scheme picks the plugin that downloads it, so any file could choose a program to run.
    pub may_run_plugins: bool,
    pub reads_any_file: bool,
    /// For helm's settings and caches, in the place of the user's own.
    pub home: Option<&'a Path>,
}

/// As one argument, whatever `value` starts with.
pub(super) fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    option
}

impl<'a> Helm<'a> {
    /// `None` unless helm is enabled.
    pub fn of(options: &'a Options) -> Option<Self> {
        options.runs_helm().then_some(Self {
            options: &options.helm,
            may_run_plugins: options.exec_functions,
            reads_any_file: options.reads_any_file,
            home: None,
        })
    }

    /// `arguments` start with `template` or `pull`.
    pub(super) fn run(&self, arguments: &[OsString]) -> io::Result<Finished> {
        let mut command = Command::new(self.options.command.as_deref().unwrap_or("helm"));
        if let Some(home) = self.home {
            command.env("HELM_CONFIG_HOME", home);
            command.env("HELM_CACHE_HOME", home.join(".cache")).env("HELM_DATA_HOME", home.join(".data"));
        }
        if !self.may_run_plugins {
            // An empty value would stand for the working directory.
            command.env("HELM_PLUGINS", "/dev/null");
        }
        let time = if arguments[0] == "pull" { limits::FETCH_TIME } else { limits::HELM_TIME };
        let mut finished = process::run_within(command.args(arguments), time, true)?;
        if !self.reads_any_file && speaks_of_outside_schema(&finished.stderr) {
            finished.stderr = "a `$ref` in the chart's schema leads to a file outside the chart".to_owned();
        }
        Ok(finished)
    }
}

/// Helm opens any file that a schema refers to, also from a packed or remote one, and quotes it in its complaint.
fn speaks_of_outside_schema(said: &str) -> bool {
    let is_own = |rest: &str| rest.strip_prefix("//values.schema.json").is_some_and(|end| end.starts_with(['#', '"']));
    said.contains("schema(s)") && !said.split("file:/").skip(1).all(is_own)
}
