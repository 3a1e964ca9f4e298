//! `replicas`.

use super::{Transformer, fields_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::k8s::FieldSpec;
use crate::kustomization::transformers::ReplicaEntry;
use crate::resource::Breadth;
use crate::yaml::Node;

/// The step that sets the count of one workload.
pub struct Replicas<'a> {
    pub entry: &'a ReplicaEntry,
    pub specs: &'a [FieldSpec],
}

impl Transformer for Replicas<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let wanted = self.entry.name.text();
        let count = Node::plain(self.entry.count.value.to_string(), self.entry.count.span);
        let cause = draft.cause(count.span, Breadth::Literal);
        let mut found = false;
        for at in draft.set.candidates(Some(wanted), None) {
            for spec in self.specs {
                let resource = draft.set.get(at);
                if !(spec.gvk.selects(resource.id()) && resource.identities().any(|(_, name, _)| name == wanted)) {
                    continue;
                }
                found = true;
                for path in fields_of(&mut draft.set, at, spec, true)? {
                    draft.set.edit(at, |resource| resource.set(&path, count.clone(), cause))?;
                }
            }
        }
        if !found {
            let message = format!("no workload with replicas is named \"{wanted}\"");
            return Err(Diagnostic::error(RuleName::NoTarget, count.span, message)
                .hint(draft.set.nearest("Deployment", wanted)));
        }
        draft.count_match(false);
        Ok(())
    }
}
