//! A `kustomization.yaml`, decoded once.

use super::generators::{DataGenerator, DataKind, GeneratorOptions};
use super::helm::{self, HelmChart};
use super::patches::PatchEntry;
use super::replacements::ReplacementEntry;
use super::transformers::{ImageEntry, LabelEntry, ReplicaEntry, SortOptions};
use super::vars::VarEntry;
use super::{Fields, Pairs, Reader, invalid, read_document};
use crate::base::diagnostic::{Diagnostic, Result, Symptom};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::vfs::inputs::Input;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Spanned, Text};

pub const FIELDS: [&str; 34] = [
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

/// The fields are named as in the file. Paths in them start at `directory`.
#[derive(Clone)]
pub struct Kustomization {
    pub directory: Directory,
    pub file_name: &'static str,
    pub span: Span,
    pub is_component: bool,

    pub resources: Vec<Spanned>,
    pub bases: Vec<Spanned>,
    pub components: Vec<Spanned>,
    pub crds: Vec<Spanned>,
    pub configurations: Vec<Spanned>,
    pub openapi: Option<OpenApi>,

    pub generator_options: GeneratorOptions,
    pub config_map_generator: Vec<DataGenerator>,
    pub secret_generator: Vec<DataGenerator>,
    /// With those of `helmChartInflationGenerator`, and with `helmGlobals` filled in.
    pub helm_charts: Vec<HelmChart>,
    pub generators: Vec<Spanned>,

    pub patches_strategic_merge: Vec<Spanned>,
    pub patches: Vec<PatchEntry>,
    pub namespace: Option<Spanned>,
    pub name_prefix: Option<Spanned>,
    pub name_suffix: Option<Spanned>,
    pub labels: Vec<LabelEntry>,
    pub common_labels: Pairs,
    pub common_annotations: Pairs,
    pub patches_json6902: Vec<PatchEntry>,
    pub replicas: Vec<ReplicaEntry>,
    /// With those of `imageTags`.
    pub images: Vec<ImageEntry>,
    pub replacements: Vec<ReplacementEntry>,
    pub transformers: Vec<Spanned>,
    pub validators: Vec<Spanned>,
    pub vars: Vec<VarEntry>,

    // These two count only in the outermost kustomization, so a fault in them stops no other build.
    pub sort_options: Result<Option<SortOptions>>,
    pub build_metadata: Result<Vec<Spanned>>,
}

impl Kustomization {
    /// Opens the one in `directory`, which was named at `named_at`.
    pub fn open(loader: &Loader, directory: &Directory, named_at: Span) -> Result<Self> {
        // If it cannot be read, any file beside it may be one that it was meant to name.
        Self::read(loader, directory, named_at)
            .inspect_err(|_| loader.inputs().add(Input::Directory(directory.path.clone())))
    }

    fn read(loader: &Loader, directory: &Directory, named_at: Span) -> Result<Self> {
        let (document, file_name) = Self::document(loader, directory, named_at)?;
        Self::decode(&document, directory.clone(), file_name)
    }

    /// The one in `directory` as it is written, and the name of its file.
    pub fn document(loader: &Loader, directory: &Directory, named_at: Span) -> Result<(Node, &'static str)> {
        let shown = || loader.display_path(&directory.path);
        let file_name = match loader.kustomization_names(directory)[..] {
            [name] => name,
            [] => {
                let message = format!("\"{}\" has no kustomization.yaml", shown());
                return Err(Diagnostic::error(RuleName::MissingFile, named_at, message)
                    .hint("add one, or name the directory's files one by one"));
            }
            ref names => return Err(invalid(named_at, format!("\"{}\" has both {}", shown(), names.join(" and ")))),
        };
        Ok((read_document(loader, directory, &Spanned::new(file_name, named_at))?, file_name))
    }

    pub fn decode(document: &Node, directory: Directory, file_name: &'static str) -> Result<Self> {
        let fields = Reader::Strict.fields(document, "a kustomization", &FIELDS)?;
        let is_component = fields.choice("kind", &["Kustomization", "Component"])? == "Component";
        let version = if is_component { "kustomize.config.k8s.io/v1alpha1" } else { "kustomize.config.k8s.io/v1beta1" };
        fields.choice("apiVersion", &[version])?;
        fields.map("metadata", &["name", "namespace", "labels", "annotations"])?;
        if !document.entries().iter().any(is_content) {
            let fault = invalid(document.span, "this kustomization is empty").with_symptom(Symptom::EmptyKustomization);
            return Err(fault.hint("list its files under `resources`"));
        }
        Ok(Self {
            directory,
            file_name,
            span: document.span,
            is_component,
            resources: fields.strings("resources")?,
            bases: fields.strings("bases")?,
            components: fields.strings("components")?,
            crds: fields.strings("crds")?,
            configurations: fields.strings("configurations")?,
            openapi: OpenApi::decode(fields)?,
            generator_options: GeneratorOptions::decode(fields, "generatorOptions")?,
            config_map_generator: DataGenerator::decode_list(fields, "configMapGenerator", DataKind::ConfigMap)?,
            secret_generator: DataGenerator::decode_list(fields, "secretGenerator", DataKind::Secret)?,
            helm_charts: helm::decode_charts(fields)?,
            generators: fields.strings("generators")?,
            patches_strategic_merge: fields.strings("patchesStrategicMerge")?,
            patches: fields.each("patches", &PatchEntry::FIELDS, PatchEntry::decode)?,
            namespace: fields.string("namespace")?,
            name_prefix: fields.string("namePrefix")?,
            name_suffix: fields.string("nameSuffix")?,
            labels: fields.each("labels", &LabelEntry::FIELDS, LabelEntry::decode)?,
            common_labels: fields.pairs("commonLabels")?,
            common_annotations: fields.pairs("commonAnnotations")?,
            patches_json6902: fields
                .each("patchesJson6902", &PatchEntry::FIELDS, |entry| PatchEntry::decode_json6902(entry, "patch"))?,
            replicas: fields.each("replicas", &ReplicaEntry::FIELDS, ReplicaEntry::decode)?,
            images: [
                fields.each("images", &ImageEntry::FIELDS, ImageEntry::decode)?,
                fields.each("imageTags", &ImageEntry::FIELDS, ImageEntry::decode)?,
            ]
            .concat(),
            replacements: ReplacementEntry::decode_list(fields)?,
            transformers: fields.strings("transformers")?,
            validators: fields.strings("validators")?,
            vars: fields.each("vars", &VarEntry::FIELDS, VarEntry::decode)?,
            sort_options: SortOptions::decode(fields),
            build_metadata: fields.strings("buildMetadata"),
        })
    }

    /// The entries of `resources`, and then those of the deprecated `bases`.
    pub fn included(&self) -> impl Iterator<Item = &Spanned> {
        self.resources.iter().chain(&self.bases)
    }
}

fn is_content((key, value): &(Text, Node)) -> bool {
    let names_the_type = key.eq_ignore_ascii_case("kind") || key.eq_ignore_ascii_case("apiVersion");
    !names_the_type && (value.as_scalar().is_none() || !value.text().is_empty())
}

/// What the field `openapi` names.
#[derive(Clone)]
pub enum OpenApi {
    Path(Spanned),
    /// There is only one that can be named.
    Version(Span),
}

impl OpenApi {
    fn decode(kustomization: Fields<'_>) -> Result<Option<Self>> {
        let Some(openapi) = kustomization.map("openapi", &["path", "version"])? else { return Ok(None) };
        match (openapi.string("path")?, openapi.string("version")?) {
            (Some(_), Some(_)) => {
                Err(invalid(openapi.span(), "`openapi` takes either `path` or `version`, and not both"))
            }
            (Some(path), None) => Ok(Some(Self::Path(path))),
            (None, Some(version)) => openapi.choice("version", &["v1.21.2"]).map(|_| Some(Self::Version(version.span))),
            (None, None) => Ok(None),
        }
    }

    pub fn path(&self) -> Option<&Spanned> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}
