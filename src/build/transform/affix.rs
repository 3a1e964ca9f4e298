//! `namePrefix` and `nameSuffix`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::FieldSpec;
use crate::resource::{Breadth, Resource};
use crate::yaml::Node;
use std::borrow::Cow;

pub struct Affix {
    pub text: Node,
    pub is_prefix: bool,
    pub specs: Cow<'static, [FieldSpec]>,
}

/// Kinds whose names are dictated by their contents or used as they are by others.
fn keeps_its_name(resource: &Resource) -> bool {
    match resource.first_identity().0 {
        "CustomResourceDefinition" | "Namespace" => true,
        kind => kind == "APIService" && resource.id().group == "apiregistration.k8s.io",
    }
}

impl Transformer for Affix {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let (affix, step) = (self.text.text(), self.text.span);
        draft.begin(step);
        draft.count_match(false);
        let cause = draft.cause(step, Breadth::Broad);
        let positions = draft.set.positions();
        for &at in &positions {
            if keeps_its_name(draft.set.get(at)) || draft.earlier_change(at, step).is_some() {
                continue;
            }
            for spec in self.specs.iter() {
                for path in fields_of(&mut draft.set, at, spec, true)? {
                    draft.set.edit(at, |resource| {
                        if spec.is_for(&["metadata", "name"]) {
                            resource.remember_id();
                            let naming = &mut resource.naming;
                            if self.is_prefix { &mut naming.prefixes } else { &mut naming.suffixes }.push(affix.into());
                        }
                        let old = resource.body().at(&path).map_or("", Node::text);
                        let new = if self.is_prefix { [affix, old] } else { [old, affix] }.concat();
                        resource.set(&path, Node::string(new, step), cause)
                    })?;
                }
            }
        }
        draft.set.ensure_distinct(&positions, step)
    }
}
