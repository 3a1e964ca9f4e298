//! What Kubernetes' controllers make of a workload: a ReplicaSet or a Job, claims, and a Pod that stands for all.
//!
//! Where a controller draws a part of a name at random, `x`s stand in for it.

use super::Guards;
use super::request::{Field, Request};
use super::storage::UNKNOWN;
use crate::k8s::api::Kind;
use crate::k8s::pods::{ADDED_LABELS, POD_NAME};
use crate::yaml::{FieldPath, Node, Step};

const HASH: &str = "xxxxxxxxxx";

/// `written`, and then all that is made of it, each after what it is made of.
pub fn requests<'a>(written: Request<'a>, guards: &Guards<'_>) -> Vec<Request<'a>> {
    let mut requests = vec![written];
    while let Some(owner) = requests.last().filter(|owner| Kind::of(&owner.id).is_some()) {
        let made = match owner.id.kind.as_str() {
            "CronJob" => vec![job(owner)],
            "Deployment" => vec![replica_set(owner, guards)],
            "DaemonSet" | "Job" | "ReplicaSet" | "ReplicationController" => vec![pod(owner, guards)],
            "StatefulSet" => of_stateful_set(owner, guards),
            "Pod" => ephemeral_claims(owner),
            _ => vec![],
        };
        if made.is_empty() {
            break;
        }
        requests.extend(made);
    }
    requests
}

/// How many Pods it keeps. A DaemonSet has at least one node.
fn replicas(owner: &Request<'_>, guards: &Guards<'_>) -> i64 {
    let number = |key| owner.get("spec").key(key).number();
    let count = match owner.id.kind.as_str() {
        "Job" if owner.get("spec.suspend").is_true() => 0,
        "Job" => number("parallelism").unwrap_or(1).min(number("completions").unwrap_or(i64::MAX)),
        _ => number("replicas").unwrap_or(1),
    };
    // An autoscaler leaves a workload with no replicas alone.
    let least = guards.least_replicas.get(&[owner.namespace.as_str(), &owner.id.kind, &owner.id.name]);
    if count <= 0 { 0 } else { count.max(least.copied().unwrap_or(0)) }
}

/// An object with the `spec` and the labels and annotations of `template`.
fn from_template(template: &Node, (api_version, kind): (&str, &str), name: &str) -> Node {
    let text = |text: &str| Node::string(text, template.span);
    let copied = ["labels", "annotations"].map(|key| Some((key, template.dig(&["metadata", key])?.clone())));
    let metadata = Node::map_of(copied.into_iter().flatten().chain([("name", text(name))]), template.span);
    let spec = template.get("spec").map(|spec| ("spec", spec.clone()));
    let fields = [("apiVersion", text(api_version)), ("kind", text(kind)), ("metadata", metadata)];
    Node::map_of(fields.into_iter().chain(spec), template.span)
}

/// What `owner` makes of the template under `keys`, named with `suffix` after it.
fn owned<'a>(owner: &Request<'a>, keys: &[&str], kind: (&str, &str), suffix: &str, copies: i64) -> Request<'a> {
    let (path, owner_name) = (FieldPath::of(keys), owner.get("metadata.name").text());
    let body = from_template(owner.object.closest(&path), kind, &format!("{owner_name}-{suffix}"));
    let mut made = owner.made(body, &path, copies);
    let text = |text: &str| Node::string(text, owner.object.span);
    let reference = [
        ("apiVersion", text(&owner.id.api_version())),
        ("kind", text(&owner.id.kind)),
        ("name", text(owner_name)),
        ("uid", text(UNKNOWN)),
        ("controller", Node::plain("true", owner.object.span)),
        ("blockOwnerDeletion", Node::plain("true", owner.object.span)),
    ];
    made.push(&FieldPath::of(&["metadata", "ownerReferences"]), Node::map_of(reference, owner.object.span));
    made
}

fn job<'a>(cron_job: &Request<'a>) -> Request<'a> {
    let copies = i64::from(!cron_job.get("spec.suspend").is_true());
    owned(cron_job, &["spec", "jobTemplate"], ("batch/v1", "Job"), "00000000", copies)
}

