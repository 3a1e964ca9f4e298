//! The paths and URLs that a kustomization names. A field that names one must be listed here.

use super::Kustomization;
use super::OpenApi;
use super::generators::DataGenerator;
use super::helm::HelmChart;
use super::patches::{PatchEntry, PatchText};
use super::plugins::{GeneratorConfig, TransformerConfig};
use super::replacements::ReplacementEntry;
use crate::vfs::loader::is_inline;
use crate::yaml::Spanned;

/// One thing that a kustomization reads or runs.
#[derive(Clone, Copy)]
pub enum NamedInput<'a> {
    /// A file of resources, a base or a Component.
    Included(&'a Spanned),
    /// A file that names no others.
    File(&'a Spanned),
    /// A Helm chart, with all the files in its directory.
    Chart(&'a HelmChart),
    /// The entries of `generators`, whose configurations name inputs of their own.
    Generators(&'a [Spanned]),
    /// The same for `transformers` and `validators`.
    Transformers(&'a [Spanned]),
    /// A program, which may read any file.
    Program,
}

impl Kustomization {
    pub fn named_inputs(&self) -> Vec<NamedInput<'_>> {
        // With no `..` in this pattern, a new field does not compile until someone has decided about it.
        let Self {
            resources,
            bases,
            components,
            crds,
            configurations,
            openapi,
            config_map_generator,
            secret_generator,
            helm_charts,
            generators,
            patches_strategic_merge,
            patches,
            patches_json6902,
            replacements,
            transformers,
            validators,
            directory: _,
            file_name: _,
            span: _,
            is_component: _,
            generator_options: _,
            namespace: _,
            name_prefix: _,
            name_suffix: _,
            labels: _,
            common_labels: _,
            common_annotations: _,
            replicas: _,
            images: _,
            vars: _,
            sort_options: _,
            build_metadata: _,
        } = self;
        let mut inputs: Vec<_> = resources.iter().chain(bases).chain(components).map(NamedInput::Included).collect();
        inputs.extend(
            crds.iter().chain(configurations).chain(openapi.as_ref().and_then(OpenApi::path)).map(NamedInput::File),
        );
        inputs.extend(config_map_generator.iter().chain(secret_generator).flat_map(of_data_generator));
        inputs.extend(helm_charts.iter().flat_map(of_chart));
        inputs.extend(of_strategic_patches(patches_strategic_merge));
        inputs.extend(patches.iter().chain(patches_json6902).filter_map(of_patch));
        inputs.extend(replacements.iter().filter_map(of_replacement));
        inputs.push(NamedInput::Generators(generators));
        inputs.extend([transformers, validators].map(|entries| NamedInput::Transformers(entries)));
        inputs
    }
}

impl GeneratorConfig {
    pub fn named_inputs(&self) -> Vec<NamedInput<'_>> {
        match self {
            Self::Data(generator) => of_data_generator(generator).collect(),
            Self::Helm(chart) => of_chart(chart).collect(),
            Self::Function(_) => vec![NamedInput::Program],
            Self::WorkloadIdentity(_) => vec![],
        }
    }
}

impl TransformerConfig {
    pub fn named_inputs(&self) -> Vec<NamedInput<'_>> {
        match self {
            Self::Function(_) => vec![NamedInput::Program],
            Self::Json6902(patch) | Self::Patch(patch) => of_patch(patch).into_iter().collect(),
            Self::Replacements(entries) => entries.iter().filter_map(of_replacement).collect(),
            Self::StrategicMerge { entries, .. } => of_strategic_patches(entries).collect(),
            Self::ValueAdd { targets_file, .. } => targets_file.iter().map(NamedInput::File).collect(),
            Self::Affixes { .. }
            | Self::Hash
            | Self::Image { .. }
            | Self::Namespace { .. }
            | Self::Pairs { .. }
            | Self::Replicas { .. } => vec![],
        }
    }
}

fn of_data_generator(generator: &DataGenerator) -> impl Iterator<Item = NamedInput<'_>> {
    generator.envs.iter().chain(generator.files.iter().map(|file| &file.source)).map(NamedInput::File)
}

fn of_chart(chart: &HelmChart) -> impl Iterator<Item = NamedInput<'_>> {
    let values = chart.values_file.iter().chain(&chart.additional_values_files);
    values.map(NamedInput::File).chain([NamedInput::Chart(chart)])
}

fn of_strategic_patches(entries: &[Spanned]) -> impl Iterator<Item = NamedInput<'_>> {
    entries.iter().filter(|entry| !is_inline(entry.text())).map(NamedInput::File)
}

fn of_patch(patch: &PatchEntry) -> Option<NamedInput<'_>> {
    match &patch.text {
        PatchText::File(path) => Some(NamedInput::File(path)),
        PatchText::Inline(_) => None,
    }
}

fn of_replacement(entry: &ReplacementEntry) -> Option<NamedInput<'_>> {
    match entry {
        ReplacementEntry::File(path) => Some(NamedInput::File(path)),
        ReplacementEntry::Inline(_) => None,
    }
}
