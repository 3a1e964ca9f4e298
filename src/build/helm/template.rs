//! One run of `helm template`, or what the cache has of an equal one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::chart::Chart;
use super::program::{Helm, HelmOptions, option};
use super::schemas::Schemas;
use crate::base::digest::digest_of_parts;
use crate::vfs::cache;
use crate::vfs::loader::Answer;

/// The cache's section for what helm has printed.
pub(super) const OUTPUTS: &str = "helm";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The first line of an entry there.
const OUTCOMES: [&str; 2] = ["printed\n", "failed\n"];

/// What helm is given besides the chart and the values.
#[derive(Clone, Default)]
pub struct Template {
    /// Without one, helm makes up a name for the release.
    pub name: Option<String>,
    /// Options without their dashes, each with its argument.
    pub options: Vec<(&'static str, String)>,
    /// Options that take no argument, with their dashes.
    pub switches: Vec<&'static str>,
}

/// All that decides what helm prints.
#[derive(Clone)]
pub(super) struct Run<'a> {
    pub helm: Helm<'a>,
    pub chart: &'a Chart,
    pub schemas: &'a Schemas,
    pub template: Template,
    /// The contents of values files. Later ones win.
    pub values: Vec<Vec<u8>>,
    /// Templates that take the place of the chart's own.
    pub edits: BTreeMap<PathBuf, Vec<u8>>,
    /// Whether helm's output is added to what it says when it fails.
    pub shows_broken_output: bool,
}

/// Removes old output from the cache, and what killed runs have left there.
pub fn tidy_cache() {
    cache::tidy(OUTPUTS, KEPT_FOR);
}

impl Template {
    pub fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|(own, _)| *own == name)
    }

    /// Nothing is added if it has this option already. An empty argument is none.
    pub fn unless_given<'t>(&mut self, name: &'static str, arguments: impl IntoIterator<Item = &'t str>) {
        if !self.has_option(name) {
            let given = arguments.into_iter().filter(|argument| !argument.is_empty());
            self.options.extend(given.map(|argument| (name, argument.to_owned())));
        }
    }

    /// What the flags say of the cluster, where nothing has been said yet.
    pub fn add_flags(&mut self, flags: &HelmOptions) {
        self.unless_given("kube-version", flags.kube_version.as_deref());
        self.unless_given("api-versions", flags.api_versions.iter().map(String::as_str));
    }

    /// Adds those that are on.
    pub fn switch_on(&mut self, switches: impl IntoIterator<Item = (bool, &'static str)>) {
        self.switches.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, switch)| switch));
    }

    pub(super) fn digest(&self) -> String {
        let Self { name, options, switches } = self;
        let options = options.iter().flat_map(|(name, argument)| [name, argument.as_str()]);
        digest_of_parts([digest_of_parts(name), digest_of_parts(options), digest_of_parts(switches)])
    }
}

impl Run<'_> {
    fn chart_key(&self) -> String {
        digest_of_parts([self.chart.digest(), &self.schemas.digest, &digest_of_parts(self.edits.values())])
    }

    pub fn key(&self) -> String {
        digest_of_parts([
            // A wrapper may add flags of its own.
            self.helm.options.helm.command.as_deref().unwrap_or_default(),
            self.helm.version(),
            &self.chart_key(),
            &self.template.digest(),
            &digest_of_parts(&self.values),
        ])
    }

    /// What helm prints, or else what it says.
    pub fn answer(&self) -> Answer {
        let key = self.key();
        self.helm.loader.ask_once(format!("template {key}"), || {
            let kept = self.helm.options.uses_cache.then(|| cache::recall(OUTPUTS, &key)).flatten();
            match kept.as_ref().map(|kept| OUTCOMES.map(|outcome| kept.strip_prefix(outcome))) {
                Some([Some(printed), _]) => Ok(printed.into()),
                Some([_, Some(said)]) => Err(said.to_owned()),
                _ => self.start_helm().map(Into::into).map_err(|error| error.to_string()),
            }
        })
    }

    /// Keeps `answer` for later runs, if it `holds_no_secret`. That is only asked if it is not kept yet.
    pub fn keep(&self, answer: &Answer, holds_no_secret: impl FnOnce() -> bool) {
        let key = self.key();
        if self.helm.options.uses_cache && !cache::holds(OUTPUTS, &key) && holds_no_secret() {
            let text = answer
                .as_ref()
                .map_or_else(|said| [OUTCOMES[1], said].concat(), |printed| [OUTCOMES[0], printed].concat());
            cache::remember(OUTPUTS, &key, &text);
        }
    }

    fn start_helm(&self) -> io::Result<String> {
        let (chart, scratch) = (self.copy_of_chart()?, tempfile::tempdir_in(self.helm.loader.scratch()?)?);
        let Template { name, options, switches } = &self.template;
        let mut arguments = vec![OsString::from("template")];
        for (index, text) in self.values.iter().enumerate() {
            // Under a name of ours, since helm reads a comma as the start of another path.
            let file = scratch.path().join(format!("values-{index}.yaml"));
            fs::write(&file, text)?;
            arguments.push(option("values", file));
        }
        arguments.extend(options.iter().map(|(name, argument)| option(name, argument)));
        arguments.extend(switches.iter().map(OsString::from));
        match name {
            Some(name) => arguments.extend(["--", name].map(OsString::from)),
            None => arguments.extend(["--generate-name", "--"].map(OsString::from)),
        }
        arguments.push(chart.into());
        let finished = self.helm.program().run(&arguments)?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        match finished.succeeded() {
            Ok(()) => Ok(printed.into_owned()),
            Err(said) if self.shows_broken_output && !printed.trim().is_empty() => {
                Err(io::Error::other(format!("{said}{}{}", super::failure::PRINTED, printed.trim_end())))
            }
            Err(said) => Err(said),
        }
    }

    /// All runs on one chart share it.
    fn copy_of_chart(&self) -> io::Result<PathBuf> {
        let (loader, key) = (self.helm.loader, self.chart_key());
        let write = || -> io::Result<_> {
            let copy = loader.scratch()?.join(format!("chart-{key}"));
            let edits = self.schemas.files.clone().into_iter().chain(self.edits.clone()).collect();
            self.chart.write_to(&copy, &edits).map(|()| copy.to_string_lossy().into())
        };
        let copied = loader.ask_once(format!("copy {key}"), || write().map_err(|error| error.to_string()));
        copied
            .map(|path| Path::new(&*path).to_owned())
            .map_err(|cause| io::Error::other(format!("cannot copy the chart: {cause}")))
    }
}
