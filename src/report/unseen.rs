//! What a report did not look at, as text for people.

use std::collections::BTreeSet;

use super::{count, printable};
use crate::analysis::unseen::{BlindSpot, SpotKind, Unseen};
use crate::base::diagnostic::Lack;
use crate::base::groups::{first_few, grouped};
use crate::base::provisos::{Proviso, ProvisoKind};

const MOST_NAMED: usize = 8;

/// What to say of some things, and the first few of their names.
type Row = (String, String);

/// A name that comes several times in a row is given once, with their number.
fn row(noun: &str, rest: &str, names: Vec<&String>) -> Row {
    let shown = |same: &[&String]| match same {
        [only] => (*only).clone(),
        _ => format!("{} ({} times)", same[0], same.len()),
    };
    let distinct = names.chunk_by(|one, next| one == next).map(shown);
    (format!("{} {rest}", count(names.len(), noun)), first_few(distinct, MOST_NAMED))
}

fn of_kind(unseen: &Unseen, kind: ProvisoKind) -> impl Iterator<Item = &Proviso> {
    unseen.provisos.iter().filter(move |proviso| proviso.kind == kind)
}

/// Those that the change bears on, and the others. One that several builds have is among the first if any says so.
fn touched_and_standing(unseen: &Unseen) -> (Vec<&BlindSpot>, Vec<&BlindSpot>) {
    let (mut touched, mut standing): (Vec<_>, Vec<_>) = unseen.spots.iter().partition(|spot| !spot.is_standing);
    let mut seen = BTreeSet::new();
    for spots in [&mut touched, &mut standing] {
        spots.retain(|spot| seen.insert((heading_of(spot), &spot.name, &spot.place)));
    }
    (touched, standing)
}

/// Spots that have the same one share a row, so that a missing helm is said once.
fn heading_of(spot: &BlindSpot) -> String {
    let why_not_rendered = |lack| match lack {
        Some(Lack::Download) => "a chart is not in the cache",
        Some(Lack::Helm) => "helm is not installed, and --helm-command names no other",
        Some(Lack::Permission) => "that takes --enable-helm here",
        Some(Lack::Cluster) => "they ask about the cluster: see --helm-kube-version and --helm-api-versions",
        None => "git does not hold the cluster, the source or the values",
    };
    match spot.kind {
        SpotKind::Build => "that could not be made (`render builds` says why)".to_owned(),
        SpotKind::PartialSet => {
            "for clusters that git does not name (list those under `destinations` in render.yaml)".to_owned()
        }
        SpotKind::Chart { lack, .. } => format!("not rendered ({})", why_not_rendered(lack)),
        SpotKind::Variable => "that git does not hold".to_owned(),
        SpotKind::Encrypted => "encrypted by SOPS".to_owned(),
        SpotKind::Excluded => "that `exclude` leaves out".to_owned(),
        SpotKind::AppliedApart => {
            "that no build reads, and something else may apply (give its path to check it)".to_owned()
        }
        SpotKind::Route => format!("({})", spot.reason),
        SpotKind::NetworkPolicy => format!("not read ({})", spot.reason),
        SpotKind::Images => format!("whose images may be missing ({})", spot.reason),
        SpotKind::Policy => format!("not evaluated ({})", spot.reason),
        SpotKind::Undecided => format!("on which {}", spot.reason),
    }
}

fn noun_for(spots: &[&BlindSpot]) -> &'static str {
    let is_release = |spot: &&BlindSpot| matches!(spot.kind, SpotKind::Chart { is_helm_release: true, .. });
    match spots[0].kind {
        SpotKind::Build => "build",
        SpotKind::PartialSet => "ApplicationSet",
        SpotKind::Chart { .. } if spots.iter().all(is_release) => "HelmRelease",
        SpotKind::Chart { .. } => "chart",
        SpotKind::Variable => "variable",
        SpotKind::Encrypted | SpotKind::Images | SpotKind::Undecided => "resource",
        SpotKind::Policy => "policy",
        SpotKind::NetworkPolicy => "network policy",
        SpotKind::Excluded => "path",
        SpotKind::AppliedApart => "file",
        SpotKind::Route => "route",
    }
}

/// A row for each cause, of all that is not a standing blind spot.
pub(super) fn rows(unseen: &Unseen) -> Vec<Row> {
    let (touched, standing) = touched_and_standing(unseen);
    let mut rows = vec![];
    for spots in grouped(touched.iter().copied(), |spot| heading_of(spot)) {
        rows.push(row(noun_for(&spots), &heading_of(spots[0]), spots.iter().map(|spot| &spot.name).collect()));
    }
    for releases in grouped(of_kind(unseen, ProvisoKind::UncheckedValues), |one| &one.detail) {
        let rest = format!("not held to the chart's schema ({})", releases[0].detail);
        rows.push(row("release", &rest, releases.iter().map(|one| &one.name).collect()));
    }
    let mut missing: Vec<_> = of_kind(unseen, ProvisoKind::Missing).map(|one| &one.name).collect();
    missing.retain(|name| standing.is_empty() || touched.iter().any(|spot| spot.reason.contains(*name)));
    if !missing.is_empty() {
        rows.push(row("download", "that the cache lacks (run `render fetch`)", missing));
    }
    rows
}

/// One sentence for all the blind spots that the change leaves alone. They are the same on every commit.
pub(super) fn standing(unseen: &Unseen) -> Option<String> {
    let number = touched_and_standing(unseen).1.len();
    let spots = count(number, "standing blind spot");
    (number > 0).then(|| format!("{spots} that this change does not touch; `render check .` and `ports` name them"))
}

/// Each thing that floats or that a local copy stands for, with what it was taken to be.
pub(super) fn revisions(unseen: &Unseen) -> Vec<String> {
    of_kind(unseen, ProvisoKind::Revision).map(|one| format!("{}: {}", one.name, one.detail)).collect()
}

/// Empty if all was looked at, and all of that is pinned.
pub fn unseen(unseen: &Unseen) -> String {
    let block = |title: &str, lines: String| if lines.is_empty() { lines } else { format!("{title}:\n{lines}") };
    let used = revisions(unseen).iter().map(|line| format!("  {}\n", printable(line))).collect();
    let named = rows(unseen).into_iter().map(|(what, names)| format!("  {what}:\n    {}\n", printable(&names)));
    let counted = standing(unseen).map(|sentence| format!("  {sentence}\n"));
    block("revisions used", used) + &block("not looked at", named.chain(counted).collect())
}
