//! A stream that `kubectl apply` takes only at the second try.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings, Rule};
use crate::base::diagnostic::Severity;
use crate::k8s::ObjectKey;
use crate::resource::Resource;
use crate::yaml::FieldPath;

pub const RULE: Rule = Rule {
    name: "apply-order",
    severity: Severity::Warning,
    description: "Only where the main command prints a stream: a resource before its Namespace, a Pod before its ServiceAccount or its class, or a custom resource together with its CRD. The first `kubectl apply` fails, and a second passes.",
    traits: &[],
    run,
};

/// The fields of a Pod's spec that name what must exist before it, each with the kind.
const NEEDED_BY_POD: [(&str, &str); 3] = [
    ("serviceAccountName", "ServiceAccount"),
    ("priorityClassName", "PriorityClass"),
    ("runtimeClassName", "RuntimeClass"),
];

fn run(context: &Context<'_>, findings: &mut Findings) {
    let cluster = context.cluster;
    if !context.options.is_piped || cluster.builds().next().is_some() {
        return;
    }
    let mut positions = FxHashMap::default();
    for (at, resource) in cluster.resources.iter().enumerate() {
        let ObjectKey { kind, namespace, name, .. } = cluster.key(resource);
        if kind == "Namespace" || NEEDED_BY_POD.iter().any(|(_, needed)| kind == *needed) {
            positions.entry((kind, namespace, name)).or_insert(at);
        }
    }
    let definitions: FxHashSet<_> = cluster
        .resources
        .iter()
        .filter(|own| own.id().kind == "CustomResourceDefinition")
        .map(|own| own.span())
        .collect();
    let mut named = FxHashSet::default();
    let mut report = |resource: &Resource, keys: &[&str], needed: &Resource, problem: String, fix: &str| {
        if named.insert(needed.id().clone()) {
            findings.add_with(resource, &FieldPath::of(keys), problem, |finding| {
                finding.related(needed.span(), "it needs this").hint(fix)
            });
        }
    };
    for (at, resource) in cluster.resources.iter().enumerate() {
        let namespace = cluster.key(resource).namespace;
        let mut needs = vec![(["metadata", "namespace"], "Namespace", "")];
        if resource.id().is_core("Pod") {
            needs.extend(NEEDED_BY_POD.map(|(key, kind)| {
                (["spec", key], kind, if kind == "ServiceAccount" { namespace.as_str() } else { "" })
            }));
        }
        for (keys, kind, home) in needs.into_iter().filter(|_| !namespace.is_empty()) {
            let name = resource.body().text_at(&keys);
            let is_always_there = name == "default" || name.starts_with("kube-") && kind == "Namespace";
            if let Some(&later) =
                positions.get(&(kind.into(), home.into(), name.into())).filter(|&&own| own > at && !is_always_there)
            {
                let problem = format!("comes before {kind}/{name}, so the first `kubectl apply` fails");
                report(
                    resource,
                    &keys,
                    &cluster.resources[later],
                    problem,
                    "put that first, or leave the order to render",
                );
            }
        }
        if let Some(definition) =
            cluster.schemas.definition(resource.id()).filter(|own| definitions.contains(&own.span()))
        {
            let problem = "is in one stream with its CRD, so the first `kubectl apply` fails".to_owned();
            report(resource, &["kind"], definition, problem, "apply the CRDs first, or apply twice");
        }
    }
}
