//! Finds and opens a `kustomization.yaml`.

use super::{Fields, Reader, invalid};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::loader::Directory;
use crate::yaml::Node;

const FIELDS: [&str; 34] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "components",
    "crds",
    "configurations",
    "openapi",
    "configMapGenerator",
    "secretGenerator",
    "generatorOptions",
    "helmGlobals",
    "helmCharts",
    "helmChartInflationGenerator",
    "generators",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "namespace",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "replicas",
    "images",
    "imageTags",
    "replacements",
    "transformers",
    "validators",
    "vars",
    "sortOptions",
    "buildMetadata",
];

pub struct Kustomization {
    pub directory: Directory,
    pub file_name: &'static str,
    pub is_component: bool,
    pub document: Node,
}

impl Kustomization {
    /// Opens the one in `reader.directory`, which was named at `named_at`.
    pub fn open(reader: Reader<'_>, named_at: Span) -> Result<Self> {
        let shown = || reader.loader.sources.display_path(&reader.directory.path);
        let file_name = match reader.loader.kustomization_names(reader.directory)[..] {
            [name] => name,
            [] => {
                return Err(Diagnostic::error(
                    RuleName::MissingFile,
                    named_at,
                    format!("\"{}\" has no kustomization.yaml", shown()),
                )
                .hint("add one, or name the directory's files one by one"));
            }
            ref names => return Err(invalid(named_at, format!("\"{}\" has both {}", shown(), names.join(" and ")))),
        };
        let document = reader.document(&Node::string(file_name, named_at))?;
        let fields = reader.fields(&document, "a kustomization", &FIELDS)?;
        let is_component = fields.choice("kind", &["Kustomization", "Component"])? == "Component";
        let version = if is_component { "kustomize.config.k8s.io/v1alpha1" } else { "kustomize.config.k8s.io/v1beta1" };
        fields.choice("apiVersion", &[version])?;
        fields.map("metadata", &["name", "namespace", "labels", "annotations"])?;
        let is_content = |(key, value): &(crate::yaml::Text, Node)| {
            let names_the_type = key.eq_ignore_ascii_case("kind") || key.eq_ignore_ascii_case("apiVersion");
            !names_the_type && (value.as_scalar().is_none() || !value.text().is_empty())
        };
        if !document.entries().iter().any(is_content) {
            return Err(invalid(document.span, "this kustomization is empty").hint("list its files under `resources`"));
        }
        Ok(Self { directory: reader.directory.clone(), file_name, is_component, document })
    }

    pub fn span(&self) -> Span {
        self.document.span
    }

    pub fn fields<'a>(&'a self, reader: Reader<'a>) -> Fields<'a> {
        Fields { reader: Reader { directory: &self.directory, ..reader }, node: &self.document }
    }
}
