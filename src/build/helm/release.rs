//! A chart with the name and the values that it is installed with, and the resources that it then makes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::causes::Causes;
use super::chart::Chart;
use super::failure;
use super::output::{Output, is_definition};
use super::program::Helm;
use super::template::Template;
use super::trials::{Given, Trials};
use super::values::{Values, merged};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::digest::digest_of_parts;
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::{Sources, Span};
use crate::resource::read::{self, Expected};
use crate::resource::{Resource, Size};
use crate::yaml::{Node, Spanned, Text, emit};

/// All that helm needs to render one chart.
#[derive(Clone)]
pub struct Release {
    /// As messages call it.
    pub name: String,
    pub chart: Arc<Chart>,
    /// The version that is asked for, at the line that chooses the chart.
    pub version: Spanned,
    pub template: Template,
    pub values: Values,
    /// For kustomize's bytes: the files that it would give helm for `values`. It refuses a repeated key too.
    pub as_kustomize: Option<Vec<Vec<u8>>>,
    /// The line to which a field is put down if no value or template of the user's is behind it.
    pub place: Span,
}

/// What a release makes.
#[derive(Default)]
pub struct Made {
    pub resources: Vec<Arc<Resource>>,
    pub warnings: Vec<Diagnostic>,
}

impl Release {
    /// Equal for two that make the same.
    pub fn digest(&self) -> String {
        let numbers = digest_of_parts(self.values.whole_numbers());
        digest_of_parts([self.chart.digest(), &self.template.digest(), &emit::to_string(&self.values.tree), &numbers])
    }

    /// The values that the user can edit: the release's own, over those of a chart in git.
    pub fn editable_values(&self, sources: &Sources) -> Node {
        let own = &self.values.tree;
        self.chart.editable_defaults(sources).map_or_else(|| own.clone(), |defaults| merged(defaults, own))
    }

    /// Whether `fault` only says that the chart needs other values than it was given.
    pub fn asks_for_values(fault: &Diagnostic) -> bool {
        fault.is(RuleName::Helm) && failure::asks_for_values(&fault.message)
    }

    /// Each resource is marked with `known_as`, which is the name of a [`super::UsedChart`].
    pub fn render(&self, helm: Helm<'_>, known_as: &Arc<str>) -> Result<Made> {
        let (options, sources, mut trials) = (helm.options, helm.loader.sources(), Trials::of(self, helm));
        let Output { mut documents, repeated_keys } = trials.first()?;
        let repeated = repeated_keys.into_iter().take(limits::FAULTS_PER_FILE).map(|key| self.repeated(key, sources));
        let mut warnings = repeated.collect::<Result<Vec<_>>>()?;
        if options.is_compared {
            documents = trials.steadied(Given::Own, documents);
        }
        // `build` reports on no field, and a comparison on no warning.
        if !options.reads_any_file {
            self.trace_causes(&mut documents, sources);
        }
        if !options.reads_any_file && !options.is_compared {
            warnings.extend(trials.ignored_values());
        }
        let mut resources = self.resources_in(documents).map_err(|fault| fault.clone().made_at(fault.span, sources))?;
        for resource in resources.iter_mut().map(Arc::make_mut) {
            resource.marks.provenance.chart = Some(known_as.clone());
        }
        trials.mark_secrets(&mut resources);
        Ok(Made { resources, warnings })
    }

    /// Warns of the values that the chart of `earlier` knew, and that this one ignores.
    pub fn dropped_values(&self, earlier: &Self, helm: Helm<'_>) -> Vec<Diagnostic> {
        let mut trials = Trials::of(self, helm);
        trials.first().map(|_| trials.dropped_values(&earlier.chart)).unwrap_or_default()
    }

    /// A warning, or the error with which kustomize refuses it.
    fn repeated(&self, (key, span): (Text, Span), sources: &Sources) -> Result<Diagnostic> {
        let message = format!("the release {}: the key \"{key}\" is repeated in the chart's output", self.name);
        if self.as_kustomize.is_some() {
            return Err(Diagnostic::error(RuleName::RepeatedKey, span, message)
                .hint("kustomize refuses that")
                .made_at(span, sources));
        }
        Ok(Diagnostic::warning(RuleName::RepeatedInChart, span, message)
            .hint("the last one wins")
            .made_at(span, sources))
    }

    fn trace_causes(&self, documents: &mut [Node], sources: &Sources) {
        let (values, mut templates) = (self.editable_values(sources), FxHashMap::default());
        let causes = Causes::of(&values);
        for document in documents.iter_mut().filter(|document| !is_definition(document)) {
            let text_of = |name: &String| str::from_utf8(self.chart.file(&self.chart.path_of(name, sources)?)?).ok();
            let template = sources.template_of(document.span).unwrap_or_default();
            causes.trace(document, templates.entry(template).or_insert_with_key(text_of).unwrap_or_default());
        }
    }

    pub(super) fn resources_in(&self, documents: Vec<Node>) -> Result<Vec<Arc<Resource>>> {
        if self.as_kustomize.is_some() {
            return Ok(read::resources(&documents)?.into_iter().map(Arc::new).collect());
        }
        let (mut resources, mut size) = (vec![], Size::default());
        for document in documents {
            resources
                .extend(read::as_kubectl_reads(document, Expected::Manifests, &mut size)?.into_iter().map(Arc::new));
        }
        Ok(resources)
    }
}
