//! What in a chart's output no report may show, and no cache may hold.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::decoy;
use super::output::is_definition;
use super::trials::{Given, Stop, Trials};
use super::values::Values;
use crate::base::secrets::{MASK, SHORTEST_PART};
use crate::base::source::Span;
use crate::resource::{Resource, is_name_under};
use crate::yaml::{FieldPath, Node, Text};

/// Whether `documents`, which were made of `values`, may hold a secret in any form.
pub(super) fn has_secret(values: &Node, documents: &[Node]) -> bool {
    values.any(&|value| value.secret)
        || documents.iter().any(holds_a_secret)
        || !passwords_in(values, documents).is_empty()
}

fn holds_a_secret(document: &Node) -> bool {
    if document.text_at(&["kind"]) == "Secret" {
        let mut data = ["data", "stringData"].into_iter().filter_map(|key| document.get(key));
        return data.any(|all| all.any(&|one| !one.text().is_empty()));
    }
    !is_definition(document) && Resource::new(document.clone()).conceals(&[], document)
}

/// The texts of those `values` that a report hides for their key, such as a password, and that `documents` repeat.
/// One that the chart uses as a name only says where a secret is kept.
fn passwords_in(values: &Node, documents: &[Node]) -> Vec<String> {
    let holder = Resource::new(Node::map_of([("values", values.clone())], values.span));
    let mut hidden = FxHashSet::default();
    holder.body().for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
        if !value.secret && !value.text().is_empty() && holder.conceals(path, value) {
            hidden.insert(value.text().to_owned());
        }
    });
    let anywhere = |test: &dyn Fn(&Node) -> bool| documents.iter().any(|one| !is_definition(one) && one.any(&test));
    let is_name = |text: &str| {
        let is_named = |(key, value): &(Text, Node)| {
            value.text() == text && (key.ends_with("Name") || key == "key" || is_name_under(key, text))
        };
        anywhere(&|node| node.entries().iter().any(is_named))
    };
    hidden.into_iter().filter(|text| anywhere(&|node| repeats(node, text)) && !is_name(text)).collect()
}

fn repeats(node: &Node, password: &str) -> bool {
    node.text() == password || (password.len() >= SHORTEST_PART && node.text().contains(password))
}

impl Trials<'_> {
    /// The same values with other text for each secret one, and those. `None` if they hold no secret.
    fn decoy(&self) -> Option<(Values, Vec<String>)> {
        let (mut values, mut secrets) = (self.release.values.clone(), vec![]);
        values.tree = decoy::values_for(&values.tree, &mut secrets)?;
        Some((values, secrets))
    }

    pub fn without_secrets(&self, said: &str) -> String {
        let said = match self.decoy().map(|(values, _)| self.output(Given::Other(&values))) {
            Some(Err(Stop::Said(of_decoy))) => decoy::masked_message(said, Some(&of_decoy)),
            Some(_) => decoy::masked_message(said, None),
            None => said.to_owned(),
        };
        let passwords = passwords_in(&self.release.values.tree, &[Node::string(&said, Span::NONE)]);
        passwords.iter().fold(said, |said, password| said.replace(password, MASK))
    }

    /// Marks what the chart has made of secret values, and where it has put a password.
    pub fn mark_secrets(&self, resources: &mut [Arc<Resource>]) {
        let bodies: Vec<_> = resources.iter().map(|resource| resource.body().clone()).collect();
        let passwords = passwords_in(&self.release.values.tree, &bodies);
        for resource in resources.iter_mut().filter(|_| !passwords.is_empty()) {
            Arc::make_mut(resource).mark_secrets(&|node| passwords.iter().any(|password| repeats(node, password)));
        }
        let Some((values, secrets)) = self.decoy() else { return };
        let mut decoys = self.output(Given::Other(&values)).map(|output| output.documents).unwrap_or_default();
        if self.helm.options.is_compared {
            decoys = self.steadied(Given::Other(&values), decoys);
        }
        let decoys = self.release.resources_in(decoys).unwrap_or_default();
        decoy::mark(resources, &decoys, &secrets, &self.helm.loader.sources().secrets);
    }
}
