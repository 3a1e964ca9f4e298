//! `replicas`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::k8s::FieldSpec;
use crate::kustomization::Fields;
use crate::resource::Breadth;
use crate::yaml::{Node, Text};
use std::borrow::Cow;

pub const FIELDS: [&str; 2] = ["name", "count"];

pub struct Replicas {
    name: Text,
    count: Node,
    specs: Cow<'static, [FieldSpec]>,
}

impl Replicas {
    pub fn read(entry: Fields<'_>, specs: Cow<'static, [FieldSpec]>) -> Result<Self> {
        let count = Node::plain(entry.integer("count")?.to_string(), entry.get("count").unwrap_or(entry.node).span);
        Ok(Self { name: entry.text("name")?, count, specs })
    }
}

impl Transformer for Replicas {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let cause = draft.cause(self.count.span, Breadth::Literal);
        let mut found = false;
        for at in draft.set.candidates(Some(&self.name), None) {
            for spec in self.specs.iter() {
                let resource = draft.set.get(at);
                if !(spec.gvk.selects(resource.id()) && resource.identities().any(|(_, name, _)| name == self.name)) {
                    continue;
                }
                found = true;
                for path in fields_of(&mut draft.set, at, spec, true)? {
                    draft.set.edit(at, |resource| resource.set(&path, self.count.clone(), cause))?;
                }
            }
        }
        if !found {
            let message = format!("no workload with replicas is named \"{}\"", self.name);
            return Err(Diagnostic::error(RuleName::NoTarget, self.count.span, message)
                .hint(draft.set.nearest("Deployment", &self.name)));
        }
        draft.count_match(false);
        Ok(())
    }
}
