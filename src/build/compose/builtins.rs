//! The configurations listed under `generators`, `transformers` and `validators`.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::build::generate::data::{self, GeneratorOptions};
use crate::build::generate::function::Function;
use crate::build::generate::{Generated, helm, workload_identity};
use crate::build::transform::Transformer;
use crate::build::transform::affix::Affix;
use crate::build::transform::hash::HashSuffix;
use crate::build::transform::images::{self, Image, Images};
use crate::build::transform::labels::Labels;
use crate::build::transform::namespace::{self, Namespace};
use crate::build::transform::patches::{self, Patch};
use crate::build::transform::replacements::Replacements;
use crate::build::transform::replicas::{self, Replicas};
use crate::build::transform::value_add::{self, ValueAdd};
use crate::kustomization::{Fields, Reader, field_specs};
use crate::resource::Resource;
use crate::yaml::Node;

/// A built-in kind and its fields.
type Builtin = (&'static str, &'static [&'static str]);

const GENERATORS: [Builtin; 4] = [
    ("ConfigMapGenerator", &data::FIELDS),
    ("SecretGenerator", &data::FIELDS),
    ("HelmChartInflationGenerator", &helm::FIELDS),
    ("IAMPolicyGenerator", &workload_identity::FIELDS),
];

const TRANSFORMERS: [Builtin; 14] = [
    ("AnnotationsTransformer", &["annotations", "fieldSpecs"]),
    ("HashTransformer", &[]),
    ("ImageTagTransformer", &["imageTag", "fieldSpecs"]),
    ("LabelTransformer", &["labels", "fieldSpecs"]),
    ("NamespaceTransformer", &namespace::FIELDS),
    ("PatchJson6902Transformer", &["target", "path", "jsonOp"]),
    ("PatchStrategicMergeTransformer", &["paths", "patches"]),
    ("PatchTransformer", &patches::FIELDS),
    ("PrefixSuffixTransformer", &["prefix", "suffix", "fieldSpecs"]),
    ("PrefixTransformer", &["prefix", "fieldSpecs"]),
    ("ReplacementTransformer", &["replacements"]),
    ("ReplicaCountTransformer", &["replica", "fieldSpecs"]),
    ("SuffixTransformer", &["suffix", "fieldSpecs"]),
    ("ValueAddTransformer", &value_add::FIELDS),
];

/// Runs `read` on the fields of a built-in configuration, which must be one of `builtins`.
fn with_fields<T>(
    reader: Reader<'_>,
    config: &Resource,
    builtins: &[Builtin],
    read: impl FnOnce(Fields<'_>) -> Result<T>,
) -> Result<T> {
    let kind = &config.id().kind;
    let Some((_, own)) = builtins.iter().find(|(known, _)| known == kind) else {
        let kinds: Vec<_> = builtins.iter().map(|(kind, _)| *kind).collect();
        return Err(Diagnostic::error(
            RuleName::Plugin,
            config.span(),
            format!("no built-in {kind} can be listed here"),
        )
        .hint(suggest::one_of(kind, &kinds)));
    };
    read(reader.lenient().fields(config.body(), kind, &[&["apiVersion", "kind", "metadata"], *own].concat())?)
}

fn is_builtin(config: &Resource) -> bool {
    config.id().group.is_empty() && config.id().version == "builtin"
}

pub fn generate(reader: Reader<'_>, config: &Resource) -> Result<Vec<Generated>> {
    if !is_builtin(config) {
        return Function::read(reader, config)?.generate();
    }
    with_fields(reader, config, &GENERATORS, |fields| match config.id().kind.trim_end_matches("Generator") {
        "HelmChartInflation" => helm::generate(fields, fields, ""),
        "IAMPolicy" => Ok(vec![workload_identity::generate(fields)?]),
        kind => Ok(vec![data::generate(fields, kind, &GeneratorOptions::default(), fields.get("metadata"))?]),
    })
}

pub fn transformers<'a>(reader: Reader<'a>, config: &Resource) -> Result<Vec<Box<dyn Transformer + 'a>>> {
    if !is_builtin(config) {
        return Ok(vec![Box::new(Function::read(reader, config)?)]);
    }
    with_fields(reader, config, &TRANSFORMERS, |fields| {
        let specs = || field_specs(fields, "fieldSpecs").map(Into::into);
        let transformer: Box<dyn Transformer> = match config.id().kind.trim_end_matches("Transformer") {
            "Annotations" => Box::new(Labels { pairs: fields.pairs("annotations")?, specs: specs()? }),
            "Hash" => Box::new(HashSuffix),
            "ImageTag" => Box::new(Images {
                entries: vec![Image::read(fields.required_map("imageTag", &images::FIELDS)?)?],
                specs: specs()?,
            }),
            "Label" => Box::new(Labels { pairs: fields.pairs("labels")?, specs: specs()? }),
            "Namespace" => {
                let namespace = config.body().dig(&["metadata", "namespace"]);
                Box::new(Namespace::read(namespace.cloned().unwrap_or_else(|| Node::null(config.span())), fields)?)
            }
            "PatchJson6902" => Box::new(Patch::read_json6902(fields, "jsonOp")?),
            "PatchStrategicMerge" => {
                let entries: Vec<_> = fields.strings("paths")?.into_iter().chain(fields.string("patches")?).collect();
                Box::new(Patch::read_strategic(fields.reader, &entries, fields.span())?)
            }
            "Patch" => Box::new(Patch::read(fields)?),
            "Replacement" => Box::new(Replacements::read(fields)?),
            "ReplicaCount" => Box::new(Replicas::read(fields.required_map("replica", &replicas::FIELDS)?, specs()?)?),
            "ValueAdd" => Box::new(ValueAdd::read(fields)?),
            _ => return affixes(fields, &config.id().kind),
        };
        Ok(vec![transformer])
    })
}

fn affixes<'a>(fields: Fields<'_>, kind: &str) -> Result<Vec<Box<dyn Transformer + 'a>>> {
    fields
        .get("fieldSpecs")
        .ok_or_else(|| fields.lacks("fieldSpecs").hint("for names, add `fieldSpecs: [{path: metadata/name}]`"))?;
    let mut affixes: Vec<Box<dyn Transformer>> = vec![];
    for (key, is_prefix) in [("prefix", true), ("suffix", false)] {
        if let Some(text) = fields.string(key)?.filter(|_| kind.to_lowercase().contains(key)) {
            affixes.push(Box::new(Affix { text, is_prefix, specs: field_specs(fields, "fieldSpecs")?.into() }));
        }
    }
    Ok(affixes)
}
