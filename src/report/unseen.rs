//! What a report did not look at, as text for people.

use std::collections::BTreeMap;

use super::{count, printable};
use crate::analysis::unseen::{Unrendered, Unseen};
use crate::base::diagnostic::Lack;
use crate::base::provisos::{Proviso, ProvisoKind};

const MOST_NAMED: usize = 8;

fn row(noun: &str, rest: &str, names: Vec<&String>) -> Option<(String, String)> {
    let shown: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.as_str()).collect();
    let more = if names.len() > MOST_NAMED { format!(" and {} more", names.len() - MOST_NAMED) } else { String::new() };
    (!names.is_empty()).then(|| (format!("{} {rest}", count(names.len(), noun)), shown.join(", ") + &more))
}

fn grouped<'a, K: Ord, V>(pairs: impl Iterator<Item = (K, &'a V)>) -> BTreeMap<K, Vec<&'a V>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn of_kind(unseen: &Unseen, kind: ProvisoKind) -> impl Iterator<Item = &Proviso> {
    unseen.provisos.iter().filter(move |proviso| proviso.kind == kind)
}

/// One row for each cause, so that a missing helm is said once.
fn rows_of_charts(unseen: &Unseen) -> impl Iterator<Item = Option<(String, String)>> {
    grouped(unseen.charts.iter().map(|chart| (chart.lack, chart))).into_iter().map(|(lack, charts)| {
        let why = match lack {
            Some(Lack::Download) => "a chart is not in the cache",
            Some(Lack::Helm) => "helm is not installed, and --helm-command names no other",
            Some(Lack::Permission) => "that takes --enable-helm here",
            Some(Lack::Cluster) => "they ask about the cluster: see --helm-kube-version and --helm-api-versions",
            None => "git does not hold the cluster, the source or the values",
        };
        let noun = if charts.iter().all(|chart| chart.is_helm_release) { "HelmRelease" } else { "chart" };
        row(noun, &format!("not rendered ({why})"), charts.into_iter().map(|Unrendered { name, .. }| name).collect())
    })
}

/// For each thing that was not looked at, what to say of it and the first few names.
pub(super) fn rows(unseen: &Unseen) -> Vec<(String, String)> {
    let routes = grouped(unseen.routes.iter().map(|(route, reason)| (reason, route)));
    let unchecked = grouped(of_kind(unseen, ProvisoKind::UncheckedValues).map(|one| (&one.detail, &one.name)));
    let missing = of_kind(unseen, ProvisoKind::Missing).map(|one| &one.name).collect();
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
    ]
    .into_iter()
    .chain(rows_of_charts(unseen))
    .chain(
        unchecked
            .into_iter()
            .map(|(why, names)| row("release", &format!("not held to the chart's schema ({why})"), names)),
    )
    .chain([
        row("download", "that the cache lacks (run `render fetch`)", missing),
        row("variable", "that git does not hold", unseen.variables.iter().collect()),
        row("resource", "encrypted by SOPS", unseen.encrypted.iter().collect()),
        row("path", "that `exclude` leaves out", unseen.excluded.iter().collect()),
    ])
    .chain(routes.into_iter().map(|(reason, names)| row("route", &format!("({reason})"), names)))
    .flatten()
    .collect()
}

/// Each thing that floats or that a local copy stands for, with what it was taken to be.
pub(super) fn revisions(unseen: &Unseen) -> Vec<String> {
    of_kind(unseen, ProvisoKind::Revision).map(|one| format!("{}: {}", one.name, one.detail)).collect()
}

/// Empty if all was looked at, and all of that is pinned.
pub fn unseen(unseen: &Unseen) -> String {
    let block = |title: &str, lines: String| if lines.is_empty() { lines } else { format!("{title}:\n{lines}") };
    let used = revisions(unseen).iter().map(|line| format!("  {}\n", printable(line))).collect();
    let rows = rows(unseen).iter().map(|(what, names)| format!("  {what}:\n    {}\n", printable(names))).collect();
    block("revisions used", used) + &block("not looked at", rows)
}
