//! An object as validating admission gets it: stored, and with what the server allocates or keeps for itself.

use super::request::Operation;
use crate::k8s::Id;
use crate::k8s::api::Kind;
use crate::resource::Resource;
use crate::resource::deployed::Applier;
use crate::server::custom::Schemas;
use crate::server::{as_stored, with_defaults};
use crate::yaml::{FieldPath, Node, Step, parse};

/// Stands for a value that only the cluster knows.
pub const UNKNOWN: &str = "${known to the cluster}";
/// Stands for one that only has to be the same in a selector and in the labels that it selects.
const SOME_UID: &str = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

const WITH_GENERATION: [&str; 11] = [
    "CronJob",
    "CustomResourceDefinition",
    "DaemonSet",
    "Deployment",
    "Ingress",
    "Job",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

pub fn of_written(resource: &Resource, namespace: &str, operation: Operation, schemas: &Schemas) -> Node {
    let (id, mut body) = (resource.id(), resource.body().clone());
    let body = match Kind::of(id) {
        Some(_) => {
            body.as_map_mut().map(|fields| fields.remove("status"));
            body
        }
        None => as_stored(resource, schemas).unwrap_or(body),
    };
    let mut object = Object(completed(body, id, namespace));
    if operation != Operation::Create {
        for keys in [&["metadata", "generation"][..], &["metadata", "resourceVersion"], &["status"]] {
            object.set(keys, UNKNOWN);
        }
    }
    // Base64 would hide that such a value is not known.
    for (key, _) in resource.body().entries_at(&["stringData"]).iter().filter(|(_, own)| resource.is_unknown(own)) {
        object.set(&["data", key], UNKNOWN);
    }
    if let Some(owner) = resource.deployed.owner.as_ref().filter(|owner| matches!(owner.applier, Applier::ArgoCd)) {
        let application = owner.build.rsplit('/').next().unwrap_or_default();
        let mark = format!("{application}:{}/{}:{namespace}/{}", id.group, id.kind, id.name);
        object.set(&["metadata", "annotations", "argocd.argoproj.io/tracking-id"], &mark);
    }
    object.0
}

/// With what the server adds to any object, and with the defaults of a built-in kind.
pub fn completed(body: Node, id: &Id, namespace: &str) -> Node {
    let mut object = Object(match Kind::of(id) {
        Some(kind) => with_defaults(body, kind.body),
        None => body,
    });
    object.complete(id, namespace);
    object.0
}

struct Object(Node);

impl Object {
    fn set(&mut self, keys: &[&str], text: &str) {
        _ = self.0.put(&FieldPath::of(keys), Node::string(text, self.0.span));
    }

    fn set_if_absent(&mut self, path: &[Step], value: Node) {
        if self.0.at(path).is_none() {
            _ = self.0.put(path, value);
        }
    }

    fn allocate(&mut self, path: &[Step]) {
        self.set_if_absent(path, Node::string(UNKNOWN, self.0.span));
    }

    fn add_once(&mut self, list: &[&str], text: &str) {
        if self.0.items_at(list).iter().all(|item| item.text() != text) {
            _ = self.0.put(&FieldPath::of(list).join(Step::Index(usize::MAX)), Node::string(text, self.0.span));
        }
    }

    fn complete(&mut self, id: &Id, namespace: &str) {
        if namespace.is_empty() {
            self.0.get_mut("metadata").and_then(Node::as_map_mut).map(|metadata| metadata.remove("namespace"));
        } else {
            self.set(&["metadata", "namespace"], namespace);
        }
        if self.0.text_at(&["metadata", "name"]).is_empty() {
            self.set(&["metadata", "name"], &format!("{}xxxxx", id.name));
        }
        for key in ["creationTimestamp", "managedFields", "uid"] {
            self.set(&["metadata", key], UNKNOWN);
        }
        let kind = Kind::of(id).map(|kind| kind.name);
        if kind.is_none_or(|kind| WITH_GENERATION.contains(&kind)) {
            _ = self.0.put(&FieldPath::of(&["metadata", "generation"]), Node::plain("1", self.0.span));
        }
        match kind.unwrap_or_default() {
            "Job" => self.job(),
            "Namespace" => self.add_once(&["spec", "finalizers"], "kubernetes"),
            "PersistentVolume" => self.add_once(&["metadata", "finalizers"], "kubernetes.io/pv-protection"),
            "PersistentVolumeClaim" => self.add_once(&["metadata", "finalizers"], "kubernetes.io/pvc-protection"),
            "Pod" => self.set(&["status"], UNKNOWN),
            "Service" => self.service(),
            _ => {}
        }
    }

    /// One without labels takes those of its template.
    fn job(&mut self) {
        if !self.0.is_true_at(&["spec", "manualSelector"]) {
            let name = self.0.text_at(&["metadata", "name"]).to_owned();
            for prefix in ["", "batch.kubernetes.io/"] {
                for (key, value) in [("job-name", name.as_str()), ("controller-uid", SOME_UID)] {
                    self.set(&["spec", "template", "metadata", "labels", &format!("{prefix}{key}")], value);
                }
            }
            self.set(&["spec", "selector", "matchLabels", "batch.kubernetes.io/controller-uid"], SOME_UID);
        }
        if let Some(labels) = self.0.dig(&["spec", "template", "metadata", "labels"]).cloned() {
            self.set_if_absent(&FieldPath::of(&["metadata", "labels"]), labels);
        }
    }

    fn service(&mut self) {
        let (spec, service_type) = (FieldPath::of(&["spec"]), self.0.text_at(&["spec", "type"]).to_owned());
        if service_type == "ExternalName" {
            return;
        }
        for key in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
            self.allocate(&spec.key(key));
        }
        if service_type == "NodePort" || self.0.is_true_at(&["spec", "allocateLoadBalancerNodePorts"]) {
            for at in 0..self.0.items_at(&["spec", "ports"]).len() {
                self.allocate(&spec.key("ports").join(Step::Index(at)).key("nodePort"));
            }
        }
        if service_type == "LoadBalancer" && self.0.text_at(&["spec", "externalTrafficPolicy"]) == "Local" {
            self.allocate(&spec.key("healthCheckNodePort"));
        }
    }
}

/// For YAML that is written in our own source.
pub fn fixed(text: &str) -> Node {
    parse::embedded(text).expect("our own text is valid")
}
