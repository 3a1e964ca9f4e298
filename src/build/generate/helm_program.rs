//! The one place that starts helm.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

use crate::base::limits;
use crate::build::options::{HelmOptions, Options};
use crate::vfs::process::{self, Finished};

#[derive(Clone, Copy)]
pub struct Helm<'a> {
    pub options: &'a HelmOptions,
    /// A URL's scheme picks the plugin that downloads it, so any file could choose a program to run.
    pub may_run_plugins: bool,
    /// For helm's settings and caches, in the place of the user's own.
    pub home: Option<&'a Path>,
}

/// As one argument, whatever `value` starts with.
pub fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut option = OsString::from(format!("--{name}="));
    option.push(value);
    option
}

impl<'a> Helm<'a> {
    /// `None` unless helm is enabled.
    pub fn of(options: &'a Options) -> Option<Self> {
        Some(Self { options: options.helm.as_ref()?, may_run_plugins: options.exec_functions, home: None })
    }

    /// `arguments` start with `template` or `pull`.
    pub fn run(&self, arguments: &[OsString]) -> io::Result<Finished> {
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
        process::run_within(command.args(arguments), time, true)
    }

    /// What it prints, if it succeeds.
    pub fn output(&self, arguments: &[OsString]) -> io::Result<Vec<u8>> {
        let finished = self.run(arguments)?;
        finished.succeeded().map(|()| finished.stdout)
    }
}
