//! `namespace`.

use rustc_hash::FxHashMap;

use super::{Transformer, fields_to_write};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::k8s::{CustomSchema, FieldSpec, Id, api};
use crate::kustomization::invalid;
use crate::kustomization::plugins::MovedSubjects;
use crate::resource::kustomize_view::KustomizeView;
use crate::resource::{Breadth, Cause, Resource, ResourceSet};
use crate::yaml::{FieldPath, Node, Spanned, Step};

/// The step that moves resources into a namespace.
pub struct Namespace<'a> {
    pub value: &'a Spanned,
    pub specs: &'a [FieldSpec],
    pub unset_only: bool,
    pub subjects: MovedSubjects,
}

impl<'a> Namespace<'a> {
    /// As the `namespace` field of a kustomization does it.
    pub fn new(value: &'a Spanned, specs: &'a [FieldSpec]) -> Self {
        Self { value, specs, unset_only: false, subjects: MovedSubjects::NamedDefault }
    }

    pub fn move_resources(&self, draft: &mut Draft, positions: &[usize]) -> Result<()> {
        let (schema, cause) = (draft.schema.as_ref(), draft.cause(self.value.span, Breadth::Broad));
        draft.set.edit_each(positions, |_, resource| self.move_resource(resource, schema, cause)).map(drop)
    }

    fn move_resource(&self, resource: &mut Resource, schema: Option<&CustomSchema>, cause: Cause) -> Result<()> {
        let id = resource.id();
        let is_binding = matches!(id.kind.as_str(), "RoleBinding" | "ClusterRoleBinding");
        let is_core = id.group.is_empty() && id.version == "v1";
        let mut paths = if is_binding { self.subjects(resource) } else { vec![] };
        if !(id.is_cluster_scoped() || schema.is_some_and(|schema| schema.is_cluster_scoped(id))) {
            paths.push(FieldPath::of(&["metadata", "namespace"]));
        }
        for spec in self.specs {
            let is_settled = spec.is_for(&["metadata", "namespace"])
                || (spec.is_for(&["metadata", "name"]) && !is_core)
                || (spec.is_for(&["subjects", "namespace"]) && is_binding && !spec.gvk.kind.is_empty());
            if !is_settled {
                paths.extend(fields_to_write(resource, spec)?);
            }
        }
        resource.remember_id();
        for path in paths {
            match resource.body().at(&path) {
                Some(old) if old.as_scalar().is_none() => {
                    let message =
                        format!("{}: {path} is {}, so it cannot take a namespace", resource.id(), old.type_name());
                    return Err(invalid(self.value.span, message).related(old.span, "the value is here"));
                }
                Some(old) if self.unset_only && !old.text().is_empty() => {}
                _ => resource.set(&path, self.value.node(), cause)?,
            }
        }
        Ok(())
    }

    /// An account named `default` is moved whatever namespace it names, even one that the build is not in.
    fn subjects_from_elsewhere(&self, set: &ResourceSet) -> Vec<Diagnostic> {
        if self.unset_only || !matches!(self.subjects, MovedSubjects::NamedDefault) {
            return vec![];
        }
        let is_foreign = |namespace: &str| {
            let holds = |at: &usize| set.get(*at).id().effective_namespace() == namespace;
            // `default` and a variable are what people write for this very step to replace.
            !["", "default", self.value.text()].contains(&namespace)
                && !namespace.contains('$')
                && !set.named_and_placed(None, namespace).iter().any(holds)
                && set.find(&Id::new("v1", "Namespace", namespace, "")).is_none()
        };
        let mut warnings = vec![];
        let bindings =
            ["RoleBinding", "ClusterRoleBinding"].into_iter().flat_map(|kind| set.candidates(None, Some(kind)));
        for binding in bindings.map(|at| set.get(at)).filter(|binding| !binding.marks.provenance.from_helm) {
            for path in self.subjects(binding) {
                let subject = binding.body().closest(&path[..path.len() - 1]);
                let namespace = subject.text_at(&["namespace"]);
                if subject.text_at(&["kind"]) == "ServiceAccount" && is_foreign(namespace) {
                    let (id, new) = (binding.id(), self.value.text());
                    let message =
                        format!("{id}: the rights of the account default in {namespace} go to the one in {new}");
                    let warning = Diagnostic::warning(RuleName::MovedSubject, binding.span_of(&path), message)
.related(self.value.span, "this moves every subject that is named default")
.hint("use a NamespaceTransformer with `setRoleBindingSubjects: none`, or an account with another name");
                    warnings.push(warning.about(id, path));
                }
            }
        }
        warnings
    }

    fn subjects(&self, binding: &Resource) -> Vec<FieldPath> {
        let moves = |subject: &Node| match self.subjects {
            MovedSubjects::NamedDefault => subject.text_at(&["name"]) == "default",
            MovedSubjects::AllServiceAccounts => subject.text_at(&["kind"]) == "ServiceAccount",
            MovedSubjects::None => false,
        };
        let subjects = binding.body().items_at(&["subjects"]).iter().enumerate().filter(|(_, subject)| moves(subject));
        subjects.map(|(index, _)| FieldPath::of(&["subjects"]).join(Step::Index(index)).key("namespace")).collect()
    }
}

impl Transformer for Namespace<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        if self.value.text().is_empty() {
            return Ok(());
        }
        draft.count_match(false);
        let positions = draft.set.positions();
        draft.warnings.extend(self.subjects_from_elsewhere(&draft.set));
        let (from_helm, others): (Vec<_>, Vec<_>) =
            positions.iter().partition(|&&at| draft.set.get(at).marks.provenance.from_helm);
        for at in from_helm {
            draft.set.mark(at, |resource| resource.marks.pending.skipped_by_namespace = Some(self.value.span));
        }
        self.move_resources(draft, &others)?;
        unite_equal_namespaces(&mut draft.set);
        draft.set.ensure_distinct(&positions, self.value.span)
    }
}

/// Bases that bring a Namespace each end with the same one when they are moved together.
fn unite_equal_namespaces(set: &mut ResourceSet) {
    let mut first_by_name = FxHashMap::default();
    for at in set.candidates(None, Some("Namespace")) {
        if !set.get(at).id().is_core("Namespace") {
            continue;
        }
        let first = *first_by_name.entry(set.get(at).id().name.clone()).or_insert(at);
        if first != at && set.get(first).body() == set.get(at).body() {
            set.absorb(first, at);
        }
    }
}

/// A chart is told the namespace, and nothing makes it write that into its resources.
pub fn skipped_for_helm(set: &ResourceSet) -> Vec<Diagnostic> {
    let warning = |resource: &Resource| {
        let (step, id) = (resource.marks.pending.skipped_by_namespace?, resource.id());
        if !(id.namespace.is_empty() && api::Kind::of(id)?.is_namespaced()) {
            return None;
        }
        let message = format!("{id} gets no namespace: it comes from a Helm chart, which does not write one");
        let hint = "set it with a patch, or apply the build with --namespace";
        Some(Diagnostic::warning(RuleName::NamespaceSkipped, step, message).hint(hint).about(id, "metadata.namespace"))
    };
    set.iter().filter_map(|resource| warning(resource)).collect()
}
