//! Runs the configurations listed under `generators`, `transformers` and `validators`.

use crate::base::diagnostic::Result;
use crate::build::context::Context;
use crate::build::draft::Draft;
use crate::build::generate::function::Function;
use crate::build::generate::{Generated, data, helm, workload_identity};
use crate::build::transform::Transformer;
use crate::build::transform::affix::{Affix, Side};
use crate::build::transform::hash::HashSuffix;
use crate::build::transform::images::Images;
use crate::build::transform::labels::Labels;
use crate::build::transform::namespace::Namespace;
use crate::build::transform::patches::Patch;
use crate::build::transform::replacements::Replacements;
use crate::build::transform::replicas::Replicas;
use crate::build::transform::value_add::ValueAdd;
use crate::kustomization::generators::GeneratorOptions;
use crate::kustomization::plugins::{GeneratorConfig, TransformerConfig};
use crate::resource::Resource;

pub fn generate(context: Context<'_>, config: &Resource) -> Result<Vec<Generated>> {
    match &GeneratorConfig::decode(context.reader(), config)? {
        GeneratorConfig::Data(generator) => Ok(vec![data::generate(context, generator, &GeneratorOptions::default())?]),
        GeneratorConfig::Function(exec) => Function::new(context, config, exec)?.generate(),
        GeneratorConfig::Helm(chart) => helm::generate(context, chart, ""),
        GeneratorConfig::WorkloadIdentity(identity) => Ok(vec![workload_identity::generate(identity)]),
    }
}

pub fn validate(context: Context<'_>, config: &Resource, draft: &mut Draft) -> Result<()> {
    match &TransformerConfig::decode(context.reader(), config)? {
        TransformerConfig::Function(exec) => Function::new(context, config, exec)?.validate(draft),
        _ => transform(context, config, draft),
    }
}

pub fn transform(context: Context<'_>, config: &Resource, draft: &mut Draft) -> Result<()> {
    match &TransformerConfig::decode(context.reader(), config)? {
        TransformerConfig::Affixes { prefix, suffix, specs } => {
            for (text, side) in [(prefix, Side::Prefix), (suffix, Side::Suffix)] {
                if let Some(text) = text {
                    Affix { text, side, specs }.apply(draft)?;
                }
            }
            Ok(())
        }
        TransformerConfig::Function(exec) => Function::new(context, config, exec)?.apply(draft),
        TransformerConfig::Hash => HashSuffix.apply(draft),
        TransformerConfig::Image { entry, specs } => {
            Images { entries: std::slice::from_ref(entry), specs }.apply(draft)
        }
        TransformerConfig::Json6902(entry) => Patch::load_json6902(context, entry)?.apply(draft),
        TransformerConfig::Namespace { namespace, specs, unset_only, subjects } => {
            Namespace { value: namespace, specs, unset_only: unset_only.value, subjects: *subjects }.apply(draft)
        }
        TransformerConfig::Pairs { pairs, specs } => Labels::new(pairs, specs).apply(draft),
        TransformerConfig::Patch(entry) => Patch::load(context, entry)?.apply(draft),
        TransformerConfig::Replacements(entries) => Replacements::load(context, entries)?.apply(draft),
        TransformerConfig::Replicas { entry, specs } => Replicas { entry, specs }.apply(draft),
        TransformerConfig::StrategicMerge { entries, span } => {
            Patch::load_strategic(context, entries, *span)?.apply(draft)
        }
        TransformerConfig::ValueAdd { value, targets, targets_file } => {
            ValueAdd::load(context, value, targets, targets_file.as_ref())?.apply(draft)
        }
    }
}
