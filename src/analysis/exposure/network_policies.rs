//! What a cluster's NetworkPolicies let through. In doubt a connection is allowed, and a port is not limited.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Workload;
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::unseen::{BlindSpot, SpotKind};
use crate::k8s::pods::is_added_label;
use crate::k8s::{Label, LabelSelector};
use crate::resource::Resource;
use crate::yaml::{Node, Text};

/// The groups with policies of their own, and what a report calls those. Each such kind ends in `NetworkPolicy`.
const NOT_READ: [(&str, &str); 5] = [
    ("cilium.io", "Cilium's own kinds"),
    ("crd.antrea.io", "Antrea's own kinds"),
    ("crd.projectcalico.org", "Calico's own kinds"),
    ("policy.networking.k8s.io", "AdminNetworkPolicy and its kin"),
    ("projectcalico.org", "Calico's own kinds"),
];
/// In Istio's ambient mode, every connection between pods goes to this port.
const MESH_TUNNEL: i64 = 15008;

/// One end of a connection.
#[derive(Clone, Copy)]
pub enum End<'w> {
    Pods(&'w Workload<'w>),
    /// Pods with any labels.
    InNamespace(&'w str),
    Anyone,
}

/// The port that a connection goes to, on the pods' side.
#[derive(Clone, Copy)]
pub struct Target<'w> {
    pub number: i64,
    pub protocol: &'w str,
}

/// A policy that isolates one end of a connection, where none allows it.
pub struct Block<'a> {
    pub policy: &'a Resource,
    pub direction: Direction,
}

/// Which end's policies are asked: the callee's or the caller's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Ingress,
    Egress,
}

struct Policy<'a> {
    resource: &'a Resource,
    selector: LabelSelector,
}

/// The policies of one cluster.
pub struct NetworkPolicies<'a> {
    cluster: &'a ClusterView,
    policies: Vec<Policy<'a>>,
    /// Their positions by namespace and by the rarest label that they ask for, which is empty for the others.
    index: FxHashMap<[Text; 3], Vec<usize>>,
    /// Those of a network plugin's own kinds.
    pub not_read: Vec<BlindSpot>,
    /// Where those, or what was not built, may allow more. An empty namespace stands for all.
    in_doubt: FxHashSet<&'a str>,
}

impl<'a> NetworkPolicies<'a> {
    pub fn new(cluster: &'a ClusterView) -> Self {
        let (policies, index, not_read, in_doubt) = Default::default();
        let mut all = Self { cluster, policies, index, not_read, in_doubt };
        for resource in cluster.resources.iter().filter(|resource| resource.id().kind.ends_with("NetworkPolicy")) {
            let id = resource.id();
            if let Some((_, maker)) = NOT_READ.iter().find(|(group, _)| id.group == *group) {
                all.not_read.push(BlindSpot::new(SpotKind::NetworkPolicy, id.in_full(), *maker));
                all.in_doubt.insert(if id.kind.contains("Cluster") || id.kind.contains("Global") {
                    ""
                } else {
                    &id.namespace
                });
            } else if id.group == "networking.k8s.io" && id.kind == "NetworkPolicy" {
                all.add(resource);
            }
        }
        if !all.policies.is_empty() {
            all.index = index_of(&all.policies);
            all.in_doubt.extend(cluster.namespaces_with_gaps().into_iter().filter(|namespace| !namespace.is_empty()));
        }
        all
    }

    fn add(&mut self, resource: &'a Resource) {
        let (id, written) = (resource.id(), resource.body().dig(&["spec", "podSelector"]));
        if resource.is_unknown(resource.body()) {
            self.in_doubt.insert(if resource.is_unknown_text(&id.namespace) { "" } else { id.stored_namespace() });
        }
        self.policies.push(Policy { resource, selector: written.map(LabelSelector::of).unwrap_or_default() });
    }

    pub fn is_empty(&self) -> bool {
        self.policies.is_empty()
    }

