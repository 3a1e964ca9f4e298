//! `namePrefix` and `nameSuffix`.

use super::{Transformer, fields_to_write};
use crate::base::diagnostic::Result;
use crate::build::draft::Draft;
use crate::k8s::{FieldSpec, Id};
use crate::resource::{Breadth, Cause, Resource};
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

impl Affix<'_> {
    fn add_to(&self, resource: &mut Resource, cause: Cause) -> Result<()> {
        let affix = self.text.text();
        for spec in self.specs {
            let is_name = spec.is_for(&["metadata", "name"]);
            let is_stem = is_name && spec.gvk.selects(resource.id()) && Id::name_key(resource.body()) != "name";
            let paths = if is_stem {
                vec![FieldPath::of(&["metadata", "generateName"])]
            } else {
                fields_to_write(resource, spec)?
            };
            for path in paths {
                if is_name {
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
                    Side::Suffix if is_stem && old.ends_with('-') => [&old[..old.len() - 1], affix, "-"].concat(),
                    Side::Suffix => [old, affix].concat(),
                };
                resource.set_and_follow_ties(&path, Node::string(new, cause.step), cause)?;
            }
        }
        Ok(())
    }
}

impl Transformer for Affix<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let step = self.text.span;
        draft.begin(step);
        draft.count_match(false);
        let (cause, positions) = (draft.cause(step, Breadth::Broad), draft.set.positions());
        let is_due = |&at: &usize| !keeps_its_name(draft.set.get(at)) && draft.earlier_change(at, step).is_none();
        let due: Vec<_> = positions.iter().copied().filter(is_due).collect();
        draft.set.edit_each(&due, |_, resource| self.add_to(resource, cause))?;
        draft.set.ensure_distinct(&positions, step)
    }
}
