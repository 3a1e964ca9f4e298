//! A HelmRelease's `valuesFrom` and `values`, merged in helm-controller's order.

use std::sync::Arc;

use super::{find, spec_of};
use crate::build::helm::Values;
use crate::build::helm::values::{Typing, read_text};
use crate::gitops::editing::text_at;
use crate::gitops::flux::variables;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::Node;

/// The values, and what git cannot say of them.
pub struct Given {
    pub values: Values,
    pub has_unknowns: bool,
    /// Optional sources that are not in git.
    pub lacks: Vec<String>,
}

pub fn of(work: &mut Work<'_>, own: &[Arc<Resource>], declaration: &Resource) -> Attempt<Given> {
    let spec = spec_of(declaration);
    let mut inline = spec.get("values").cloned().unwrap_or(Node::null(spec.span));
    let mut given =
        Given { values: Values::at(inline.span), has_unknowns: declaration.deployed.has_unknowns, lacks: vec![] };
    if declaration.is_encrypted() && declaration.is_unknown(&inline) {
        return not_built("its values are encrypted");
    }
    for reference in spec.items_at(&["valuesFrom"]) {
        let Some(text) = given.text_of(work, own, declaration, reference)? else { continue };
        let path = text_at(reference, &["targetPath"]);
        if path.given().is_none() {
            given.values.add(&read_text(&text, work.repositories.composer().loader().sources())?);
            continue;
        }
        let earlier = given.values.tree.clone();
        given.values.add(&inline);
        let (text, typing) = typed(text, reference.is_true_at(&["literal"]));
        let (keys, value) = given.values.assign(&path, &text, typing)?;
        // The inline values are laid over all once more. But Flux has just written into any map that only they had.
        let above = &keys[..keys.len() - 1];
        if inline.at(above).is_some() && earlier.at(above).is_none_or(|shared| !shared.is_map()) {
            _ = inline.put(&keys, value);
        }
    }
    given.values.add(&inline);
    Ok(given)
}

/// A value is a string if it stands in quotes.
fn typed(text: Node, is_literal: bool) -> (Node, Typing) {
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.text().starts_with(quote) && text.text().ends_with(quote));
    match (is_literal, is_quoted) {
        (true, _) => (text, Typing::Literal),
        (false, true) => (
            Node { secret: text.secret, ..Node::string(text.text().trim_matches(['"', '\'']), text.span) },
            Typing::Text,
        ),
        (false, false) => (text, Typing::Guessed),
    }
}

impl Given {
    /// `None` if it is optional, and absent.
    fn text_of(
        &mut self,
        work: &mut Work<'_>,
        own: &[Arc<Resource>],
        declaration: &Resource,
        reference: &Node,
    ) -> Attempt<Option<Node>> {
        let wanted = (reference.text_at(&["kind"]), declaration.id().stored_namespace(), reference.text_at(&["name"]));
        let is_optional = reference.is_true_at(&["optional"]);
        let holder = match find(work, own, wanted) {
            Err(_) if is_optional => {
                self.lacks.push(format!("{}/{}", wanted.0, wanted.2));
                return Ok(None);
            }
            holder => holder?,
        };
        self.has_unknowns |= holder.deployed.has_unknowns;
        let key = reference.get("valuesKey").map_or("values.yaml", Node::text);
        match variables::entries(&holder).filter(|(name, ..)| *name == key).last() {
            Some((.., Some(text))) => Ok(Some(text)),
            // Helm can pass a variable on as text, and nothing can be done with ciphertext.
            Some((_, written, None)) if holder.deployed.has_unknowns && holder.id().kind == "ConfigMap" => {
                Ok(Some(written.clone()))
            }
            Some(_) => not_built("its values are encrypted"),
            None if is_optional => Ok(None),
            None => Err(invalid(reference.span, format!("{} has no key \"{key}\"", holder.id())).into()),
        }
    }
}
