//! What stands between a cluster's resources and its storage, found in one pass over them.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::namespaces::Namespaces;
use super::policies::{Inputs, PolicySet};
use super::{pod_security, priority, runtime_class, service_account};
use crate::analysis::cluster_view::ClusterView;
use crate::cel::Budget;
use crate::k8s::api::{self, Releases};
use crate::k8s::pods::Pod;
use crate::resource::Resource;
use crate::server::with_defaults;
use crate::yaml::{Node, Text};

/// Those of one cluster, and the user's own policies.
pub struct Guards<'a> {
    pub(super) cluster: &'a ClusterView,
    pub(super) releases: Releases,
    pub(super) namespaces: Namespaces<'a>,
    /// By namespace.
    pub(super) limit_ranges: FxHashMap<Text, Vec<Stored<'a>>>,
    pub(super) quotas: FxHashMap<Text, Vec<Stored<'a>>>,
    /// The PriorityClass, StorageClass and IngressClass for what names none, by kind.
    pub(super) default_classes: FxHashMap<&'a str, &'a Resource>,
    /// The `minReplicas` of each autoscaler, by the namespace, kind and name of its target.
    pub(super) least_replicas: FxHashMap<[&'a str; 3], i64>,
    pub(super) inputs: Inputs,
    pub(super) budget: RefCell<Budget>,
    deployed_policies: PolicySet,
    pub(super) own_policies: &'a PolicySet,
    has_limited_accounts: bool,
}

/// A guard, and its `spec` with the server's defaults.
pub struct Stored<'a> {
    pub resource: &'a Resource,
    pub spec: Node,
}

impl<'a> Guards<'a> {
    pub fn new(cluster: &'a ClusterView, own_policies: &'a PolicySet, releases: Releases) -> Self {
        let (limit_ranges, quotas, default_classes, least_replicas, inputs) = Default::default();
        let mut guards = Self {
            cluster,
            releases,
            namespaces: Namespaces::of(cluster),
            limit_ranges,
            quotas,
            default_classes,
            least_replicas,
            inputs,
            budget: RefCell::new(Budget::for_policies()),
            deployed_policies: PolicySet::deployed(cluster, releases),
            own_policies,
            has_limited_accounts: false,
        };
        for resource in &cluster.resources {
            guards.add(resource);
        }
        guards
    }

    fn add(&mut self, resource: &'a Resource) {
        let (id, body) = (resource.id(), resource.body());
        let is_marked = |key| resource.annotation(key).is_some_and(|mark| mark.text() == "true");
        let is_default = match id.kind.as_str() {
            "IngressClass" => is_marked("ingressclass.kubernetes.io/is-default-class"),
            "PriorityClass" => body.is_true_at(&["globalDefault"]),
            "StorageClass" => is_marked("storageclass.kubernetes.io/is-default-class"),
            _ => false,
        };
        match id.kind.as_str() {
            _ if is_default && api::is_built_in_group(&id.group) => _ = self.default_classes.insert(&id.kind, resource),
            "HorizontalPodAutoscaler" => {
                let [kind, name] = ["kind", "name"].map(|key| body.text_at(&["spec", "scaleTargetRef", key]));
                let least = body.dig(&["spec", "minReplicas"]).and_then(Node::as_integer).unwrap_or(1);
                self.least_replicas.insert([id.stored_namespace(), kind, name], least);
            }
            "LimitRange" | "ResourceQuota" if self.cluster.is_last_copy(resource) && resource.is_applied() => {
                let of_spec = api::Kind::of(id).and_then(|kind| kind.body.field("spec"));
                let Some((spec, of_spec)) = body.get("spec").zip(of_spec) else { return };
                let by_namespace = if id.kind == "LimitRange" { &mut self.limit_ranges } else { &mut self.quotas };
                let stored = Stored { resource, spec: with_defaults(spec.clone(), of_spec.value) };
                by_namespace.entry(id.stored_namespace().into()).or_default().push(stored);
            }
            "ServiceAccount" => self.has_limited_accounts |= service_account::limit_of(resource).is_some(),
            _ => {}
        }
    }

    pub(super) fn policy_sets(&self) -> impl Iterator<Item = &PolicySet> + Clone {
        [&self.deployed_policies, self.own_policies].into_iter()
    }

    pub(super) fn has_policies(&self) -> bool {
        self.policy_sets().any(|set| !set.policies.is_empty())
    }

    /// Whether any step could refuse it. Most clusters have no guard, and then no request is made.
    pub(super) fn concern(&self, resource: &Resource) -> bool {
        let id = resource.id();
        let is_guarded =
            |namespace: &str| self.limit_ranges.contains_key(namespace) || self.quotas.contains_key(namespace);
        let is_concerned = match Pod::of(&id.kind, resource.body()) {
            Some(pod) => {
                self.has_policies()
                    || self.has_limited_accounts
                    || is_guarded(id.stored_namespace())
                    || self.namespaces.find(id.stored_namespace()).is_some_and(pod_security::guards)
                    || priority::may_refuse(pod.spec)
                    || runtime_class::may_refuse(pod.spec)
            }
            None => {
                pod_security::has_labels(resource)
                    || is_guarded(id.stored_namespace())
                    || self.policy_sets().flat_map(|set| &set.policies).any(|policy| policy.may_match(&id.group))
            }
        };
        is_concerned && resource.is_applied()
    }

    /// Whether a build that could not be made may hold a resource of this kind.
    pub(super) fn may_lack(&self, kind: &str) -> bool {
        self.cluster.unmade.iter().filter_map(|build| build.facts.unmade.as_ref()).any(|unmade| unmade.may_hold(kind))
    }
}
