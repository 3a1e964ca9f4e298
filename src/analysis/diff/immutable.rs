//! The fields of the built-in kinds that a live cluster does not let change.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::comparable::comparable;
use crate::k8s::api::Kind;
use crate::k8s::quantity::Quantity;
use crate::resource::Resource;
use crate::server::as_stored;
use crate::server::custom::Schemas;
use crate::yaml::{FieldPath, Node, Step};

#[derive(Clone, Copy)]
enum Limit {
    Fixed,
    /// It may be added, and is fixed from then on.
    SetOnce,
    /// It may change, and cannot be removed.
    Kept,
    /// Named items may come and go, and each is fixed.
    EachFixed,
    /// All in it is fixed, except these paths, where `*` stands for each item of a list.
    FixedExcept(&'static [&'static str]),
}

use Limit::{EachFixed, Fixed, FixedExcept, Kept, SetOnce};

const POD_EXCEPTIONS: &[&str] =
    &["containers.*.image", "initContainers.*.image", "activeDeadlineSeconds", "tolerations", "schedulingGates"];
const CLAIM_EXCEPTIONS: &[&str] =
    &["resources.requests.storage", "storageClassName", "volumeName", "volumeAttributesClassName"];
const VOLUME_EXCEPTIONS: &[&str] = &[
    "accessModes",
    "capacity",
    "claimRef",
    "csi.controllerExpandSecretRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
];
/// These may change while a Job is suspended, if it has never run.
const JOB_PLACEMENT: &[&str] = &[
    "metadata.labels",
    "metadata.annotations",
    "spec.nodeSelector",
    "spec.tolerations",
    "spec.affinity.nodeAffinity",
    "spec.schedulingGates",
];

/// A kind, its paths with spaces between them, and what holds for each.
const TABLE: &[(&str, &str, Limit)] = &[
    ("CSIDriver", "spec.attachRequired spec.volumeLifecycleModes", Fixed),
    ("CSINode", "spec.drivers", EachFixed),
    ("CSIStorageCapacity", "nodeTopology storageClassName", Fixed),
    ("ClusterRoleBinding", "roleRef", Fixed),
    ("ClusterTrustBundle", "spec.signerName", Fixed),
    ("ControllerRevision", "data", Fixed),
    ("CustomResourceDefinition", "spec.group spec.names.kind spec.names.plural spec.scope", Fixed),
    ("DaemonSet", "spec.selector", Fixed),
    ("Deployment", "spec.selector", Fixed),
    ("EndpointSlice", "addressType", Fixed),
    ("IPAddress", "spec.parentRef", Fixed),
    ("IngressClass", "spec.controller", Fixed),
    (
        "Job",
        "spec.selector spec.completionMode spec.podFailurePolicy spec.successPolicy spec.backoffLimitPerIndex spec.managedBy",
        Fixed,
    ),
    ("Node", "spec.podCIDRs spec.providerID", SetOnce),
    ("PersistentVolume", "spec", FixedExcept(VOLUME_EXCEPTIONS)),
    ("PersistentVolume", "spec.nodeAffinity spec.csi.controllerExpandSecretRef", SetOnce),
    ("PersistentVolume", "spec.volumeAttributesClassName", Kept),
    ("PersistentVolumeClaim", "spec", FixedExcept(CLAIM_EXCEPTIONS)),
    ("PersistentVolumeClaim", "spec.storageClassName spec.volumeName", SetOnce),
    ("Pod", "spec", FixedExcept(POD_EXCEPTIONS)),
    ("PriorityClass", "value preemptionPolicy", Fixed),
    ("ReplicaSet", "spec.selector", Fixed),
    ("ResourceClaim", "spec", Fixed),
    ("ResourceClaimTemplate", "spec", Fixed),
    ("ResourceQuota", "spec.scopes", Fixed),
    ("ResourceSlice", "spec.driver spec.nodeName spec.pool.name", Fixed),
    ("RoleBinding", "roleRef", Fixed),
    ("RuntimeClass", "handler", Fixed),
    ("Secret", "type", Fixed),
    ("ServiceCIDR", "spec.cidrs", Fixed),
    ("StatefulSet", "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates", Fixed),
    ("StorageClass", "provisioner parameters reclaimPolicy volumeBindingMode", Fixed),
    ("VolumeAttachment", "spec", Fixed),
    ("VolumeAttributesClass", "driverName parameters", Fixed),
];

/// A change that is refused: its field, and the words that go between "refuses" and that field.
pub type Refused = (FieldPath, &'static str);

const CHANGE: &str = "a change to";

fn path_of(dotted: &str) -> FieldPath {
    FieldPath(dotted.split('.').map(Step::key).collect())
}

struct Update<'a> {
    old: &'a Node,
    new: &'a Node,
    refused: Vec<Refused>,
}

