//! Finds what depends on a secret value. A chart may encode, split or hash one, so it is rendered a second time
//! with other text in the place of each, and all that comes out differently is hidden.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::secrets::{MASK, SHORTEST_PART, Secrets};
use crate::base::source::Span;
use crate::resource::{Resource, is_name_under};
use crate::yaml::{Node, Text, Value};

/// Each letter and digit becomes the next one, so that the text keeps its form.
pub fn text_for(secret: &str) -> String {
    let next = |c: char| match c {
        'z' => 'a',
        'Z' => 'A',
        '9' => '1',
        _ if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
        _ if c.is_ascii() => c,
        _ => 'x',
    };
    let other: String = secret.chars().map(next).collect();
    if other == secret { "x".repeat(secret.len()) } else { other }
}

/// `None` if `values` hold no secret. `replaced` gets each that they hold.
/// A switch is left: it is no secret, and whole resources may hang on it.
pub fn values_for(values: &Node, replaced: &mut Vec<String>) -> Option<Node> {
    let is_secret = |node: &Node| node.secret && !node.text().is_empty() && node.as_boolean().is_none();
    let mut other = values.any(&is_secret).then(|| values.clone())?;
    other.for_each_mut(&mut |node| {
        if is_secret(node) {
            replaced.push(node.text().to_owned());
            node.value = Value::Scalar(text_for(node.text()).into());
        }
    });
    Some(other)
}

/// Marks each value that `decoys` lack. If the chart has refused the other text, there are none.
pub fn mark(resources: &mut [Arc<Resource>], decoys: &[Arc<Resource>], replaced: &[String], secrets: &Secrets) {
    let by_name: FxHashMap<_, _> = decoys.iter().map(|decoy| (decoy.id().in_full(), decoy)).collect();
    let has_same_resources = decoys.len() == resources.len();
    for (at, resource) in resources.iter_mut().enumerate() {
        let in_its_place = decoys.get(at).filter(|decoy| has_same_resources && decoy.id().kind == resource.id().kind);
        let mut differing = FxHashSet::default();
        match by_name.get(&resource.id().in_full()).copied().or(in_its_place) {
            Some(decoy) => compare(resource.body(), Some(decoy.body()), secrets, &mut differing),
            None => without_counterpart(resource, replaced, secrets, &mut differing),
        }
        if !differing.is_empty() {
            Arc::make_mut(resource).mark_secrets(&|node| node.as_scalar().is_some() && differing.contains(&node.span));
        }
    }
}

/// Every value may depend on a secret. A key or a name is hidden only if it holds one, since a report needs those.
fn without_counterpart(resource: &Resource, replaced: &[String], secrets: &Secrets, differing: &mut FxHashSet<Span>) {
    let body = resource.body();
    for (_, part) in body.entries().iter().filter(|(key, _)| key != "kind" && key != "apiVersion") {
        compare(part, None, secrets, differing);
    }
    for name in ["name", "namespace"].into_iter().filter_map(|key| body.dig(&["metadata", key])) {
        differing.remove(&name.span);
    }
    for secret in replaced.iter().filter(|secret| secret.len() >= SHORTEST_PART) {
        let is_named_by_it = |(key, value): &(Text, Node)| {
            key.contains(secret) || (is_name_under(key, value.text()) && value.text().contains(secret))
        };
        if body.any(&|node| node.entries().iter().any(is_named_by_it)) {
            secrets.add(secret);
        }
    }
}

fn compare(own: &Node, other: Option<&Node>, secrets: &Secrets, differing: &mut FxHashSet<Span>) {
    if Some(own) == other {
        return;
    } else if own.as_scalar().is_some() {
        differing.insert(own.span);
    }
    for (at, item) in own.items().iter().enumerate() {
        compare(item, other.and_then(|other| other.items().get(at)), secrets, differing);
    }
    let has_new_key = |other: &Node| other.entries().iter().any(|(key, _): &(Text, _)| own.get(key).is_none());
    let has_renamed_key = other.is_some_and(has_new_key);
    for (key, value) in own.entries() {
        let counterpart = other.and_then(|other| other.get(key));
        match counterpart {
            None if has_renamed_key => secrets.add(key),
            Some(counterpart) if is_name_under(key, value.text()) && counterpart != value => secrets.add(value.text()),
            _ => {}
        }
        compare(value, counterpart, secrets, differing);
    }
}

/// What helm said, without the words that it does not say of the decoy too.
pub fn masked_message(said: &str, of_decoy: Option<&str>) -> String {
    let Some(of_decoy) = of_decoy else {
        return "helm refuses a value that comes from a Secret, so what it says is hidden".to_owned();
    };
    let common: FxHashSet<_> = of_decoy.split_whitespace().collect();
    let shown = |word: &str| match word.trim_end() {
        bare if bare.is_empty() || common.contains(bare) => word.to_owned(),
        bare => word.replace(bare, MASK),
    };
    said.split_inclusive(char::is_whitespace).map(shown).collect()
}
