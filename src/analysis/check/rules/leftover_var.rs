//! `$(NAME)` that nothing will expand.

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::k8s::{Id, Shape};
use crate::resource::labelled;
use crate::yaml::{FieldPath, Node, Step};

pub const RULE: Rule = Rule {
    name: "leftover-var",
    severity: Severity::Error,
    description: "A `$(NAME)` where Kubernetes does not expand it and the text cannot be valid: a name, label, number, image, host or choice. Commands, `env` values, annotations and free text are not judged. Only a warning in a base that another checked kustomization includes, and so may fill in.",
    traits: &[Trait::Conclusive, Trait::StopsMainCommand, Trait::OverlayMayMend],
    run,
};

/// Keys of built-in kinds whose value, or whose items, can never hold a `$`.
const STRICT_KEYS: [&str; 51] = [
    "accessModes",
    "activeDeadlineSeconds",
    "apiGroup",
    "apiVersion",
    "averageUtilization",
    "backoffLimit",
    "caBundle",
    "cidr",
    "claimName",
    "completions",
    "containerPort",
    "dnsPolicy",
    "failureThreshold",
    "fsGroup",
    "host",
    "hostNetwork",
    "hostPort",
    "hostname",
    "hosts",
    "image",
    "imagePullPolicy",
    "ingressClassName",
    "initialDelaySeconds",
    "ip",
    "kind",
    "maxReplicas",
    "maxSurge",
    "maxUnavailable",
    "minAvailable",
    "minReplicas",
    "namespace",
    "nodeName",
    "number",
    "parallelism",
    "periodSeconds",
    "port",
    "priorityClassName",
    "protocol",
    "replicas",
    "restartPolicy",
    "runAsGroup",
    "runAsUser",
    "schedule",
    "secretName",
    "serviceAccount",
    "serviceAccountName",
    "serviceName",
    "storageClassName",
    "subdomain",
    "timeoutSeconds",
    "type",
];
/// Maps of built-in kinds whose values are labels or quantities.
const STRICT_MAPS: [&str; 8] =
    ["labels", "matchLabels", "nodeSelector", "selector", "requests", "limits", "hard", "capacity"];
/// Maps whose keys and values are the user's own.
const FREE_MAPS: [&str; 7] =
    ["annotations", "data", "stringData", "binaryData", "parameters", "options", "volumeAttributes"];
/// Keys that hold DNS names in well-known custom resources.
const HOST_KEYS: [&str; 4] = ["host", "hosts", "hostname", "hostnames"];
const HOST_GROUPS: [&str; 2] = ["networking.istio.io", "gateway.networking.k8s.io"];

fn reference(value: &Node) -> Option<&str> {
    let text = value.as_scalar()?;
    let start = memchr::memchr_iter(b'$', text.as_bytes()).find(|&at| text[at..].starts_with("$("))?;
    Some(&text[start..=start + text[start..].find(')')?])
}

fn cannot_be_valid(id: &Id, path: &[Step]) -> bool {
    let keys: Vec<_> =
        path.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None }).collect();
    // The names of roles, bindings and users may be nearly any text.
    let is_rbac = id.group == "rbac.authorization.k8s.io";
    match keys[..] {
        ["metadata", "name"] => !is_rbac,
        ["apiVersion" | "kind"] | ["metadata", "namespace"] | ["metadata", "labels", _] => true,
        ["spec", ..] if id.is_core("Service") => true,
        ["data", _] if id.is_core("Secret") => true,
        ["spec", .., last] if HOST_GROUPS.contains(&id.group.as_str()) => {
            HOST_KEYS.contains(&last) && !keys.contains(&"headers")
        }
        _ if matches!(Shape::of(id, None), Shape::Unknown) || keys.iter().any(|key| FREE_MAPS.contains(key)) => false,
        [.., parent, "name"] => !is_rbac && parent != "env",
        [.., parent, _] if STRICT_MAPS.contains(&parent) => true,
        [_, .., last] => STRICT_KEYS.contains(&last),
        _ => false,
    }
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    for resource in &context.cluster.resources {
        // A definition's schema is documentation, and is most of a large rendering.
        let is_definition = resource.id().kind == "CustomResourceDefinition";
        let mut start = if is_definition { FieldPath::of(&["metadata"]) } else { FieldPath::default() };
        let judged = resource.body().closest(&start);
        if !judged.any(&|node| reference(node).is_some()) {
            continue;
        }
        judged.for_each_scalar(&mut start, &mut |path, value| {
            if let Some(name) = reference(value)
                && cannot_be_valid(resource.id(), path)
            {
                let name = if resource.conceals(path, value) { "a variable" } else { name };
                let problem =
                    format!("{} holds {name}, which Kubernetes does not expand here", labelled(resource.body(), path));
                findings.add(resource, path, problem, "write the value itself, with a patch or a replacement");
            }
        });
    }
}
