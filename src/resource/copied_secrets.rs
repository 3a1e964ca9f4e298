//! Committed output does not say which values were copied out of a Secret, so they are known by their text.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Resource;
use crate::base::secrets::SHORTEST_PART;
use crate::k8s::data_entries;
use crate::yaml::{FieldPath, Node};

/// Marks as secret each value that is a Secret's, holds one, or is a word or a line of one.
pub fn conceal(resources: &mut [Arc<Resource>]) {
    let secrets: FxHashSet<String> = resources
        .iter()
        .filter(|resource| resource.id().kind == "Secret")
        .flat_map(|secret| values_of(secret))
        .collect();
    let long: Vec<_> = secrets.iter().filter(|secret| secret.len() >= SHORTEST_PART).collect();
    let Ok(finder) = aho_corasick::AhoCorasick::new(&long) else { return };
    let is_copy = |value: &Node| {
        value
            .as_scalar()
            .is_some_and(|text| finder.is_match(text) || (value.as_string().is_some() && secrets.contains(text)))
    };
    for resource in resources.iter_mut().filter(|resource| !secrets.is_empty() && resource.id().kind != "Secret") {
        let mut copies = vec![];
        resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
            if is_copy(value) {
                copies.push(path.clone());
            }
        });
        for path in copies {
            if let Some(value) = Arc::make_mut(resource).body.at_mut(&path) {
                value.secret = true;
            }
        }
    }
}

fn values_of(secret: &Resource) -> Vec<String> {
    let mut values = vec![];
    for entry in data_entries(secret.body()) {
        let written = entry.written.text();
        values.push(written.to_owned());
        if entry.is_base64 {
            values.extend(entry.text());
        } else {
            // A replacement with a `delimiter` copies one part, and it can split only what is not encoded.
            let parts = written.split(|c: char| c.is_whitespace() || ":@/,;=&|".contains(c));
            values.extend(parts.filter(|part| part.len() >= SHORTEST_PART).map(str::to_owned));
        }
    }
    values.retain(|value| !value.is_empty());
    values
}
