//! The variables of a Kustomization's `postBuild`, as far as git holds them.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::gitops::work::Work;
use crate::k8s::syntax::C_IDENTIFIER;
use crate::k8s::{DataEntry, data_entries};
use crate::resource::Resource;
use crate::resource::deployed::{VariableState, is_ciphertext};
use crate::yaml::{Node, Text};

/// The names that one Kustomization can substitute, and their values.
#[derive(Default)]
pub struct Variables {
    /// `None` for one that is defined with a value that we cannot read.
    defined: FxHashMap<Text, Option<Node>>,
    /// Whether a ConfigMap or Secret that is not in git may define any name.
    is_open: bool,
    /// Whether a name that nothing defines gives empty text.
    pub is_lenient: bool,
}

impl Variables {
    pub fn get(&self, name: &str) -> (VariableState, Option<&Node>) {
        match self.defined.get(name) {
            Some(Some(value)) => (VariableState::DefinedAt(value.span), Some(value)),
            Some(None) => (VariableState::Unknown, None),
            None if self.is_open => (VariableState::Unknown, None),
            None if self.is_lenient => (VariableState::Emptied, None),
            None => (VariableState::Undefined, None),
        }
    }

    fn define(&mut self, name: &Text, place: &Node, value: Option<Node>) -> Result<()> {
        if !(C_IDENTIFIER.accepts)(name) {
            return Err(Diagnostic::error(
                RuleName::Substitution,
                place.span,
                format!("\"{name}\" cannot be a variable's name"),
            )
            .hint("use letters, digits and underscores, with no digit first"));
        }
        let on_one_line =
            |value: Node| Node { secret: value.secret, ..Node::string(value.text().replace('\n', ""), value.span) };
        self.defined.insert(name.clone(), value.map(on_one_line));
        Ok(())
    }
}

/// The entries of a ConfigMap or Secret: each as it is written, and its text if that can be known.
pub fn entries(holder: &Resource) -> impl Iterator<Item = (&Text, &Node, Option<Node>)> {
    let is_secret = holder.id().kind == "Secret";
    // Flux does not read `binaryData`.
    data_entries(holder.body()).filter(|entry| entry.section != "binaryData").map(move |entry| {
        let DataEntry { key, written, .. } = entry;
        let is_readable =
            |text: &String| !holder.is_unknown(written) && !is_ciphertext(text) && !text.contains("ENC[AES256_GCM,");
        let value = |text| Node { secret: is_secret || written.secret, ..Node::string(text, written.span) };
        (key, written, entry.text().filter(is_readable).map(value))
    })
}

/// `None` if Flux substitutes nothing.
pub fn of(work: &mut Work<'_>, declaration: &Resource, spec: &Node) -> Result<Option<Variables>> {
    let mut variables = Variables::default();
    for reference in spec.items_at(&["postBuild", "substituteFrom"]) {
        let (kind, name) = (reference.text_at(&["kind"]), reference.text_at(&["name"]));
        let Some(holder) = work.find(kind, declaration.id().stored_namespace(), name) else {
            variables.is_open = true;
            continue;
        };
        // A generator that reads an encrypted file keeps SOPS's own entries too.
        for (key, written, value) in entries(&holder).filter(|(key, ..)| !key.starts_with("sops_")) {
            variables.define(key, written, value)?;
        }
    }
    for (key, written) in spec.entries_at(&["postBuild", "substitute"]) {
        variables.define(key, written, Some(written.clone()).filter(|value| !declaration.is_unknown(value)))?;
    }
    if variables.defined.is_empty()
        && !variables.is_open
        && spec.text_at(&["postBuild", "substituteStrategy"]) != "Always"
    {
        return Ok(None);
    }
    for (key, stand_in) in work.variables {
        if variables.get(key).0 == VariableState::Unknown {
            variables.define(key, stand_in, Some(stand_in.clone()))?;
        }
    }
    // What the parent could not fill in may have come here in a patch, and is not this build's to define.
    for used in declaration
        .deployed
        .variables
        .iter()
        .filter(|used| matches!(used.state, VariableState::Unknown | VariableState::Undefined))
    {
        variables.defined.entry(used.name.clone()).or_insert(None);
    }
    Ok(Some(variables))
}
