//! The generators and transformers of one kustomization, in kustomize's order. Order changes the output.

use super::{Accumulation, Composer, Scope, builtins, provenance};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::build::generate::data::{self, GeneratorOptions};
use crate::build::generate::{Generated, absorb, helm};
use crate::build::transform::Transformer;
use crate::build::transform::affix::Affix;
use crate::build::transform::images::{self, Image, Images};
use crate::build::transform::labels::{self, Labels};
use crate::build::transform::namespace::Namespace;
use crate::build::transform::patches::{self, Patch};
use crate::build::transform::replacements::Replacements;
use crate::build::transform::replicas::{self, Replicas};
use crate::k8s::Id;
use crate::k8s::default_specs::Purpose;
use crate::kustomization::{Configurations, Fields};
use crate::resource::Resource;
use crate::vfs::loader::{self, Target};
use crate::yaml::Node;
use std::sync::Arc;

/// A validator may add this label, and change nothing else.
const VALIDATED_BY: &str = "validated-by";

pub struct Steps<'a> {
    pub composer: &'a Composer,
    pub fields: Fields<'a>,
    pub scope: &'a Scope<'a>,
    pub file_name: &'a str,
}

impl Steps<'_> {
    pub fn generate(&self, draft: &mut Draft) -> Result<()> {
        let fields = self.fields;
        let mut add = |origin: Option<Arc<str>>, generated: Vec<Generated>| {
            generated.into_iter().try_for_each(|mut generated| {
                generated.resource.marks.origin.clone_from(&origin);
                absorb(draft, generated)
            })
        };
        let shared = GeneratorOptions::default().with(fields, "generatorOptions")?;
        let maps = fields.each("configMapGenerator", &data::FIELDS[..8], |entry| {
            data::generate(entry, "ConfigMap", &shared, None)
        })?;
        add(self.builtin_origin("ConfigMapGenerator"), maps)?;
        let secrets =
            fields.each("secretGenerator", &data::FIELDS, |entry| data::generate(entry, "Secret", &shared, None))?;
        add(self.builtin_origin("SecretGenerator"), secrets)?;
        add(
            self.builtin_origin("HelmChartInflationGenerator"),
            helm::generate_all(fields, &self.scope.helm_namespace)?,
        )?;
        for config in self.configs("generators")? {
            add(plugin_origin(&config), builtins::generate(fields.reader, &config)?)?;
        }
        Ok(())
    }

    pub fn transform(&self, into: &mut Accumulation) -> Result<()> {
        let Accumulation { draft, configurations, .. } = into;
        self.transform_by_fields(draft, configurations)?;
        for config in self.configs("transformers")? {
            builtins::transformers(self.fields.reader, &config)?
                .iter()
                .try_for_each(|transformer| transformer.apply(draft))?;
            plugin_origin(&config).map_or(Ok(()), |origin| provenance::credit(&mut draft.set, &origin))?;
        }
        self.configs("validators")?.iter().try_for_each(|config| self.validate(config, draft))
    }

    fn transform_by_fields(&self, draft: &mut Draft, configurations: &Configurations) -> Result<()> {
        let fields = self.fields;
        // `entries` is how many of kustomize's transformers this one stands for.
        let mut run_all = |kind: &str, transformer: &dyn Transformer, entries: usize| {
            transformer.apply(draft)?;
            self.builtin_origin(kind)
                .map_or(Ok(()), |origin| (0..entries).try_for_each(|_| provenance::credit(&mut draft.set, &origin)))
        };
        let mut run = |kind: &str, transformer: &dyn Transformer| run_all(kind, transformer, 1);

        if let entries @ [first, ..] = &fields.strings("patchesStrategicMerge")?[..] {
            run("PatchStrategicMergeTransformer", &Patch::read_strategic(fields.reader, entries, first.span)?)?;
        }
        fields.each("patches", &patches::FIELDS, |entry| run("PatchTransformer", &Patch::read(entry)?))?;
        if let Some(namespace) = fields.string("namespace")? {
            run("NamespaceTransformer", &Namespace::new(namespace, configurations.specs(Purpose::Namespace)?))?;
        }
        if let Some(text) = fields.string("namePrefix")? {
            run(
                "PrefixTransformer",
                &Affix { text, is_prefix: true, specs: configurations.specs(Purpose::NamePrefix)? },
            )?;
        }
        if let Some(text) = fields.string("nameSuffix")? {
            run(
                "SuffixTransformer",
                &Affix { text, is_prefix: false, specs: configurations.specs(Purpose::NameSuffix)? },
            )?;
        }
        let labelled = fields
            .each("labels", &labels::FIELDS, |entry| run("LabelTransformer", &Labels::read(entry, configurations)?))?;
        let pairs = fields.pairs("commonLabels")?;
        if !(pairs.is_empty() && labelled.is_empty()) {
            let specs = if pairs.is_empty() { vec![].into() } else { configurations.specs(Purpose::CommonLabels)? };
            run("LabelTransformer", &Labels { pairs, specs })?;
        }
        if let pairs @ [_, ..] = &fields.pairs("commonAnnotations")?[..] {
            run(
                "AnnotationsTransformer",
                &Labels { pairs: pairs.to_vec(), specs: configurations.specs(Purpose::CommonAnnotations)? },
            )?;
        }
        fields.each("patchesJson6902", &patches::FIELDS, |entry| {
            run("PatchJson6902Transformer", &Patch::read_json6902(entry, "patch")?)
        })?;
        fields.each("replicas", &replicas::FIELDS, |entry| {
            run("ReplicaCountTransformer", &Replicas::read(entry, configurations.specs(Purpose::Replicas)?)?)
        })?;
        let mut entries = fields.each("images", &images::FIELDS, Image::read)?;
        entries.extend(fields.each("imageTags", &images::FIELDS, Image::read)?);
        if let count @ 1.. = entries.len() {
            run_all("ImageTagTransformer", &Images { entries, specs: configurations.specs(Purpose::Images)? }, count)?;
        }
        if !fields.list("replacements")?.is_empty() {
            run_all("ReplacementTransformer", &Replacements::read(fields)?, 1)?;
        }
        Ok(())
    }

    fn validate(&self, config: &Resource, draft: &mut Draft) -> Result<()> {
        let contents = |draft: &Draft| -> Vec<Node> {
            let without_label = |resource: &Arc<Resource>| {
                let mut body = resource.body().clone();
                if let Some(metadata) = body.get_mut("metadata").and_then(Node::as_map_mut) {
                    metadata.get_mut("labels").and_then(Node::as_map_mut).map(|labels| labels.remove(VALIDATED_BY));
                    for key in ["labels", "annotations"] {
                        metadata.get(key).is_some_and(Node::is_empty_collection).then(|| metadata.remove(key));
                    }
                }
                body
            };
            draft.set.iter().map(without_label).collect()
        };
        let before = contents(draft);
        builtins::transformers(self.fields.reader, config)?.iter().try_for_each(|validator| validator.apply(draft))?;
        if contents(draft) == before {
            return Ok(());
        }
        let message = format!("the validator {} changes the resources", config.id());
        Err(Diagnostic::error(RuleName::Plugin, config.span(), message).hint("list it under `transformers`"))
    }

    /// The configurations under `key`: the inline ones, then those in files and kustomizations.
    fn configs(&self, key: &str) -> Result<Vec<Arc<Resource>>> {
        let mut entries = self.fields.strings(key)?;
        entries.retain(|entry| !entry.text().is_empty());
        if entries.is_empty() {
            return Ok(vec![]);
        }
        let (loader, directory) = (&self.composer.loader, self.fields.reader.directory);
        let (inline, named): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| loader::is_inline(entry.text()));
        let as_own_file = |entry: &Node| {
            (Node::string(self.file_name, entry.span), Target::File(loader.inline(entry.text(), entry.span)))
        };
        let mut configs = Accumulation::default();
        self.composer.include_targets(
            directory,
            &inline.iter().map(as_own_file).collect::<Vec<_>>(),
            &mut configs,
            self.scope,
        )?;
        self.composer.include(directory, &named, &mut configs, self.scope)?;
        self.fields.reader.warnings.borrow_mut().extend(configs.draft.warnings);
        Ok(configs.draft.set.into_resources())
    }

    fn builtin_origin(&self, kind: &str) -> Option<Arc<str>> {
        let file = self.scope.provenance.as_ref()?.join(self.file_name).of_file();
        Some(provenance::of_plugin(&file, &Id::new("builtin", kind, "", "")))
    }
}

fn plugin_origin(config: &Resource) -> Option<Arc<str>> {
    Some(provenance::of_plugin(config.marks.origin.as_ref()?, config.id()))
}
