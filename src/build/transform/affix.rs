//! `namePrefix` and `nameSuffix`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::{FieldSpec, Id};
use crate::resource::{Breadth, Resource};
use crate::yaml::{FieldPath, Node, Spanned};

/// The step that puts a text before or after each name.
pub struct Affix<'a> {
    pub text: &'a Spanned,
    pub side: Side,
    pub specs: &'a [FieldSpec],
}

/// The end of a name that gets the text.
#[derive(Clone, Copy)]
pub enum Side {
    Prefix,
    Suffix,
}

/// Kinds whose names are dictated by their contents or used as they are by others.
fn keeps_its_name(resource: &Resource) -> bool {
    match resource.first_identity().0 {
        "CustomResourceDefinition" | "Namespace" => true,
        kind => kind == "APIService" && resource.id().group == "apiregistration.k8s.io",
    }
}

impl Transformer for Affix<'_> {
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
            for spec in self.specs {
                let resource = draft.set.get(at);
                let is_stem = spec.is_for(&["metadata", "name"])
                    && spec.gvk.selects(resource.id())
                    && Id::name_key(resource.body()) != "name";
                let paths = if is_stem {
                    vec![FieldPath::of(&["metadata", "generateName"])]
                } else {
                    fields_of(&mut draft.set, at, spec, true)?
                };
                for path in paths {
                    draft.set.edit(at, |resource| {
                        if spec.is_for(&["metadata", "name"]) {
                            resource.remember_id();
                            match self.side {
                                Side::Prefix => resource.naming.prefixes.push(affix.into()),
                                Side::Suffix => resource.naming.suffixes.push(affix.into()),
                            }
                        }
                        let old = resource.body().at(&path).map_or("", Node::text);
                        let new = match self.side {
                            Side::Prefix => [affix, old].concat(),
                            // The dash before the server's random letters stays last.
                            Side::Suffix if is_stem && old.ends_with('-') => {
                                [&old[..old.len() - 1], affix, "-"].concat()
                            }
                            Side::Suffix => [old, affix].concat(),
                        };
                        resource.set(&path, Node::string(new, step), cause)
                    })?;
                }
            }
        }
        draft.set.ensure_distinct(&positions, step)
    }
}
