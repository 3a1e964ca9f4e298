//! The generators and transformers of one kustomization, in kustomize's order. Order changes the output.

use std::sync::Arc;

use super::{Accumulation, Composer, Frame, plugins, provenance};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::build::generate::{Generated, add_generated, data, helm};
use crate::build::transform::Transformer;
use crate::build::transform::affix::{Affix, Side};
use crate::build::transform::images::Images;
use crate::build::transform::labels::Labels;
use crate::build::transform::namespace::Namespace;
use crate::build::transform::patches::Patch;
use crate::build::transform::replacements::Replacements;
use crate::build::transform::replicas::Replicas;
use crate::k8s::Id;
use crate::k8s::default_specs::Purpose;
use crate::kustomization::{Configurations, Kustomization};
use crate::resource::Resource;
use crate::yaml::{Node, Spanned};

/// A validator may add this label, and change nothing else.
const VALIDATED_BY: &str = "validated-by";

/// Runs the steps of one kustomization.
pub struct Steps<'a> {
    pub composer: &'a Composer,
    pub context: Context<'a>,
    pub kustomization: &'a Kustomization,
    pub frame: &'a Frame<'a>,
}

impl Steps<'_> {
    pub fn generate(&self, draft: &mut Draft) -> Result<()> {
        let (context, kustomization) = (self.context, self.kustomization);
        let mut add = |origin: Option<Arc<str>>, generated: Vec<Generated>| {
            generated.into_iter().try_for_each(|mut generated| {
                generated.resource.marks.provenance.origin.clone_from(&origin);
                add_generated(draft, generated)
            })
        };
        for generator in kustomization.config_map_generator.iter().chain(&kustomization.secret_generator) {
            let generated = data::generate(context, generator, &kustomization.generator_options)?;
            add(self.builtin_origin(&format!("{}Generator", generator.kind.name())), vec![generated])?;
        }
        for chart in &kustomization.helm_charts {
            let generated = helm::generate(context, chart, &self.frame.helm_namespace)?;
            add(self.builtin_origin("HelmChartInflationGenerator"), generated)?;
        }
        for config in self.configs(&kustomization.generators)? {
            add(plugin_origin(&config), plugins::generate(context, &config)?)?;
        }
        draft.charts.extend(context.charts.take());
        Ok(())
    }

    pub fn transform(&self, into: &mut Accumulation) -> Result<()> {
        let Accumulation { draft, configurations, .. } = into;
        self.transform_by_fields(draft, configurations)?;
        for config in self.configs(&self.kustomization.transformers)? {
            plugins::transform(self.context, &config, draft)?;
            if let Some(origin) = plugin_origin(&config) {
                provenance::credit(&mut draft.set, &origin)?;
            }
        }
        self.configs(&self.kustomization.validators)?.iter().try_for_each(|config| self.validate(config, draft))
    }

    fn transform_by_fields(&self, draft: &mut Draft, configurations: &Configurations) -> Result<()> {
        let (context, kustomization) = (self.context, self.kustomization);
        let specs = |purpose| configurations.specs(purpose);
        if let entries @ [first, ..] = &kustomization.patches_strategic_merge[..] {
            self.run("PatchStrategicMergeTransformer", &Patch::load_strategic(context, entries, first.span)?, draft)?;
        }
        for entry in &kustomization.patches {
            self.run("PatchTransformer", &Patch::load(context, entry)?, draft)?;
        }
        if let Some(namespace) = &kustomization.namespace {
            self.run("NamespaceTransformer", &Namespace::new(namespace, &specs(Purpose::Namespace)?), draft)?;
        }
        if let Some(text) = &kustomization.name_prefix {
            let prefix = Affix { text, side: Side::Prefix, specs: &specs(Purpose::NamePrefix)? };
            self.run("PrefixTransformer", &prefix, draft)?;
        }
        if let Some(text) = &kustomization.name_suffix {
            let suffix = Affix { text, side: Side::Suffix, specs: &specs(Purpose::NameSuffix)? };
            self.run("SuffixTransformer", &suffix, draft)?;
        }
        for entry in &kustomization.labels {
            self.run("LabelTransformer", &Labels::of(entry, configurations)?, draft)?;
        }
        if let pairs @ [_, ..] = &kustomization.common_labels[..] {
            self.run("LabelTransformer", &Labels::new(pairs, specs(Purpose::CommonLabels)?), draft)?;
        } else if !kustomization.labels.is_empty() {
            // kustomize runs one for `commonLabels` after `labels`, even with no pairs.
            self.credit("LabelTransformer", draft)?;
        }
        if let pairs @ [_, ..] = &kustomization.common_annotations[..] {
            self.run("AnnotationsTransformer", &Labels::new(pairs, specs(Purpose::CommonAnnotations)?), draft)?;
        }
        for entry in &kustomization.patches_json6902 {
            self.run("PatchJson6902Transformer", &Patch::load_json6902(context, entry)?, draft)?;
        }
        for entry in &kustomization.replicas {
            self.run("ReplicaCountTransformer", &Replicas { entry, specs: &specs(Purpose::Replicas)? }, draft)?;
        }
        if let entries @ [_, ..] = &kustomization.images[..] {
            Images { entries, specs: &specs(Purpose::Images)? }.apply(draft)?;
            entries.iter().try_for_each(|_| self.credit("ImageTagTransformer", draft))?;
        }
        if let entries @ [_, ..] = &kustomization.replacements[..] {
            self.run("ReplacementTransformer", &Replacements::load(context, entries)?, draft)?;
        }
        Ok(())
    }

    /// `kind` is the name under which `buildMetadata` reports the transformer.
    fn run(&self, kind: &str, transformer: &dyn Transformer, draft: &mut Draft) -> Result<()> {
        match transformer.apply(draft) {
            // The patch is for what the chart would have made.
            Err(fault) if fault.is(RuleName::NoTarget) && draft.absent_chart().is_some() => {}
            applied => applied?,
        }
        self.credit(kind, draft)
    }

    fn credit(&self, kind: &str, draft: &mut Draft) -> Result<()> {
        self.builtin_origin(kind).map_or(Ok(()), |origin| provenance::credit(&mut draft.set, &origin))
    }

    fn validate(&self, config: &Resource, draft: &mut Draft) -> Result<()> {
        let contents =
            |draft: &Draft| -> Vec<Node> { draft.set.iter().map(|resource| as_validated(resource)).collect() };
        let before = contents(draft);
        plugins::validate(self.context, config, draft)?;
        if contents(draft) == before {
            return Ok(());
        }
        let message = format!("the validator {} changes the resources", config.id());
        Err(Diagnostic::error(RuleName::Plugin, config.span(), message).hint("list it under `transformers`"))
    }

    fn configs(&self, entries: &[Spanned]) -> Result<Vec<Arc<Resource>>> {
        let configs = self.composer.plugin_configs(self.kustomization, entries, self.frame)?;
        self.context.warnings.borrow_mut().extend(configs.warnings);
        Ok(configs.set.into_resources())
    }

    fn builtin_origin(&self, kind: &str) -> Option<Arc<str>> {
        let file = self.frame.provenance.as_ref()?.join(self.kustomization.file_name).of_file();
        Some(provenance::of_plugin(&file, &Id::new("builtin", kind, "", "")))
    }
}

/// The body without what a validator is allowed to change.
fn as_validated(resource: &Resource) -> Node {
    let mut body = resource.body().clone();
    if let Some(metadata) = body.get_mut("metadata").and_then(Node::as_map_mut) {
        if let Some(labels) = metadata.get_mut("labels").and_then(Node::as_map_mut) {
            labels.remove(VALIDATED_BY);
        }
        for key in ["labels", "annotations"] {
            if metadata.get(key).is_some_and(Node::is_empty_collection) {
                metadata.remove(key);
            }
        }
    }
    body
}

fn plugin_origin(config: &Resource) -> Option<Arc<str>> {
    Some(provenance::of_plugin(config.marks.provenance.origin.as_ref()?, config.id()))
}
