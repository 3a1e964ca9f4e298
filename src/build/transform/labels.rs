//! `labels`, `commonLabels` and `commonAnnotations`: pairs added to maps.

use crate::base::rule_name::RuleName;
use crate::resource::kustomize_view::KustomizeView;
use std::borrow::Cow;

use super::{Transformer, fields_to_write};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::source::Span;
use crate::build::draft::Draft;
use crate::k8s::default_specs::Purpose;
use crate::k8s::{FieldSpec, Gvk};
use crate::kustomization::Configurations;
use crate::kustomization::transformers::LabelEntry;
use crate::resource::{Breadth, Cause, Resource, ResourceSet, TiedFields};
use crate::yaml::{FieldPath, Node, Text};

/// The step that adds pairs to each map that its specs name.
pub struct Labels<'a> {
    pairs: &'a [(Text, Node)],
    specs: Cow<'a, [FieldSpec]>,
    /// An `includeTemplates` that takes the pairs to claim templates, as it does only up to kustomize 5.8.1, and
    /// the position of the first spec that is there for that.
    implies_claims: Option<(Span, usize)>,
}

impl<'a> Labels<'a> {
    pub fn new(pairs: &'a [(Text, Node)], specs: impl Into<Cow<'a, [FieldSpec]>>) -> Self {
        Self { pairs, specs: specs.into(), implies_claims: None }
    }

    /// Adds `pairs` to each resource's own labels and nowhere else.
    pub fn on_metadata(pairs: &'a [(Text, Node)]) -> Self {
        Self::new(pairs, vec![FieldSpec::new(Gvk::default(), "metadata/labels", true)])
    }

    pub fn of(entry: &'a LabelEntry, configurations: &Configurations) -> Result<Self> {
        let (selectors, templates) = (entry.include_selectors.value, entry.include_templates.value);
        let mut labels = match (selectors, templates) {
            (true, _) => Self::new(&entry.pairs, configurations.specs(Purpose::CommonLabels)?),
            (false, true) => Self::new(&entry.pairs, configurations.specs(Purpose::TemplateLabels)?),
            (false, false) => Self::on_metadata(&entry.pairs),
        };
        let mut added = entry.fields.clone();
        FieldSpec::merge(&mut added, configurations.specs(Purpose::Labels)?.iter().cloned())?;
        if !added.is_empty() {
            FieldSpec::merge(&mut added, labels.specs.iter().cloned())?;
            labels.specs = added.into();
        }
        // With selectors, every release labels claim templates.
        if !selectors && entry.include_claim_templates.unwrap_or(templates) {
            if entry.include_claim_templates.is_none() {
                labels.implies_claims = Some((entry.include_templates.span, labels.specs.len()));
            }
            let claims = configurations.specs(Purpose::ClaimTemplateLabels)?;
            FieldSpec::merge(labels.specs.to_mut(), claims.iter().cloned())?;
        }
        Ok(labels)
    }

    fn add_to(&self, resource: &mut Resource, cause: Cause) -> Result<Vec<TiedFields>> {
        let mut maps = vec![];
        for (position, spec) in self.specs.iter().enumerate() {
            for map in fields_to_write(resource, spec)? {
                if !spec.create && resource.body().at(&map).is_some_and(Node::is_null) {
                    continue;
                }
                if let Some((span, first)) = self.implies_claims
                    && position >= first
                    && !maps.contains(&map)
                    && !self.are_all_in(resource, &map)
                {
                    resource.marks.pending.implied_claim_labels = Some(span);
                }
                maps.push(map);
            }
        }
        let has_no_selector =
            resource.id().is_core("Service") && resource.body().entries_at(&["spec", "selector"]).is_empty();
        if has_no_selector && maps.contains(&FieldPath::of(&["spec", "selector"])) {
            resource.marks.pending.selector_from_labels = Some(cause.step);
        }
        let ties = resource.tied_fields_for(&maps, self.pairs.iter().map(|(key, _)| key));
        for map in &maps {
            for (key, value) in self.pairs {
                resource.set(&map.key(key), Node::string(value.text(), value.span), cause)?;
            }
        }
        Ok(ties)
    }

    fn are_all_in(&self, resource: &Resource, map: &FieldPath) -> bool {
        let has = |key, value: &Node| resource.body().at(&map.key(key)).is_some_and(|own| own.text() == value.text());
        self.pairs.iter().all(|(key, value)| has(key, value))
    }
}

impl Transformer for Labels<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let Some((_, first)) = self.pairs.first() else { return Ok(()) };
        draft.begin(first.span);
        draft.count_match(false);
        let cause = draft.cause(first.span, Breadth::Broad);
        let mut positions = draft.set.positions();
        positions.retain(|&at| !draft.still_stands(at, first.span));
        let ties = draft.set.edit_each(&positions, |_, resource| self.add_to(resource, cause))?;
        // Only now, since the writes that make a tie must not be taken for writes to it.
        for (at, ties) in positions.into_iter().zip(ties) {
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

/// A live StatefulSet's claim templates cannot change, so another release of kustomize would get its update refused.
pub fn claims_that_releases_label_differently(set: &ResourceSet) -> Vec<Diagnostic> {
    let warning = |resource: &Resource| {
        let message = format!(
            "{}: kustomize 5.8.1 gives these labels to its claim templates, and later releases do not",
            resource.id()
        );
        let hint = "a live StatefulSet refuses a change there; before you upgrade, say which you have with `includeVolumeClaimTemplates`, \
                    or name the templates under `fields`, which every release takes";
        let warning = Diagnostic::warning(RuleName::ClaimLabels, resource.marks.pending.implied_claim_labels?, message);
        Some(warning.hint(hint).about(resource.id(), "spec.volumeClaimTemplates"))
    };
    set.candidates(None, Some("StatefulSet")).into_iter().filter_map(|at| warning(set.get(at))).collect()
}