/// It has the annotations of the Deployment, and the labels of the Pods.
fn replica_set<'a>(deployment: &Request<'a>, guards: &Guards<'_>) -> Request<'a> {
    let mut set = owned(deployment, &[], ("apps/v1", "ReplicaSet"), HASH, 1);
    set.set(
        &FieldPath::of(&["spec", "replicas"]),
        Node::plain(replicas(deployment, guards).to_string(), set.object.span),
    );
    set.set_text(&["metadata", "annotations", "deployment.kubernetes.io/revision"], UNKNOWN);
    set.set_text(&["spec", "template", "metadata", "labels", "pod-template-hash"], HASH);
    if let Some(labels) = set.get("spec.template.metadata.labels").node().cloned() {
        set.set(&FieldPath::of(&["metadata", "labels"]), labels);
    }
    set
}

fn pod<'a>(owner: &Request<'a>, guards: &Guards<'_>) -> Request<'a> {
    let kind = owner.id.kind.as_str();
    let suffix = if kind == "StatefulSet" { "0" } else { "xxxxx" };
    let mut pod = owned(owner, &["spec", "template"], ("v1", "Pod"), suffix, replicas(owner, guards));
    pod.set_text(&["metadata", "generateName"], &format!("{}-", owner.get("metadata.name").text()));
    // Those of a Job and of a Deployment are in the template by now.
    for (key, _) in ADDED_LABELS.iter().filter(|(_, kinds)| kind != "Job" && kinds.contains(&kind)) {
        let value = match *key {
            POD_NAME => pod.id.name.clone(),
            _ if key.ends_with("-hash") => HASH.into(),
            _ => "0".into(),
        };
        pod.set_text(&["metadata", "labels", key], &value);
    }
    pod
}

/// Its claims, and then its Pod, in which each claim takes the place of the volume of that name.
fn of_stateful_set<'a>(set: &Request<'a>, guards: &Guards<'_>) -> Vec<Request<'a>> {
    let (mut pod, mut made) = (pod(set, guards), vec![]);
    for template in set.get("spec.volumeClaimTemplates").items() {
        let (volume_name, Some(written)) = (template.get("metadata.name").text(), template.node()) else { continue };
        let name = |ordinal: i64| format!("{volume_name}-{}-{ordinal}", set.id.name);
        let is_written =
            |ordinal| guards.cluster.find_built_in("PersistentVolumeClaim", &set.namespace, &name(ordinal));
        let there_already = (0..pod.copies).map_while(is_written).count() as i64;
        if there_already == 0 || there_already < pod.copies {
            let body = from_template(written, ("v1", "PersistentVolumeClaim"), &name(there_already));
            let mut claim = set.made(body, &template.path(), pod.copies - there_already);
            for (key, value) in set.get("spec.selector.matchLabels").entries() {
                claim.set_text(&["metadata", "labels", key], value.text());
            }
            made.push(claim);
        }
        let text = |text: &str| Node::string(text, written.span);
        let source = Node::map_of([("claimName", text(&name(0)))], written.span);
        let volume = Node::map_of([("name", text(volume_name)), ("persistentVolumeClaim", source)], written.span);
        let same_name = Step::Where(Box::new(("name".into(), volume_name.into())));
        pod.set(&FieldPath::of(&["spec", "volumes"]).join(same_name), volume);
    }
    pod.set_text(&["spec", "hostname"], &pod.id.name.clone());
    pod.set_text(&["spec", "subdomain"], set.get("spec.serviceName").text());
    made.push(pod);
    made
}

fn ephemeral_claims<'a>(pod: &Request<'a>) -> Vec<Request<'a>> {
    let claim = |volume: Field<'_>| {
        let (template, name) = (volume.get("ephemeral.volumeClaimTemplate"), volume.get("name").text());
        let body = from_template(template.node()?, ("v1", "PersistentVolumeClaim"), &format!("{}-{name}", pod.id.name));
        Some(pod.made(body, &template.path(), 1))
    };
    pod.get("spec.volumes").items().filter_map(claim).collect()
}
