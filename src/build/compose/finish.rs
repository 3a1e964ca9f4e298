//! What happens once, after the outermost kustomization: final replacements, hashes, references, vars and order.

use std::sync::Arc;

use super::Accumulation;
use super::provenance::BuildMetadata;
use crate::base::diagnostic::{self, Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::options::Options;
use crate::build::rendering::Rendering;
use crate::build::transform::hash::HashSuffix;
use crate::build::transform::labels::Labels;
use crate::build::transform::sort::Order;
use crate::build::transform::{Transformer, booleans, labels, namespace, references, replacements, vars};
use crate::k8s::default_specs::Purpose;
use crate::kustomization::Kustomization;
use crate::resource::Resource;
use crate::vfs::loader::Loader;
use crate::yaml::{FieldPath, Node, Style};

/// The release whose bytes `build` prints.
pub const KUSTOMIZE_VERSION: &str = "v5.8.1";
const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// The settings that only the outermost kustomization decides.
#[derive(Default)]
pub struct Settings {
    metadata: BuildMetadata,
    order: Option<Order>,
}

impl Settings {
    pub fn of(outermost: &Kustomization, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        Ok(Self {
            metadata: BuildMetadata::of(&outermost.build_metadata.clone()?, warnings),
            order: outermost.sort_options.clone()?.as_ref().map(Order::of),
        })
    }

    pub fn tracks_origins(&self) -> bool {
        self.metadata.is_set
    }
}

pub fn settle_names(Accumulation { draft, configurations, .. }: &mut Accumulation) -> Result<()> {
    replacements::last::run(draft)?;
    HashSuffix.apply(draft)?;
    references::follow_renames(&mut draft.set, &configurations.references, &mut draft.warnings)
}

pub fn finish(mut built: Accumulation, settings: Settings, options: &Options, loader: &Loader) -> Result<Rendering> {
    settle_names(&mut built).map_err(|fault| built.draft.put_down_to_absent_chart(fault))?;
    let Accumulation { mut draft, configurations, vars, .. } = built;
    if draft.absent_chart().is_some() {
        draft.warnings.retain(|warning| !warning.is(RuleName::NoTarget));
    }
    draft.warnings.extend(namespace::skipped_for_helm(&draft.set));
    draft.warnings.extend(labels::selectors_over_own_endpoints(&draft.set));
    draft.warnings.extend(labels::claims_that_releases_label_differently(&draft.set));
    if !vars.is_empty() {
        vars::resolve(&vars, &configurations.specs(Purpose::VarReference)?, &mut draft)?;
    }
    if settings.metadata.managed_by || options.managed_by_label {
        let value = Node::string(format!("kustomize-{KUSTOMIZE_VERSION}"), Span::NONE);
        Labels::on_metadata(&[("app.kubernetes.io/managed-by".into(), value)]).apply(&mut draft)?;
    }
    booleans::spell_out(&mut draft.set)?;
    let mut resources = draft.set.into_resources();
    draft.warnings.extend(resources.iter().flat_map(|resource| resource.marks.pending.of_ties.iter().cloned()));
    resources
        .retain(|resource| resource.annotation(LOCAL_CONFIG).is_none_or(|value| value.as_scalar() == Some("false")));
    for resource in
        resources.iter_mut().filter(|resource| settings.tracks_origins() || has_unsettled_annotations(resource))
    {
        settle_annotations(Arc::make_mut(resource), settings.metadata)?;
    }
    settings
        .order
        .unwrap_or_else(|| if options.keep_order { Order::AsListed } else { Order::default() })
        .sort(&mut resources);
    for resource in resources.iter() {
        resource.note_secret_names(&loader.sources().secrets);
    }
    Ok(Rendering {
        notes: draft.notes,
        charts: draft.charts,
        warnings: diagnostic::distinct(draft.warnings),
        ..Rendering::of(resources, loader)
    })
}

/// kustomize's notes to itself, which it removes even when they came with the input.
fn is_internal(annotation: &str) -> bool {
    const NOTES: [&str; 16] = [
        "previousKinds",
        "previousNames",
        "previousNamespaces",
        "prefixes",
        "suffixes",
        "allowNameChange",
        "allowKindChange",
        "refBy",
        "generatorBehavior",
        "needsHashSuffix",
        "helm-generated",
        "path",
        "index",
        "seqindent",
        "id",
        "annotations-migration-resource-id",
    ];
    annotation.strip_prefix("internal.config.kubernetes.io/").is_some_and(|note| NOTES.contains(&note))
        || matches!(
            annotation,
            ORIGIN | TRANSFORMATIONS | "config.kubernetes.io/path" | "config.kubernetes.io/index" | "config.k8s.io/id"
        )
}

fn has_unsettled_annotations(resource: &Resource) -> bool {
    resource.body().dig(&["metadata", "annotations"]).is_some_and(|annotations| {
        annotations.entries().is_empty()
            || annotations.entries().iter().any(|(key, value)| is_internal(key) || value.as_string().is_none())
    })
}

/// Annotations print as the text that was written, and an empty map of them not at all.
fn settle_annotations(resource: &mut Resource, metadata: BuildMetadata) -> Result<()> {
    let (span, marks) = (resource.span(), &resource.marks);
    let current = resource.body().entries_at(&["metadata", "annotations"]).iter().filter(|(key, _)| !is_internal(key));
    let mut settled: Vec<_> =
        current.map(|(key, value)| (key.clone(), Node { style: Style::Made, ..value.clone() })).collect();
    if let Some(origin) = marks.provenance.origin.as_deref()
        && metadata.origins
    {
        settled.push((ORIGIN.into(), Node::string(origin, span)));
    }
    if metadata.transformers && !marks.provenance.transformed_by.is_empty() {
        let items = marks
            .provenance
            .transformed_by
            .iter()
            .map(|origin| format!("- {}\n", origin.trim_end().replace('\n', "\n  ")));
        settled.push((TRANSFORMATIONS.into(), Node::string(items.collect::<String>(), span)));
    }
    if settled.is_empty() {
        resource.edit(|body, _| body.get_mut("metadata")?.as_map_mut()?.remove("annotations"));
        return Ok(());
    }
    let written = resource.body().dig(&["metadata", "annotations"]).map_or(span, |old| old.span);
    resource.put(&FieldPath::of(&["metadata", "annotations"]), Node::map_of(settled, written)).map(drop)
}
