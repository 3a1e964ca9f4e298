//! `namespace`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::FieldSpec;
use crate::kustomization::invalid;
use crate::kustomization::plugins::MovedSubjects;
use crate::resource::{Breadth, Resource};
use crate::yaml::{FieldPath, Node, Spanned, Step};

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

    pub fn move_resource(&self, draft: &mut Draft, at: usize) -> Result<()> {
        let resource = draft.set.get(at);
        let id = resource.id();
        let is_binding = matches!(id.kind.as_str(), "RoleBinding" | "ClusterRoleBinding");
        let is_core = id.group.is_empty() && id.version == "v1";
        let mut paths = if is_binding { self.subjects(resource) } else { vec![] };
        if !(id.cluster_scoped || draft.schema.as_ref().is_some_and(|schema| schema.is_cluster_scoped(id))) {
            paths.push(FieldPath::of(&["metadata", "namespace"]));
        }
        for spec in self.specs {
            let is_settled = spec.is_for(&["metadata", "namespace"])
                || (spec.is_for(&["metadata", "name"]) && !is_core)
                || (spec.is_for(&["subjects", "namespace"]) && is_binding && !spec.gvk.kind.is_empty());
            if !is_settled {
                paths.extend(fields_of(&mut draft.set, at, spec, true)?);
            }
        }
        let cause = draft.cause(self.value.span, Breadth::Broad);
        draft.set.edit(at, |resource| {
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
        })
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
        for &at in &positions {
            if !draft.set.get(at).marks.from_helm {
                self.move_resource(draft, at)?;
            }
        }
        draft.set.ensure_distinct(&positions, self.value.span)
    }
}
