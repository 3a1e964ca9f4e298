//! What changes between two renderings, as data.
//!
//! Resources are paired by their identity, and then `fields` compares each pair, with list items paired by their
//! keys. `hazards` and `immutable` say which of the changes a live cluster would refuse, `policies` which its admission
//! would, and `lifecycle` what a controller does about that. `deletions`, `rights`, `images` and `touched` each give
//! a part of the summary.
//! It sees two renderings, and must not know which builds or revisions they are.

mod causes;
mod comparable;
mod deletions;
mod embedded;
mod fields;
mod hazards;
mod highlight;
mod images;
mod immutable;
pub mod lifecycle;
mod policies;
mod rights;
mod scope;
mod touched;

use crate::analysis::check::CheckOptions;
use crate::build::transform::hash::without_hash;
use crate::k8s::api::Releases;
use crate::server::custom::Schemas;
pub use deletions::Deletions;
pub use highlight::{Highlight, Topic};
pub use policies::{GuardedClusters, Policies};
pub use scope::Allowance;
pub use touched::Touched;

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::analysis::exposure::widening::{self, PortChanges, Shift};
use crate::analysis::exposure::{Port, ports};
use crate::analysis::unseen::BlindSpot;
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::secrets::{Conceal, conceal_fields};
use crate::base::source::Location;
use crate::build::rendering::Rendering;
use crate::k8s::{Id, ObjectKey};
use crate::resource::Resource;
use crate::yaml::FieldPath;

/// What happened to a resource or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It is new.
    Added,
    /// It has gone.
    Removed,
    /// It has another value.
    Changed,
    /// A list item has another place among the others, and `old` and `new` are positions. With no `field`,
    /// the resource has gone to another build of its cluster, and they are the names of the builds.
    Moved,
}

/// To a program, a build that is renamed is one that is removed and one that is added. A person sees what differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Every report.
    All,
    /// Text and Markdown.
    People,
    /// JSON and `--only`.
    Programs,
}

/// One difference. Secret values are masked.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Change {
    /// `Kind/name`.
    pub resource: String,
    /// Its namespace, if it names one.
    pub namespace: Option<String>,
    /// `None` when the whole resource was added or removed.
    pub field: Option<String>,
    /// What happened.
    pub change: ChangeKind,
    /// The value before, or null.
    pub old: serde_json::Value,
    /// The value after, or null.
    pub new: serde_json::Value,
    /// The name of the build that it is in, if that has one.
    pub build: Option<String>,
    /// The cluster of that build.
    pub cluster: Option<String>,
    /// The file that wrote the new value, or the old one if that is gone.
    pub file: Option<String>,
    /// The line there, from 1.
    pub line: Option<usize>,
    /// For a resource that a chart has made: the template, as helm names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// For a resource that is removed: why it stays in the cluster all the same, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orphaned: Option<&'static str>,
    /// Which forms of the report have it.
    #[serde(skip)]
    pub audience: Audience,
    #[serde(skip)]
    path: FieldPath,
    /// The resource's kind and name before any prefix, which are the same in each build that has it.
    #[serde(skip)]
    pub(crate) first_name: String,
}

conceal_fields!(Change { resource, namespace, field, old, new, build, first_name; change, cluster, file, line, template, orphaned, audience, path });

impl Change {
    /// Whether the whole resource is new.
    pub fn is_addition(&self) -> bool {
        self.change == ChangeKind::Added && self.field.is_none()
    }

    /// Of the whole resource, until the caller says more.
    pub(crate) fn of(
        resource: &Resource,
        change: ChangeKind,
        [old, new]: [serde_json::Value; 2],
        place: Option<Location>,
    ) -> Self {
        let (id, (kind, name, _)) = (resource.id(), resource.first_identity());
        let (file, line) = place.map(|place| (place.file, place.line)).unzip();
        Self {
            resource: id.to_string(),
            namespace: (!id.namespace.is_empty()).then(|| id.namespace.to_string()),
            field: None,
            change,
            old,
            new,
            build: resource.deployed.owner.as_ref().map(|owner| owner.build.clone()),
            cluster: None,
            file,
            line,
            template: None,
            orphaned: None,
            audience: Audience::All,
            path: FieldPath::default(),
            first_name: format!("{kind}/{name}"),
        }
    }
}

/// All differences between two renderings.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// Edits to settings, ignore files and waivers that take something out of sight.
    pub loosened: Vec<Finding>,
    /// Ports that were closed or are new, or that are now open in another way.
    pub opened: Vec<Port>,
    /// Ports that were open and are now closed or gone.
    pub closed: Vec<Port>,
    /// Open ports that more callers can reach than before.
    pub widened: Vec<Shift>,
    /// Open ports that some callers can no longer reach. One can be widened as well.
    pub narrowed: Vec<Shift>,
    /// The routes, gateways and network policies of either side that were not followed, and may open more ports.
    pub not_followed: BTreeSet<BlindSpot>,
    /// The changed resources on which an admission policy gave no answer, and the own policies that were not run.
    pub undecided: BTreeSet<BlindSpot>,
    /// The rest of what a reviewer must not miss.
    pub highlights: Vec<Highlight>,
    /// By resource, in the order of the new rendering, with removed resources last.
    pub changes: Vec<Change>,
    /// What a live cluster would refuse or ignore. The spans are the new rendering's.
    pub warnings: Vec<Diagnostic>,
}

conceal_fields!(Diff { loosened, opened, closed, widened, narrowed, not_followed, undecided, highlights, changes, warnings; });

/// A ConfigMap or Secret with new contents has a new hash in its name, and is still the same one.
pub fn name_without_hash(id: &Id) -> Option<&str> {
    if id.is_core("ConfigMap") || id.is_core("Secret") { without_hash(&id.name) } else { None }
}

