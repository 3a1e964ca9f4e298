//! The configurations listed under `generators`, `transformers` and `validators`.

use super::configurations::field_specs;
use super::generators::{DataGenerator, DataKind, WorkloadIdentity};
use super::helm::{self, HelmChart};
use super::patches::PatchEntry;
use super::replacements::ReplacementEntry;
use super::selector::selector;
use super::transformers::{ImageEntry, ReplicaEntry};
use super::{Fields, Pairs, Reader, invalid};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::k8s::FieldSpec;
use crate::resource::{Resource, Selector};
use crate::yaml::{Node, Spanned, parse};

const GENERATOR_KINDS: [&str; 4] =
    ["ConfigMapGenerator", "SecretGenerator", "HelmChartInflationGenerator", "IAMPolicyGenerator"];

const TRANSFORMER_KINDS: [&str; 14] = [
    "AnnotationsTransformer",
    "HashTransformer",
    "ImageTagTransformer",
    "LabelTransformer",
    "NamespaceTransformer",
    "PatchJson6902Transformer",
    "PatchStrategicMergeTransformer",
    "PatchTransformer",
    "PrefixSuffixTransformer",
    "PrefixTransformer",
    "ReplacementTransformer",
    "ReplicaCountTransformer",
    "SuffixTransformer",
    "ValueAddTransformer",
];

/// One document under `generators`, by its kind.
pub enum GeneratorConfig {
    Data(Box<DataGenerator>),
    Helm(Box<HelmChart>),
    WorkloadIdentity(WorkloadIdentity),
    Function(ExecFunction),
}

/// One document under `transformers` or `validators`, by its kind.
pub enum TransformerConfig {
    Affixes {
        prefix: Option<Spanned>,
        suffix: Option<Spanned>,
        specs: Vec<FieldSpec>,
    },
    Function(ExecFunction),
    Hash,
    Image {
        entry: ImageEntry,
        specs: Vec<FieldSpec>,
    },
    Json6902(PatchEntry),
    /// Labels or annotations.
    Pairs {
        pairs: Pairs,
        specs: Vec<FieldSpec>,
    },
    Namespace {
        namespace: Spanned,
        specs: Vec<FieldSpec>,
        unset_only: Spanned<bool>,
        subjects: MovedSubjects,
    },
    Patch(PatchEntry),
    Replacements(Vec<ReplacementEntry>),
    Replicas {
        entry: ReplicaEntry,
        specs: Vec<FieldSpec>,
    },
    StrategicMerge {
        entries: Vec<Spanned>,
        span: Span,
    },
    ValueAdd {
        value: Spanned,
        targets: Vec<ValueTarget>,
        targets_file: Option<Spanned>,
    },
}

/// Which subjects of a role binding move to the new namespace.
#[derive(Clone, Copy)]
pub enum MovedSubjects {
    NamedDefault,
    AllServiceAccounts,
    None,
}

/// Where a ValueAddTransformer writes.
#[derive(Clone)]
pub struct ValueTarget {
    pub selector: Selector,
    pub field_path: Spanned,
    /// From 1: where in the field's file path the value goes. Zero replaces the field.
    pub position: usize,
}

/// A KRM function that is a local program.
pub struct ExecFunction {
    pub program: Spanned,
    pub arguments: Vec<Spanned>,
    /// Each written `NAME=value`.
    pub environment: Vec<Spanned>,
}

fn is_builtin(config: &Resource) -> bool {
    config.id().group.is_empty() && config.id().version == "builtin"
}

fn fields_of<'a>(reader: Reader<'a>, config: &'a Resource, own: &[&str]) -> Result<Fields<'a>> {
    reader.fields(config.body(), &config.id().kind, &[&["apiVersion", "kind", "metadata"], own].concat())
}

fn unknown_kind(config: &Resource, known: &[&str]) -> Diagnostic {
    let kind = &config.id().kind;
    Diagnostic::error(RuleName::Plugin, config.span(), format!("no built-in {kind} can be listed here"))
        .hint(suggest::one_of(kind, known))
}