pub fn find(old: &Resource, new: &Resource, schemas: &Schemas) -> Vec<Refused> {
    let name = new.id().kind.as_str();
    let is_frozen = old.body().get("immutable").is_some_and(Node::is_true);
    let is_listed = is_frozen || TABLE.iter().any(|(kind, ..)| *kind == name);
    if !is_listed {
        return vec![];
    }
    let Some(kind) = Kind::of(new.id()) else { return vec![] };
    let sides = [old, new].map(|side| comparable(&as_stored(side, schemas)?, kind.body));
    let [Some(old), Some(new)] = &sides else { return vec![] };
    let mut update = Update { old, new, refused: vec![] };
    for (_, paths, limit) in TABLE.iter().filter(|(kind, ..)| *kind == name) {
        for path in paths.split(' ') {
            update.hold(path, *limit);
        }
    }
    match name {
        "ConfigMap" | "Secret" if is_frozen => {
            for path in ["immutable", "data", "binaryData"] {
                update.hold(path, Fixed);
            }
        }
        "CustomResourceDefinition" => update.stored_version(),
        "Job" => update.job(),
        "PersistentVolumeClaim" => update.one_way("spec.resources.requests.storage", Ordering::Less, "a smaller"),
        "Pod" => update.pod(),
        _ => {}
    }
    update.refused
}

impl<'a> Update<'a> {
    fn sides(&self, path: &str) -> [Option<&'a Node>; 2] {
        [self.old, self.new].map(|body| body.at(&path_of(path)))
    }

    fn hold(&mut self, path: &str, limit: Limit) {
        let [old, new] = self.sides(path);
        match limit {
            SetOnce if old.is_none() => {}
            Fixed | SetOnce => self.refused.extend((old != new).then(|| (path_of(path), CHANGE))),
            Kept => self.refused.extend((old.is_some() && new.is_none()).then(|| (path_of(path), "the removal of"))),
            EachFixed => {
                let earlier = old.map_or(&[][..], Node::items);
                for (at, item) in new.map_or(&[][..], Node::items).iter().enumerate() {
                    if earlier.iter().any(|was| was.get("name") == item.get("name") && was != item) {
                        self.refused.push((path_of(path).join(Step::Index(at)), CHANGE));
                    }
                }
            }
            FixedExcept(exceptions) => {
                let exceptions: Vec<Vec<_>> =
                    exceptions.iter().map(|exception| exception.split('.').collect()).collect();
                self.compare(old, new, &exceptions.iter().map(Vec::as_slice).collect::<Vec<_>>(), path_of(path));
            }
        }
    }

    fn compare(&mut self, old: Option<&Node>, new: Option<&Node>, exceptions: &[&[&str]], path: FieldPath) {
        if old == new || exceptions.iter().any(|rest| rest.is_empty()) {
            return;
        }
        let length = |side: Option<&Node>| side.map_or(0, |node| node.items().len());
        if exceptions.is_empty() || length(old) != length(new) {
            return self.refused.push((path, CHANGE));
        }
        let steps: BTreeSet<_> = old.into_iter().chain(new).flat_map(Node::steps).map(|(step, _)| step).collect();
        for step in steps {
            let key = if let Step::Key(key) = &step { key.as_str() } else { "*" };
            let inner: Vec<_> = exceptions.iter().filter(|rest| rest[0] == key).map(|rest| &rest[1..]).collect();
            self.compare(
                old.and_then(|old| old.child(&step)),
                new.and_then(|new| new.child(&step)),
                &inner,
                path.join(step.clone()),
            );
        }
    }

    fn one_way(&mut self, path: &str, forbidden: Ordering, words: &'static str) {
        let [old, new] = self.sides(path).map(|side| side.and_then(Quantity::of));
        if old.zip(new).is_some_and(|(old, new)| new.cmp(&old) == forbidden) {
            self.refused.push((path_of(path), words));
        }
    }

    fn job(&mut self) {
        let is_suspended = self.old.dig(&["spec", "suspend"]).is_some_and(Node::is_true);
        self.hold("spec.template", if is_suspended { FixedExcept(JOB_PLACEMENT) } else { Fixed });
        let is_elastic = self.new.text_at(&["spec", "completionMode"]) == "Indexed"
            && self.new.dig(&["spec", "completions"]) == self.new.dig(&["spec", "parallelism"]);
        if !is_elastic {
            self.hold("spec.completions", Fixed);
        }
    }

    fn pod(&mut self) {
        self.one_way("spec.activeDeadlineSeconds", Ordering::Greater, "a later");
        if let [Some(_), None] = self.sides("spec.activeDeadlineSeconds") {
            self.refused.push((path_of("spec.activeDeadlineSeconds"), "the removal of"));
        }
        let items = |path| self.sides(path).map(|list| list.map_or(&[][..], Node::items));
        let ([old_tolerations, new_tolerations], [old_gates, new_gates]) =
            (items("spec.tolerations"), items("spec.schedulingGates"));
        let is_kept = |old: &Node| {
            new_tolerations
                .iter()
                .any(|new| ["key", "operator", "value", "effect"].iter().all(|key| new.get(key) == old.get(key)))
        };
        if !old_tolerations.iter().all(is_kept) {
            self.refused.push((path_of("spec.tolerations"), "anything but additions to"));
        }
        if !new_gates.iter().all(|gate| old_gates.contains(gate)) {
            self.refused.push((path_of("spec.schedulingGates"), "additions to"));
        }
    }

    fn stored_version(&mut self) {
        let [old, new] = [self.old, self.new].map(|body| body.items_at(&["spec", "versions"]));
        let mut stored = old.iter().filter(|version| version.get("storage").is_some_and(Node::is_true));
        if stored.any(|stored| new.iter().all(|version| version.get("name") != stored.get("name"))) {
            self.refused.push((path_of("spec.versions"), "the removal of the stored version from"));
        }
    }
}
