//! Where resources keep a Pod's spec, and what Kubernetes adds to it.

use super::{Id, api};
use crate::yaml::{FieldPath, Node, Step};

pub const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];

/// The PriorityClasses that every cluster has.
pub const SYSTEM_PRIORITIES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

pub const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
pub const JOB_NAMES: [&str; 2] = ["batch.kubernetes.io/job-name", "job-name"];

/// The labels that controllers add to pods, so that no template shows them, each with the kinds that get it.
pub const ADDED_LABELS: [(&str, &[&str]); 10] = [
    ("apps.kubernetes.io/pod-index", &["StatefulSet"]),
    ("batch.kubernetes.io/controller-uid", &["Job", "CronJob"]),
    ("batch.kubernetes.io/job-completion-index", &["Job", "CronJob"]),
    ("controller-revision-hash", &["DaemonSet", "StatefulSet"]),
    ("controller-uid", &["Job", "CronJob"]),
    ("pod-template-generation", &["DaemonSet"]),
    ("pod-template-hash", &["Deployment"]),
    (JOB_NAMES[0], &["Job"]),
    (JOB_NAMES[1], &["Job"]),
    (POD_NAME, &["StatefulSet"]),
];

pub fn is_added_label(key: &str) -> bool {
    ADDED_LABELS.iter().any(|(added, _)| *added == key)
}

/// The keys that lead to the Pod or Pod template inside a resource of this kind.
pub fn template_keys(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        "Pod" => Some(&[]),
        "PodTemplate" => Some(&["template"]),
        "CronJob" => Some(&["spec", "jobTemplate", "spec", "template"]),
        "Deployment" | "ReplicaSet" | "DaemonSet" | "StatefulSet" | "Job" | "ReplicationController" => {
            Some(&["spec", "template"])
        }
        _ => None,
    }
}

/// For policies and templates, whose containers and images are patterns or run nowhere as they stand.
pub fn only_speaks_of_pods(id: &Id) -> bool {
    const GROUPS: [&str; 6] = [
        "fluxcd.io",
        "fluxcd.controlplane.io",
        "gatekeeper.sh",
        "kyverno.io",
        "sigstore.dev",
        "policy.open-cluster-management.io",
    ];
    GROUPS.iter().any(|group| id.group.ends_with(group)) || (id.group == "argoproj.io" && id.kind.starts_with("App"))
}

/// The spec of a workload's Pod or, in a custom resource, each map that lists containers.
pub fn specs_in<'a>(id: &Id, body: &'a Node) -> Vec<&'a Node> {
    if api::is_built_in_group(&id.group) {
        return Pod::of(&id.kind, body).map(|pod| pod.spec).into_iter().collect();
    }
    let (mut unvisited, mut found) = (Vec::from_iter(body.get("spec").filter(|_| !only_speaks_of_pods(id))), vec![]);
    while let Some(node) = unvisited.pop() {
        if CONTAINER_LISTS.iter().any(|list| node.get(list).is_some_and(Node::is_list)) {
            found.push(node);
        } else {
            unvisited.extend(node.children());
        }
    }
    found
}

/// A container's `command` and `args` as they are written. Splitting at blanks finds the words of a shell's command too.
pub fn command_words(container: &Node) -> impl Iterator<Item = &str> {
    let written = ["command", "args"].into_iter().flat_map(|key| container.items_at(&[key]));
    written.flat_map(|word| word.text().split_whitespace())
}

/// The value of the first flag of this name, written with `=` or as the next word.
pub fn flag_value<'a>(mut words: impl Iterator<Item = &'a str>, name: &str) -> Option<&'a str> {
    let rest =
        words.find_map(|word| word.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('=')))?;
    rest.strip_prefix('=').or_else(|| words.next())
}

/// The Pod that a workload runs.
pub struct Pod<'a> {
    template: &'a Node,
    pub spec: &'a Node,
    pub spec_path: FieldPath,
}

impl<'a> Pod<'a> {
    pub fn of(kind: &str, body: &'a Node) -> Option<Self> {
        let keys = template_keys(kind)?;
        let template = body.dig(keys)?;
        Some(Self { template, spec: template.get("spec")?, spec_path: FieldPath::of(keys).key("spec") })
    }

    pub fn metadata(&self) -> Option<&'a Node> {
        self.template.get("metadata")
    }

    pub fn labels(&self) -> Option<&'a Node> {
        self.template.dig(&["metadata", "labels"])
    }

    pub fn containers(&self) -> impl Iterator<Item = (FieldPath, &'a Node)> {
        CONTAINER_LISTS.into_iter().flat_map(move |list| {
            let containers = self.spec.items_at(&[list]).iter().enumerate();
            containers.map(move |(index, container)| (self.spec_path.key(list).join(Step::Index(index)), container))
        })
    }

    /// The ports that its containers declare.
    pub fn ports(&self) -> impl Iterator<Item = (FieldPath, &'a Node)> {
        self.containers().flat_map(|(path, container)| {
            let ports = container.items_at(&["ports"]).iter().enumerate();
            ports.map(move |(index, port)| (path.key("ports").join(Step::Index(index)), port))
        })
    }
}