    /// What surely stops a connection, if anything does.
    pub fn block(&self, from: End<'_>, to: End<'_>, target: Target<'_>) -> Option<Block<'a>> {
        let is_judged = |end: End<'_>| match end {
            End::Pods(workload) => workload.host_network().is_none() && !has_unknown_identity(workload),
            _ => true,
        };
        if !is_judged(from) || !is_judged(to) {
            return None;
        }
        self.block_at(Direction::Ingress, from, to, target)
            .or_else(|| self.block_at(Direction::Egress, from, to, target))
    }

    /// By the policies of one end.
    fn block_at(&self, direction: Direction, from: End<'_>, to: End<'_>, target: Target<'_>) -> Option<Block<'a>> {
        let (End::Pods(own), other) = (if direction == Direction::Ingress { (to, from) } else { (from, to) }) else {
            return None;
        };
        if self.in_doubt.contains("") || self.in_doubt.contains(own.resource.id().stored_namespace()) {
            return None;
        }
        let policies = self.selecting(own, direction);
        let isolating = policies.iter().find(|policy| policy.surely_selects(own))?;
        for policy in &policies {
            for rule in policy.rules(direction).iter().filter(|rule| has_port(rule, to, target)) {
                if direction.peers(rule).is_none_or(|peers| peers.iter().any(|peer| self.may_be(peer, policy, other))) {
                    return None;
                }
            }
        }
        Some(Block { policy: isolating.resource, direction })
    }

    /// The policies that limit who may call this port of the pods. None if anyone may.
    pub fn limiting(&self, workload: &Workload<'_>, target: Target<'_>) -> Vec<&'a Resource> {
        let policies = self.selecting(workload, Direction::Ingress);
        let for_port = |policy: &Policy<'a>| {
            policy.rules(Direction::Ingress).iter().filter(move |rule| has_port(rule, End::Pods(workload), target))
        };
        let is_anyone = |peer: &Node| {
            peer.text_at(&["ipBlock", "cidr"]) == "0.0.0.0/0" && peer.items_at(&["ipBlock", "except"]).is_empty()
        };
        let admits_anyone =
            |rule: &Node| Direction::Ingress.peers(rule).is_none_or(|peers| peers.iter().any(is_anyone));
        if workload.host_network().is_some() || policies.iter().flat_map(|policy| for_port(policy)).any(admits_anyone) {
            return vec![];
        }
        let sure = policies.into_iter().filter(|policy| policy.surely_selects(workload));
        // Those with a rule for the port say who may call. Without any, it is the others that shut it.
        let (naming, others): (Vec<_>, Vec<_>) = sure.partition(|policy| for_port(policy).next().is_some());
        if naming.is_empty() { others } else { naming }.into_iter().map(|policy| policy.resource).collect()
    }

    /// Those that may apply to the pods, in the order of the rendering.
    fn selecting(&self, workload: &Workload<'_>, direction: Direction) -> Vec<&Policy<'a>> {
        let namespace = workload.resource.id().stored_namespace();
        let pairs =
            workload.pod.labels().into_iter().flat_map(Node::entries).map(|(key, value)| (key.as_str(), value.text()));
        let lists =
            pairs.chain([("", "")]).filter_map(|(key, value)| self.index.get(&[namespace, key, value].map(Text::from)));
        let mut positions: Vec<_> = lists.flatten().copied().collect();
        positions.sort_unstable();
        let policies = positions.into_iter().map(|at| &self.policies[at]);
        policies
            .filter(|policy| policy.governs(direction) && policy.selector.matches(|key| label(workload, key)))
            .collect()
    }

    /// Whether an entry of `from` or `to` may take in this end. A range of addresses may hold any pod.
    fn may_be(&self, peer: &Node, policy: &Policy<'_>, end: End<'_>) -> bool {
        let namespace = match end {
            _ if peer.get("ipBlock").is_some() => return true,
            End::Anyone => return true,
            End::InNamespace(namespace) => namespace,
            End::Pods(workload) => &workload.resource.id().namespace,
        };
        let selector = |key| peer.get(key).filter(|selector| !selector.is_null()).map(LabelSelector::of);
        let own = &policy.resource.id().namespace;
        // What names no namespace may be applied to any.
        let is_in_namespace = namespace.is_empty()
            || match selector("namespaceSelector") {
                None => own.is_empty() || own == namespace,
                Some(selector) => selector.matches(|key| self.namespace_label(namespace, key)),
            };
        let has_labels = || match (selector("podSelector"), end) {
            (Some(selector), End::Pods(workload)) => selector.matches(|key| label(workload, key)),
            _ => true,
        };
        is_in_namespace && has_labels()
    }

    /// OpenShift and Rancher label namespaces for their own routers and projects.
    fn namespace_label<'n>(&'n self, namespace: &'n str, key: &str) -> Label<'n> {
        match self.cluster.namespace_label(namespace, key) {
            Label::Absent if key.contains("openshift.io/") || key.contains("cattle.io/") => Label::Unknown,
            known => known,
        }
    }
}

