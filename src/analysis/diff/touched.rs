//! The blind spots of a rendering that a change bears on: its releases, routes, variables and encrypted resources.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Highlight, Topic};
use crate::analysis::unseen::{BlindSpot, SpotKind, Unseen, unknown_variables};
use crate::k8s::flux;
use crate::resource::Resource;
use crate::yaml::Node;

/// Fields of a HelmRelease or of a source that say when and how it is applied, and nothing of what it makes.
const PROCEDURE: [&str; 11] = [
    "dependsOn",
    "driftDetection",
    "install",
    "interval",
    "maxHistory",
    "rollback",
    "secretRef",
    "suspend",
    "timeout",
    "uninstall",
    "upgrade",
];
/// These do say what it makes, though they stand under `install` and `upgrade`.
const OF_ACTIONS: [&str; 4] = ["crds", "createNamespace", "disableHooks", "skipCRDs"];

/// The destination, group, kind, namespace and name.
type Key<'a> = [&'a str; 5];

fn key(resource: &Resource) -> Key<'_> {
    let id = resource.id();
    [resource.destination(), &id.group, &id.kind, id.stored_namespace(), &id.name]
}

/// The resources of one cluster or build, before and after a change.
pub struct Touched<'a> {
    sides: [FxHashMap<Key<'a>, &'a Resource>; 2],
    /// What differs, as it is now or else as it was, with the releases that are made from something that does.
    resources: Vec<&'a Resource>,
}

impl<'a> Touched<'a> {
    pub fn between(old: &'a [Arc<Resource>], new: &'a [Arc<Resource>]) -> Self {
        let sides = [old, new].map(|side| side.iter().map(|resource| (key(resource), &**resource)).collect());
        let mut touched = Self { sides, resources: vec![] };
        let removed = old.iter().filter(|resource| !touched.sides[1].contains_key(&key(resource)));
        let differs = |resource: &&Resource| {
            if resource.is_helm_release() {
                return touched.what_changes(resource).is_some();
            }
            let [before, after] = touched.both(key(resource));
            before
                .zip(after)
                .is_none_or(|(before, after)| !std::ptr::eq(before, after) && before.body() != after.body())
        };
        touched.resources = new.iter().chain(removed).map(|resource| &**resource).filter(differs).collect();
        touched
    }

    fn both(&self, key: Key<'a>) -> [Option<&'a Resource>; 2] {
        self.sides.each_ref().map(|side| side.get(&key).copied())
    }

    /// `None` if the release would make the same as before.
    fn what_changes(&self, release: &'a Resource) -> Option<String> {
        let [Some(before), Some(after)] = self.both(key(release)) else {
            return Some(
                if self.sides[0].contains_key(&key(release)) { "it is removed" } else { "it is new" }.to_owned(),
            );
        };
        let sources: Vec<_> = sources_of(after).map(|source| self.both(source)).collect();
        let sides = || [[Some(before), Some(after)]].into_iter().chain(sources.iter().copied());
        let new_version =
            sides().find_map(|[old, new]| version(old?).zip(version(new?)).filter(|(old, new)| old != new));
        match new_version {
            Some((old, new)) => Some(format!("it goes from {old} to {new}")),
            None => {
                sides().any(|[old, new]| old.map(decisive) != new.map(decisive)).then(|| "it has changed".to_owned())
            }
        }
    }

    /// Gives the test for a spot. Builds, and charts other than HelmReleases, are for the caller to judge.
    pub fn spots(&self) -> impl Fn(&BlindSpot) -> bool + use<> {
        let resources = || self.resources.iter().copied();
        let names: FxHashSet<_> = resources().map(|resource| resource.id().in_full()).collect();
        let releases: FxHashSet<_> =
            resources().filter(|own| own.is_helm_release()).map(Resource::release_name).collect();
        let variables: FxHashSet<_> = resources().flat_map(unknown_variables).collect();
        move |spot| match spot.kind {
            SpotKind::Chart { is_helm_release: true, .. } => releases.contains(&spot.name),
            SpotKind::Variable => variables.contains(&spot.name),
            SpotKind::Encrypted
            | SpotKind::Route
            | SpotKind::NetworkPolicy
            | SpotKind::Images
            | SpotKind::Policy
            | SpotKind::Undecided => names.contains(&spot.name),
            _ => false,
        }
    }

    /// A line for each changed resource behind which `unseen` has a spot. That covers both sides.
    pub fn highlights(&self, unseen: &Unseen) -> Vec<Highlight> {
        let by_name: FxHashMap<_, _> = unseen.spots.iter().map(|spot| (&spot.name, spot)).collect();
        let mut highlights = vec![];
        for &resource in &self.resources {
            let name = if resource.is_helm_release() { resource.release_name() } else { resource.id().in_full() };
            let Some(spot) = by_name.get(&name) else { continue };
            let what = match spot.kind {
                SpotKind::Chart { is_helm_release: true, lack } => {
                    let change = self.what_changes(resource).unwrap_or_default();
                    let why = if spot.reason.is_empty() { "no cluster deploys it" } else { &spot.reason };
                    format!("{change}, and was not rendered ({})", lack.map_or(why, |lack| lack.remedy()))
                }
                SpotKind::Encrypted => "it has changed, and is encrypted".to_owned(),
                SpotKind::NetworkPolicy => "it has changed, and whom it lets through was not read".to_owned(),
                SpotKind::Route => format!("it has changed, and may open or close something: {}", spot.reason),
                _ => continue,
            };
            highlights.push(Highlight::of(resource, Topic::NotSeen, what));
        }
        highlights
    }
}

/// What a release takes its chart and its values from.
fn sources_of(release: &Resource) -> impl Iterator<Item = Key<'_>> {
    let body = release.body();
    let charts = [&["spec", "chartRef"][..], &["spec", "chart", "spec", "sourceRef"]].map(|keys| body.dig(keys));
    let charts = charts.into_iter().flatten().map(|reference| ("source.toolkit.fluxcd.io", reference));
    let values = body.items_at(&["spec", "valuesFrom"]).iter().map(|reference| ("", reference));
    charts.chain(values).map(|(group, reference)| {
        let (kind, namespace, name) = flux::named(reference, release.id().stored_namespace());
        [release.destination(), group, kind, namespace, name]
    })
}

/// Of the chart that a release or its source names.
fn version(resource: &Resource) -> Option<&str> {
    let paths = [&["chart", "spec", "version"][..], &["ref", "tag"], &["ref", "semver"], &["version"]];
    let spec = resource.body().get("spec")?;
    paths.into_iter().find_map(|keys| spec.dig(keys)).filter(|version| !version.secret).map(Node::text)
}

/// The parts of a release, a source, a ConfigMap or a Secret that decide what a chart makes.
fn decisive(resource: &Resource) -> impl PartialEq {
    let parts = ["spec", "data", "stringData", "binaryData"].map(|key| resource.body().entries_at(&[key]));
    let is_procedure = |key: &str| resource.body().get("spec").is_some() && PROCEDURE.contains(&key);
    let mut entries: Vec<_> = parts
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value))
        .filter(|(key, _)| !is_procedure(key))
        .collect();
    entries.sort_by_key(|(key, _)| *key);
    let of_action = |action| OF_ACTIONS.map(|key| resource.body().dig(&["spec", action, key]));
    (entries, ["install", "upgrade"].map(of_action))
}
