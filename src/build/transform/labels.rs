//! `labels`, `commonLabels` and `commonAnnotations`: pairs added to maps.

use crate::base::rule_name::RuleName;
use crate::resource::kustomize_view::KustomizeView;
use std::borrow::Cow;

use super::{Transformer, fields_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::build::draft::Draft;
use crate::k8s::default_specs::Purpose;
use crate::k8s::{FieldSpec, Gvk};
use crate::kustomization::Configurations;
use crate::kustomization::transformers::LabelEntry;
use crate::resource::{Breadth, Resource, ResourceSet};
use crate::yaml::{FieldPath, Node, Text};

/// The step that adds pairs to each map that its specs name.
pub struct Labels<'a> {
    pub pairs: &'a [(Text, Node)],
    pub specs: Cow<'a, [FieldSpec]>,
}

impl<'a> Labels<'a> {
    /// Adds `pairs` to each resource's own labels and nowhere else.
    pub fn on_metadata(pairs: &'a [(Text, Node)]) -> Self {
        Self { pairs, specs: vec![FieldSpec::new(Gvk::default(), "metadata/labels", true)].into() }
    }

    pub fn of(entry: &'a LabelEntry, configurations: &Configurations) -> Result<Self> {
        let own = Self::on_metadata(&entry.pairs);
        let included = match (entry.include_selectors.value, entry.include_templates.value) {
            (true, _) => configurations.specs(Purpose::CommonLabels)?,
            (false, true) => configurations.specs(Purpose::TemplateLabels)?,
            (false, false) => own.specs,
        };
        let mut specs = entry.fields.clone();
        FieldSpec::merge(&mut specs, configurations.specs(Purpose::Labels)?.iter().cloned())?;
        if specs.is_empty() {
            return Ok(Self { pairs: own.pairs, specs: included });
        }
        FieldSpec::merge(&mut specs, included.iter().cloned())?;
        Ok(Self { pairs: own.pairs, specs: specs.into() })
    }
}

impl Transformer for Labels<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let Some((_, first)) = self.pairs.first() else { return Ok(()) };
        draft.begin(first.span);
        draft.count_match(false);
        let cause = draft.cause(first.span, Breadth::Broad);
        for at in draft.set.positions() {
            if draft.still_stands(at, first.span) {
                continue;
            }
            let mut maps = vec![];
            for spec in self.specs.iter() {
                let found = fields_of(&mut draft.set, at, spec, true)?.into_iter();
                maps.extend(
                    found.filter(|path| spec.create || !draft.set.get(at).body().at(path).is_some_and(Node::is_null)),
                );
            }
            let resource = draft.set.get(at);
            let has_no_selector =
                resource.id().is_core("Service") && resource.body().entries_at(&["spec", "selector"]).is_empty();
            if has_no_selector && maps.contains(&FieldPath::of(&["spec", "selector"])) {
                draft.set.mark(at, |service| service.marks.pending.selector_from_labels = Some(first.span));
            }
            let ties = draft.set.get(at).tied_fields_for(&maps, self.pairs.iter().map(|(key, _)| key));
            draft.set.edit(at, |resource| {
                let mut fields =
                    maps.iter().flat_map(|map| self.pairs.iter().map(move |(key, value)| (map.key(key), value)));
                fields.try_for_each(|(path, value)| resource.set(&path, Node::string(value.text(), value.span), cause))
            })?;
            draft.set.mark(at, |resource| resource.marks.tied_fields.extend(ties));
        }
        Ok(())
    }
}

/// Once a Service has a selector, the cluster writes its endpoints, and those written by hand are lost or ignored.
pub fn selectors_over_own_endpoints(set: &ResourceSet) -> Vec<Diagnostic> {
    let warning = |endpoints: &Resource| {
        let label = endpoints.body().text_at(&["metadata", "labels", "kubernetes.io/service-name"]);
        let name = if endpoints.id().kind == "Endpoints" { &endpoints.id().name } else { label };
        let mut named = set.at_place(name, endpoints.id().effective_namespace()).into_iter().map(|at| set.get(at));
        let has_selector = |service: &&Resource| !service.body().entries_at(&["spec", "selector"]).is_empty();
        let service =
            named.find(|service| service.marks.pending.selector_from_labels.is_some()).filter(has_selector)?;
        let message =
            format!("{}: these labels give it a selector, but its endpoints are written by hand", service.id());
        let warning = Diagnostic::warning(RuleName::SelectorAdded, service.marks.pending.selector_from_labels?, message)
.related(endpoints.span(), "the endpoints are here")
.hint("use `labels` without `includeSelectors`, or remove /spec/selector in a kustomization that includes this one");
        Some(warning.about(service.id(), "spec.selector"))
    };
    let endpoints = ["Endpoints", "EndpointSlice"].into_iter().flat_map(|kind| set.candidates(None, Some(kind)));
    endpoints.filter_map(|at| warning(set.get(at))).collect()
}
