//! Placement by a role that any node can claim.

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use crate::yaml::{FieldPath, Step};

pub const RULE: Rule = Rule {
    name: "untrusted-role-label",
    severity: Severity::Warning,
    description: "A `nodeSelector` or node affinity on a role label that a kubelet may set on its own Node, which lets any node draw the pod and its Secrets.",
    traits: &[],
    run,
};

fn names_a_role(key: &str) -> bool {
    let key = key.to_lowercase();
    let name = key.rsplit('/').next().unwrap_or_default();
    key.split(['.', '/', '-', '_']).any(|word| matches!(word, "role" | "roles" | "noderole"))
        || matches!(name, "master" | "control-plane" | "controlplane" | "worker" | "infra" | "etcd")
}

/// What the NodeRestriction admission plugin lets through, leaving aside labels that are no roles.
fn kubelet_may_set(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under =
        |parent| domain.strip_suffix(parent).is_some_and(|rest: &str| rest.is_empty() || rest.ends_with('.'));
    is_under("node.kubernetes.io")
        || is_under("kubelet.kubernetes.io")
        || !(is_under("kubernetes.io") || is_under("k8s.io"))
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    for workload in &context.topology.workloads {
        let mut judge = |path: &FieldPath, key: &str| {
            if names_a_role(key) && kubelet_may_set(key) {
                let problem = format!("it is placed by the label {key}, which a kubelet can give itself");
                let fix = "use a label under node-role.kubernetes.io/ or node-restriction.kubernetes.io/";
                findings.add(workload.resource, path, problem, fix);
            }
        };
        let (spec, spec_path) = (workload.pod.spec, &workload.pod.spec_path);
        for (key, _) in spec.entries_at(&["nodeSelector"]) {
            judge(&spec_path.key("nodeSelector").key(key), key);
        }
        if let Some(affinity) = spec.dig(&["affinity", "nodeAffinity"]) {
            affinity.for_each_scalar(&mut spec_path.key("affinity").key("nodeAffinity"), &mut |path, value| {
                if path.last() == Some(&Step::key("key")) {
                    judge(path, value.text());
                }
            });
        }
    }
}