impl Direction {
    /// The field of a policy's `spec` that has its rules.
    pub fn key(self) -> &'static str {
        if self == Self::Ingress { "ingress" } else { "egress" }
    }

    /// `None` for a rule that takes in everyone.
    fn peers(self, rule: &Node) -> Option<&[Node]> {
        Some(rule.items_at(&[if self == Self::Ingress { "from" } else { "to" }])).filter(|peers| !peers.is_empty())
    }
}

impl<'a> Policy<'a> {
    fn rules(&self, direction: Direction) -> &'a [Node] {
        self.resource.body().items_at(&["spec", direction.key()])
    }

    fn governs(&self, direction: Direction) -> bool {
        match self.resource.body().items_at(&["spec", "policyTypes"]) {
            [] => direction == Direction::Ingress || !self.rules(direction).is_empty(),
            listed => listed.iter().any(|one| (one.text() == "Ingress") == (direction == Direction::Ingress)),
        }
    }

    fn surely_selects(&self, workload: &Workload<'_>) -> bool {
        self.resource.id().namespace == workload.resource.id().namespace
            && self.selector.match_map(workload.pod.labels())
    }
}

fn index_of(policies: &[Policy<'_>]) -> FxHashMap<[Text; 3], Vec<usize>> {
    let mut uses = FxHashMap::<_, usize>::default();
    for pair in policies.iter().flat_map(|policy| policy.selector.required_pairs()) {
        *uses.entry(pair).or_default() += 1;
    }
    let mut index = FxHashMap::<_, Vec<_>>::default();
    for (at, policy) in policies.iter().enumerate() {
        let pairs = policy.selector.required_pairs().filter(|(key, _)| !is_added(key));
        let (key, value) = pairs.min_by_key(|pair| uses[pair]).unwrap_or_default();
        index.entry([policy.resource.id().stored_namespace(), key, value].map(Text::from)).or_default().push(at);
    }
    index
}

/// Controllers and Istio's injection add these to a pod.
fn is_added(key: &str) -> bool {
    is_added_label(key) || key.contains("istio.io/")
}

fn label<'w>(workload: &Workload<'w>, key: &str) -> Label<'w> {
    match workload.pod.labels().and_then(|labels| labels.get(key)) {
        None if is_added(key) => Label::Unknown,
        own => own.map(Node::text).into(),
    }
}

fn has_unknown_identity(workload: &Workload<'_>) -> bool {
    let resource = workload.resource;
    resource.is_unknown_text(&resource.id().namespace)
        || workload.pod.labels().is_some_and(|labels| resource.is_unknown(labels))
}

/// A port's name is looked up in the pods that are called.
fn has_port(rule: &Node, called: End<'_>, target: Target<'_>) -> bool {
    let is_it = |entry: &Node| {
        let protocol = Some(entry.text_at(&["protocol"])).filter(|protocol| !protocol.is_empty()).unwrap_or("TCP");
        let first = match (entry.get("port").filter(|port| !port.is_null()), called) {
            (Some(port), End::Pods(workload)) if port.as_integer().is_none() => workload.port_number(port),
            (Some(port), _) if port.as_integer().is_some() => port.as_integer(),
            _ => return protocol == target.protocol,
        };
        let last = entry.get("endPort").and_then(Node::as_integer).or(first);
        let has_number = first.zip(last).is_some_and(|(first, last)| (first..=last).contains(&target.number));
        protocol == target.protocol && (has_number || first == Some(MESH_TUNNEL))
    };
    rule.items_at(&["ports"]).is_empty() || rule.items_at(&["ports"]).iter().any(is_it)
}