impl GeneratorConfig {
    pub fn decode(reader: Reader<'_>, config: &Resource) -> Result<Self> {
        if !is_builtin(config) {
            return ExecFunction::decode(config).map(Self::Function);
        }
        let fields = |own: &[&str]| fields_of(reader, config, own);
        let data = |kind| DataGenerator::decode(fields(DataGenerator::SECRET_FIELDS)?, kind).map(Box::new);
        Ok(match config.id().kind.as_str() {
            "ConfigMapGenerator" => Self::Data(data(DataKind::ConfigMap)?),
            "SecretGenerator" => Self::Data(data(DataKind::Secret)?),
            "HelmChartInflationGenerator" => {
                let chart = fields(&helm::generator_fields())?;
                Self::Helm(Box::new(HelmChart::decode(chart, chart)?))
            }
            "IAMPolicyGenerator" => {
                Self::WorkloadIdentity(WorkloadIdentity::decode(fields(&WorkloadIdentity::FIELDS)?)?)
            }
            _ => return Err(unknown_kind(config, &GENERATOR_KINDS)),
        })
    }
}

impl TransformerConfig {
    pub fn decode(reader: Reader<'_>, config: &Resource) -> Result<Self> {
        if !is_builtin(config) {
            return ExecFunction::decode(config).map(Self::Function);
        }
        let fields = |own: &[&str]| fields_of(reader, config, own);
        let pairs = |key| {
            let fields = fields(&[key, "fieldSpecs"])?;
            Ok(Self::Pairs { pairs: fields.pairs(key)?, specs: field_specs(fields, "fieldSpecs")? })
        };
        match config.id().kind.as_str() {
            "AnnotationsTransformer" => pairs("annotations"),
            "HashTransformer" => fields(&[]).map(|_| Self::Hash),
            "ImageTagTransformer" => {
                let fields = fields(&["imageTag", "fieldSpecs"])?;
                let entry = ImageEntry::decode(fields.required_map("imageTag", &ImageEntry::FIELDS)?)?;
                Ok(Self::Image { entry, specs: field_specs(fields, "fieldSpecs")? })
            }
            "LabelTransformer" => pairs("labels"),
            "NamespaceTransformer" => Self::namespace(fields(&["fieldSpecs", "unsetOnly", "setRoleBindingSubjects"])?),
            "PatchJson6902Transformer" => {
                PatchEntry::decode_json6902(fields(&["target", "path", "jsonOp"])?, "jsonOp").map(Self::Json6902)
            }
            "PatchStrategicMergeTransformer" => {
                let fields = fields(&["paths", "patches"])?;
                let entries = fields.strings("paths")?.into_iter().chain(fields.string("patches")?).collect();
                Ok(Self::StrategicMerge { entries, span: fields.span() })
            }
            "PatchTransformer" => PatchEntry::decode(fields(&PatchEntry::FIELDS)?).map(Self::Patch),
            "PrefixSuffixTransformer" => Self::affixes(fields(&["prefix", "suffix", "fieldSpecs"])?, true, true),
            "PrefixTransformer" => Self::affixes(fields(&["prefix", "fieldSpecs"])?, true, false),
            "ReplacementTransformer" => {
                ReplacementEntry::decode_list(fields(&["replacements"])?).map(Self::Replacements)
            }
            "ReplicaCountTransformer" => {
                let fields = fields(&["replica", "fieldSpecs"])?;
                let entry = ReplicaEntry::decode(fields.required_map("replica", &ReplicaEntry::FIELDS)?)?;
                Ok(Self::Replicas { entry, specs: field_specs(fields, "fieldSpecs")? })
            }
            "SuffixTransformer" => Self::affixes(fields(&["suffix", "fieldSpecs"])?, false, true),
            "ValueAddTransformer" => {
                let fields = fields(&["value", "targets", "targetFilePath"])?;
                Ok(Self::ValueAdd {
                    value: Spanned::new(fields.text("value")?.text().trim(), fields.span()),
                    targets: ValueTarget::decode_list(fields)?,
                    targets_file: fields.string("targetFilePath")?,
                })
            }
            _ => Err(unknown_kind(config, &TRANSFORMER_KINDS)),
        }
    }

