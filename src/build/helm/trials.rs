//! The runs of helm for one release: with its own values, and with others to see what depends on them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::output::{self, Output};
use super::program::Helm;
use super::release::Release;
use super::schemas::Schemas;
use super::template::{Run, Template};
use super::values::Values;
use super::{failure, secrecy};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::provisos::ProvisoKind;
use crate::base::source::Span;
use crate::k8s::api::Releases;
use crate::yaml::{Node, emit};

/// A release, with what this run knows of its cluster.
pub(super) struct Trials<'a> {
    pub release: &'a Release,
    pub helm: Helm<'a>,
    template: Template,
    schemas: Arc<Schemas>,
    edits: BTreeMap<PathBuf, Vec<u8>>,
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
        let (cluster, edits) = (options.helm.cluster_version, BTreeMap::new());
        if has_controller {
            template.unless_given("kube-version", cluster.map(|_| format!("{}.0", Releases::of(cluster))).as_deref());
        }
        let is_validated = !template.switches.contains(&"--skip-schema-validation");
        let schemas =
            if is_validated { release.chart.safe_schemas(helm, release.version.span) } else { Arc::default() };
        if let Some(why) = schemas.gap {
            helm.loader.sources().provisos.add(ProvisoKind::UncheckedValues, &release.name, why);
        }
        Self { release, helm, template, schemas, edits }
    }

    /// The output for its own values.
    pub fn first(&mut self) -> Result<Output> {
        let sources = self.helm.loader.sources();
        self.output(Given::Own).map_err(|stop| match stop {
            Stop::Fault(fault) => fault,
            Stop::Said(said) => {
                let knows_release = self.template.has_option("kube-version");
                self.release.failure(&said, &self.without_secrets(&said), knows_release, sources)
            }
        })
    }

    pub fn output(&self, given: Given<'_>) -> std::result::Result<Output, Stop> {
        self.output_under(given, self.edits.clone())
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
