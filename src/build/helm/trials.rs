//! The runs of helm for one release: with its own values, and with others to see what depends on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::capabilities::Capabilities;
use super::output::{self, Output};
use super::program::Helm;
use super::release::Release;
use super::schemas::Schemas;
use super::template::{OUTPUTS, Run, Template};
use super::values::Values;
use super::{failure, random, secrecy};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::digest_of_parts;
use crate::base::provisos::ProvisoKind;
use crate::base::source::Span;
use crate::k8s::api::Releases;
use crate::vfs::cache;
use crate::yaml::{Node, emit};

/// A release, with what this run knows of its cluster.
pub(super) struct Trials<'a> {
    pub release: &'a Release,
    pub helm: Helm<'a>,
    template: Template,
    schemas: Arc<Schemas>,
    edits: BTreeMap<PathBuf, Vec<u8>>,
    /// Whether nobody has said which APIs the cluster has, and a controller would.
    guesses_apis: bool,
}

/// The values of one run.
#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    /// The release's own, just as its tool would hand them over.
    Own,
    Other(&'a Values),
}

/// What helm has said when it failed, or what is wrong with its output.
pub(super) enum Stop {
    Said(String),
    Fault(Diagnostic),
}

impl<'a> Trials<'a> {
    pub fn of(release: &'a Release, helm: Helm<'a>) -> Self {
        let (options, mut template) = (helm.options, release.template.clone());
        let has_controller = release.as_kustomize.is_none() || options.is_by_controller;
        let guesses_apis = has_controller && options.uses_cache && !template.has_option("api-versions");
        let (cluster, mut edits) = (options.helm.cluster_version, BTreeMap::new());
        if has_controller {
            template.unless_given("kube-version", cluster.map(|_| format!("{}.0", Releases::of(cluster))).as_deref());
        }
        if guesses_apis {
            let capabilities = Capabilities::for_chart(&release.chart, Releases::of(cluster));
            template.unless_given("api-versions", [Vec::from_iter(capabilities.api_versions).join(",").as_str()]);
            edits = capabilities.edits;
        }
        let is_validated = !template.switches.contains(&"--skip-schema-validation");
        let schemas =
            if is_validated { release.chart.safe_schemas(helm, release.version.span) } else { Arc::default() };
        if let Some(why) = schemas.gap {
            helm.loader.sources().provisos.add(ProvisoKind::UncheckedValues, &release.name, why);
        }
        Self { release, helm, template, schemas, edits, guesses_apis }
    }

    /// The output for its own values. A chart that fails for want of an API is told that the cluster has it.
    pub fn first(&mut self) -> Result<Output> {
        let sources = self.helm.loader.sources();
        loop {
            let said = match self.output(Given::Own) {
                Ok(output) => return Ok(output),
                Err(Stop::Fault(fault)) => return Err(fault),
                Err(Stop::Said(said)) => said,
            };
            let wanted = self.release.wanted_apis(&said, sources).into_iter().map(|api| ("api-versions", api));
            let wanted: Vec<_> =
                wanted.filter(|option| self.guesses_apis && !self.template.options.contains(option)).collect();
            if wanted.is_empty() {
                let knows_release = self.template.has_option("kube-version");
                return Err(self.release.failure(&said, &self.without_secrets(&said), knows_release, sources));
            }
            self.template.options.extend(wanted);
        }
    }

    pub fn output(&self, given: Given<'_>) -> std::result::Result<Output, Stop> {
        self.output_under(given, self.edits.clone())
    }

    /// `documents` are the output for `given`. They get a fixed word for each that the chart draws at random.
    pub fn steadied(&self, given: Given<'_>, documents: Vec<Node>) -> Vec<Node> {
        let chart = &self.release.chart;
        if documents.is_empty() || !random::may_vary(chart, &self.values_of(given).tree) {
            return documents;
        }
        let (mut all, mut edits) = (Node::list(documents, Span::NONE), self.edits.clone());
        random::edit_for_second_run(chart, &mut edits);
        if let Ok(second) = self.output_under(given, edits) {
            random::steady(&mut all, &Node::list(second.documents, Span::NONE));
        }
        all.items().to_vec()
    }

    /// Whether the chart makes of `other` just what it makes of its own values. The answer is cached even where
    /// the output may not be.
    pub fn gives_the_same(&self, other: &Values) -> bool {
        let both = [Given::Other(&self.release.values), Given::Other(other)];
        let key = digest_of_parts(both.map(|given| self.run(given, self.edits.clone()).key()));
        let may_keep = self.helm.options.uses_cache && !self.release.values.tree.any(&|value| value.secret);
        if let Some(known) = may_keep.then(|| cache::recall(OUTPUTS, &key)?.parse().ok()).flatten() {
            return known;
        }
        let [Ok(own), Ok(others)] = both.map(|given| self.output(given).map(|output| output.documents)) else {
            return false;
        };
        let is_same = own == others || {
            let steady = self.steadied(both[0], own.clone());
            steady != own && steady == self.steadied(both[1], others)
        };
        if may_keep {
            cache::remember(OUTPUTS, &key, &is_same.to_string());
        }
        is_same
    }

    fn values_of(&self, given: Given<'a>) -> &'a Values {
        if let Given::Other(values) = given { values } else { &self.release.values }
    }

    fn run(&self, given: Given<'_>, edits: BTreeMap<PathBuf, Vec<u8>>) -> Run<'_> {
        let (options, values, mut template) = (self.helm.options, self.values_of(given), self.template.clone());
        template.options.extend(values.whole_numbers().map(|assignment| ("set", assignment)));
        let as_kustomize = self.release.as_kustomize.clone().filter(|_| matches!(given, Given::Own));
        Run {
            helm: self.helm,
            chart: &self.release.chart,
            schemas: &self.schemas,
            // What helm could not parse may be a Secret, so a file cannot ask a review to show it.
            shows_broken_output: template.switches.contains(&"--debug")
                && (options.helm.debug || options.reads_any_file),
            template,
            values: as_kustomize.unwrap_or_else(|| vec![emit::to_string(&values.tree).into_bytes()]),
            edits,
        }
    }

    fn output_under(&self, given: Given<'_>, edits: BTreeMap<PathBuf, Vec<u8>>) -> std::result::Result<Output, Stop> {
        let (release, sources) = (self.release, self.helm.loader.sources());
        let (run, values) = (self.run(given, edits), self.values_of(given));
        let answer = run.answer();
        let printed = answer.clone().map_err(|said| {
            let is_lasting = failure::is_of_chart(&said) && !said.contains(failure::PRINTED);
            run.keep(&answer, || is_lasting && !secrecy::has_secret(&values.tree, &[Node::string(&said, Span::NONE)]));
            Stop::Said(said)
        })?;
        let output = output::read(&printed, &release.chart, sources, release.place).map_err(Stop::Fault)?;
        run.keep(&answer, || !secrecy::has_secret(&values.tree, &output.documents));
        Ok(output)
    }
}