    fn affixes(fields: Fields<'_>, has_prefix: bool, has_suffix: bool) -> Result<Self> {
        if fields.get("fieldSpecs").is_none() {
            return Err(fields.lacks("fieldSpecs").hint("for names, add `fieldSpecs: [{path: metadata/name}]`"));
        }
        Ok(Self::Affixes {
            prefix: fields.string("prefix")?.filter(|_| has_prefix),
            suffix: fields.string("suffix")?.filter(|_| has_suffix),
            specs: field_specs(fields, "fieldSpecs")?,
        })
    }

    fn namespace(fields: Fields<'_>) -> Result<Self> {
        let namespace = fields.node.dig(&["metadata", "namespace"]);
        Ok(Self::Namespace {
            namespace: namespace.map(|namespace| Spanned::new(namespace.text(), namespace.span)).unwrap_or_default(),
            specs: field_specs(fields, "fieldSpecs")?,
            subjects: match fields.choice("setRoleBindingSubjects", &["defaultOnly", "allServiceAccounts", "none"])? {
                "defaultOnly" => MovedSubjects::NamedDefault,
                "allServiceAccounts" => MovedSubjects::AllServiceAccounts,
                _ => MovedSubjects::None,
            },
            unset_only: fields.flag("unsetOnly")?,
        })
    }
}

impl ValueTarget {
    pub fn decode_file(reader: Reader<'_>, document: &Node) -> Result<Vec<Self>> {
        Self::decode_list(reader.fields(document, "a targets file", &["targets"])?)
    }

    fn decode_list(parent: Fields<'_>) -> Result<Vec<Self>> {
        parent.each("targets", &["selector", "fieldPath", "filePathPosition"], |entry| {
            let position = entry.integer("filePathPosition")?.value.try_into();
            Ok(Self {
                selector: entry.get("selector").map_or(Ok(Selector::default()), |node| selector(entry, node))?,
                field_path: entry.required("fieldPath")?,
                position: position.map_err(|_| invalid(entry.span(), "`filePathPosition` cannot be negative"))?,
            })
        })
    }
}

impl ExecFunction {
    /// Of the configurations that are not built in, only exec functions can be run.
    fn decode(config: &Resource) -> Result<Self> {
        let refuse = |what: &str| Diagnostic::error(RuleName::Plugin, config.span(), format!("{} {what}", config.id()));
        let annotation =
            ["config.kubernetes.io/function", "config.k8s.io/function"].iter().find_map(|key| config.annotation(key));
        let spec = annotation.and_then(|spec| parse::embedded(spec.text()));
        let Some(spec) = spec.as_ref().or(config.body().dig(&["metadata", "configFn"])) else {
            return Err(refuse("needs a Go plugin or a legacy exec plugin, which render does not load")
                .hint("use `apiVersion: builtin`, or an exec KRM function"));
        };
        let Some(exec) = spec.get("exec").filter(|exec| !exec.text_at(&["path"]).is_empty()) else {
            return Err(refuse("is a container function, which render does not run")
                .hint("install the program and use `exec: {path: ...}`"));
        };
        let spanned = |text: &str| Spanned::new(text, config.span());
        let texts = |key| exec.items_at(&[key]).iter().map(|item| spanned(item.text())).collect();
        Ok(Self { program: spanned(exec.text_at(&["path"])), arguments: texts("args"), environment: texts("envs") })
    }
}

/// The kinds of the generators and transformers that need no program.
pub fn builtin_plugins() -> impl Iterator<Item = &'static str> {
    GENERATOR_KINDS.into_iter().chain(TRANSFORMER_KINDS)
}
