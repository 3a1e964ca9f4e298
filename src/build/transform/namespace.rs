//! `namespace`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::FieldSpec;
use crate::kustomization::{Fields, field_specs};
use crate::resource::{Breadth, Resource};
use crate::yaml::{FieldPath, Node, Step};
use std::borrow::Cow;

pub const FIELDS: [&str; 3] = ["fieldSpecs", "unsetOnly", "setRoleBindingSubjects"];

pub struct Namespace {
    value: Node,
    specs: Cow<'static, [FieldSpec]>,
    unset_only: bool,
    /// A field and the value by which a binding's subjects are chosen to move too.
    moved_subjects: Option<(&'static str, &'static str)>,
}

impl Namespace {
    pub fn new(value: Node, specs: Cow<'static, [FieldSpec]>) -> Self {
        Self {
            value: Node::string(value.text(), value.span),
            specs,
            unset_only: false,
            moved_subjects: Some(("name", "default")),
        }
    }

    /// Reads a NamespaceTransformer.
    pub fn read(value: Node, fields: Fields<'_>) -> Result<Self> {
        let usual = Self::new(value, field_specs(fields, "fieldSpecs")?.into());
        let moved_subjects =
            match fields.choice("setRoleBindingSubjects", &["defaultOnly", "allServiceAccounts", "none"])? {
                "defaultOnly" => usual.moved_subjects,
                "allServiceAccounts" => Some(("kind", "ServiceAccount")),
                _ => None,
            };
        Ok(Self { unset_only: fields.flag("unsetOnly")?, moved_subjects, ..usual })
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
        for spec in self.specs.iter() {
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
                        return Err(crate::kustomization::invalid(self.value.span, message)
                            .related(old.span, "the value is here"));
                    }
                    Some(old) if self.unset_only && !old.text().is_empty() => {}
                    _ => resource.set(&path, self.value.clone(), cause)?,
                }
            }
            Ok(())
        })
    }

    fn subjects(&self, binding: &Resource) -> Vec<FieldPath> {
        let moves = |subject: &Node| self.moved_subjects.is_some_and(|(key, value)| subject.text_at(&[key]) == value);
        let subjects = binding.body().items_at(&["subjects"]).iter().enumerate().filter(|(_, subject)| moves(subject));
        subjects.map(|(index, _)| FieldPath::of(&["subjects"]).join(Step::Index(index)).key("namespace")).collect()
    }
}

impl Transformer for Namespace {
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
