//! What a report did not look at, as text for people.

use std::collections::BTreeMap;

use super::printable;
use crate::analysis::unseen::Unseen;

const MOST_NAMED: usize = 8;

/// For each thing that was not looked at, what to say of it and the first few names.
pub(super) fn rows(unseen: &Unseen) -> Vec<(String, String)> {
    let row = |noun: &str, rest: &str, names: Vec<&String>| {
        let shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.as_str()).collect();
        let more =
            if names.len() > MOST_NAMED { format!(" and {} more", names.len() - MOST_NAMED) } else { String::new() };
        (!names.is_empty()).then(|| (format!("{} {rest}", super::count(names.len(), noun)), shown.join(", ") + &more))
    };
    let mut routes = BTreeMap::<_, Vec<_>>::new();
    for (route, reason) in unseen.routes.iter() {
        routes.entry(reason).or_default().push(route);
    }
    [
        row(
            "build",
            "that could not be made (`render builds` says why)",
            unseen.builds.iter().map(|(name, _)| name).collect(),
        ),
        row(
            "ApplicationSet",
            "for clusters that git does not name (list those under `destinations` in render.yaml)",
            unseen.partial_sets.iter().collect(),
        ),
        row(
            "HelmRelease",
            "not rendered (that takes --enable-helm, a cluster, and values that git holds)",
            unseen.helm_releases.iter().collect(),
        ),
        row("variable", "that git does not hold", unseen.variables.iter().collect()),
        row("resource", "encrypted by SOPS", unseen.encrypted.iter().collect()),
        row("path", "that `exclude` leaves out", unseen.excluded.iter().collect()),
    ]
    .into_iter()
    .chain(routes.into_iter().map(|(reason, names)| row("route", &format!("({reason})"), names)))
    .flatten()
    .collect()
}

/// Empty if all was looked at.
pub fn unseen(unseen: &Unseen) -> String {
    let lines: String =
        rows(unseen).iter().map(|(what, names)| format!("  {what}:\n    {}\n", printable(names))).collect();
    if lines.is_empty() { lines } else { format!("not looked at:\n{lines}") }
}