fn pair_by<'a, K: Hash + Eq>(
    old: &mut [Option<&'a Resource>],
    pairs: &mut [(Option<&'a Resource>, &'a Resource)],
    key: impl Fn(&'a Id) -> Option<K>,
) {
    let mut free: FxHashMap<_, _> =
        old.iter().enumerate().filter_map(|(at, slot)| Some((key((*slot)?.id())?, at))).collect();
    for (partner, resource) in pairs.iter_mut().filter(|(partner, _)| partner.is_none()) {
        *partner = key(resource.id()).and_then(|key| old[free.remove(&key)?].take());
    }
}

impl Diff {
    /// Compares two renderings. The release and the CRDs in `cluster` say which updates are refused.
    pub fn new(old: &Rendering, new: &Rendering, cluster: &CheckOptions) -> Self {
        let clusters = GuardedClusters::of(new, cluster);
        let mut diff = Self::of_resources(
            old,
            new,
            (cluster, &clusters.policies(cluster)),
            &Deletions::among(&old.resources),
            |_| None,
        );
        diff.set_ports(old, new);
        let mut unseen = new.unseen().with_spots(&diff.not_followed);
        unseen.add(old.unseen());
        diff.highlights.extend(Touched::between(&old.resources, &new.resources).highlights(&unseen));
        diff.concealed(&old.sources.secrets).concealed(&new.sources.secrets)
    }

    /// Compares the ports, which in a cluster depend on all its builds together.
    pub(crate) fn set_ports(&mut self, old: &Rendering, new: &Rendering) {
        let (before, after) = (ports::survey(old), ports::survey(new));
        let PortChanges { opened, closed, widened, narrowed } = widening::compare(before.ports, after.ports);
        self.not_followed = after.not_followed;
        // One that is gone may have closed something.
        self.not_followed.extend(before.not_followed);
        (self.opened, self.closed, self.widened, self.narrowed) = (opened, closed, widened, narrowed);
    }

    /// The changes that are for `audience`.
    pub fn changes_for(&self, audience: Audience) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.audience == Audience::All || change.audience == audience)
    }

    /// Whether a port opens, closes, widens or narrows.
    pub fn has_port_changes(&self) -> bool {
        self.opened.len() + self.closed.len() + self.widened.len() + self.narrowed.len() > 0
    }

    /// Every port that it names.
    pub(crate) fn ports_mut(&mut self) -> impl Iterator<Item = &mut Port> {
        let shifted = self.widened.iter_mut().chain(&mut self.narrowed).map(|shift| &mut shift.port);
        self.opened.iter_mut().chain(&mut self.closed).chain(shifted)
    }

    /// All but the ports. `kept` says why a resource that is removed stays in the cluster.
    pub(crate) fn of_resources(
        old: &Rendering,
        new: &Rendering,
        (cluster, policies): (&CheckOptions, &Policies<'_>),
        deletions: &Deletions<'_>,
        kept: impl Fn(&Resource) -> Option<lifecycle::Kept>,
    ) -> Self {
        let schemas = Schemas::new(&new.resources, &cluster.crds);
        let server = (Releases::of(cluster.kube_version), &schemas);
        let mut unpaired: Vec<_> = old.resources.iter().map(|resource| Some(&**resource)).collect();
        let mut pairs: Vec<_> = new.resources.iter().map(|resource| (None, &**resource)).collect();
        // A build may hold one cluster-scoped object twice, under two namespaces.
        pair_by(&mut unpaired, &mut pairs, Some);
        pair_by(&mut unpaired, &mut pairs, |id| Some((schemas.key(id), &id.version)));
        pair_by(&mut unpaired, &mut pairs, |id| Some(schemas.key(id)));
        pair_by(&mut unpaired, &mut pairs, |id| {
            Some(ObjectKey { name: name_without_hash(id)?.into(), ..schemas.key(id) })
        });

        let (mut diff, causes) = (Self::default(), causes::Causes::between(old, new));
        let roles = new.resources.iter().filter(|resource| resource.id().kind == "Role");
        let roles: FxHashMap<_, _> =
            roles.map(|role| ((role.id().stored_namespace(), role.id().name.as_str()), &**role)).collect();
        for &(before, after) in &pairs {
            let count = diff.changes.len();
            fields::compare([before, Some(after)], [old, new], (&schemas, &causes), &mut diff.changes);
            if diff.changes.len() == count {
                continue;
            }
            if let Some(before) = before {
                hazards::find(before, after, server, &mut diff.warnings);
                policies.judge(before, Some(after), &mut diff);
            }
            let find_role = |name: &str| roles.get(&(after.id().stored_namespace(), name)).copied();
            let rights = rights::gained(before, after, find_role).map(|what| (Topic::Right, what));
            let images = images::changed(before, after).into_iter().map(|what| (Topic::Image, what));
            diff.highlights.extend(images.chain(rights).map(|(topic, what)| Highlight::of(after, topic, what)));
        }
        let removed: Vec<_> = unpaired.into_iter().flatten().collect();
        hazards::moved_pins(&pairs, &removed, &mut diff.warnings);
        for gone in removed {
            let count = diff.changes.len();
            fields::compare([Some(gone), None], [old, new], (&schemas, &causes), &mut diff.changes);
            for change in &mut diff.changes[count..] {
                change.orphaned = kept(gone);
            }
            if kept(gone).is_none() {
                policies.judge(gone, None, &mut diff);
            }
            if !gone.is_stand_in() {
                diff.highlights.push(deletions.highlight(gone, kept(gone)));
            }
        }
        diff
    }
}
