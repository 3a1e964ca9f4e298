//! Which releases a change can matter to by way of admission: those that a changed guard judges, and those that may
//! hold a guard for a changed resource.

use rustc_hash::FxHashSet;

use crate::analysis::admission::{self, PolicySet};
use crate::build::helm::Chart;
use crate::gitops::Cluster;
use crate::k8s::pods;
use crate::resource::Resource;
use crate::yaml::Node;

/// What a template spells if it makes a guard of any resource, of workloads alone, or something that mutates.
const OF_ANY: [&str; 3] = ["kind: ValidatingAdmissionPolicy", "kind: ValidatingPolicy", "kind: ResourceQuota"];
const OF_WORKLOADS: [&str; 2] = ["kind: LimitRange", "pod-security.kubernetes.io/"];
const MUTATING: [&str; 2] = ["kind: Mutating", " mutate:"];

/// The guards of a cluster, and what a change means for them.
#[derive(Default)]
pub struct Guarded<'a> {
    has_guards: bool,
    with_quota: FxHashSet<&'a str>,
    param_kinds: FxHashSet<&'a str>,
    /// `None` stands for a selector.
    param_names: FxHashSet<Option<&'a str>>,
    /// Whether something has changed that judges every namespace.
    judges_all: bool,
    namespaces: FxHashSet<&'a str>,
    has_changes: bool,
    has_changed_workloads: bool,
}

impl<'a> Guarded<'a> {
    pub fn of(cluster: &'a Cluster) -> Self {
        let mut guarded = Self::default();
        for guard in cluster.members.iter().flat_map(|member| member.resources()).filter(|own| admission::is_guard(own))
        {
            let (id, body) = (guard.id(), guard.body());
            guarded.has_guards = true;
            guarded.with_quota.extend(id.is_core("ResourceQuota").then(|| id.stored_namespace()));
            guarded.param_kinds.extend(body.dig(&["spec", "paramKind", "kind"]).map(Node::text));
            guarded.param_names.extend(body.dig(&["spec", "paramRef"]).map(|own| own.get("name").map(Node::text)));
        }
        guarded
    }

    /// `counterpart` is its body on the other side.
    pub fn add(&mut self, changed: &'a Resource, counterpart: Option<&Node>) {
        let id = changed.id();
        // A new version of a chart relabels its policies, and leaves them as they were.
        let has_other_spec = counterpart.is_none_or(|other| other.get("spec") != changed.body().get("spec"));
        let is_param = self.param_kinds.contains(id.kind.as_str())
            && (self.param_names.contains(&None) || self.param_names.contains(&Some(id.name.as_str())));
        self.judges_all |= is_param || (PolicySet::is_validating(changed) && has_other_spec);
        if id.is_core("LimitRange") || id.is_core("ResourceQuota") || self.with_quota.contains(id.stored_namespace()) {
            self.namespaces.insert(id.stored_namespace());
        }
        self.has_changes = true;
        self.has_changed_workloads |= pods::template_keys(&id.kind).is_some() || id.is_core("PersistentVolumeClaim");
    }

    pub fn covers_namespace(&self, namespace: &str) -> bool {
        self.judges_all || self.namespaces.contains(namespace)
    }

    pub fn covers_chart(&self, chart: &Chart) -> bool {
        let wanted = [
            (self.has_changes, &OF_ANY[..]),
            (self.has_changed_workloads, &OF_WORKLOADS),
            (self.has_changes && self.has_guards, &MUTATING),
        ];
        let words: Vec<_> =
            wanted.into_iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, words)| words).collect();
        chart.templates().any(|(_, text)| words.iter().any(|word| text.contains(*word)))
    }
}
