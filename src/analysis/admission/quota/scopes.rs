//! Which objects a quota with scopes is for.

use crate::analysis::admission::amounts;
use crate::analysis::admission::request::Request;
use crate::k8s::api::Releases;
use crate::k8s::quantity::Quantity;
use crate::k8s::{Label, LabelSelector};
use crate::yaml::Node;

/// `spec` is the quota's.
pub fn cover(spec: &Node, request: &Request<'_>, releases: Releases) -> bool {
    let listed = spec.items_at(&["scopes"]).iter().map(|scope| (scope.text(), None));
    let selected = spec.items_at(&["scopeSelector", "matchExpressions"]).iter();
    let mut scopes = listed.chain(selected.map(|expression| (expression.text_at(&["scopeName"]), Some(expression))));
    scopes.all(|(scope, expression)| {
        let selects = |keys| {
            let class = request.get(keys);
            let label = |_: &str| Label::from(class.is_set().then(|| class.text()));
            !request.resource.is_unknown_text(class.text())
                && expression
                    .map_or(class.is_set(), |expression| LabelSelector::of_expression(expression).matches(label))
        };
        match scope {
            "VolumeAttributesClass" => request.is_claim() && selects("spec.volumeAttributesClassName"),
            _ if !request.is_pod() => false,
            "PriorityClass" => selects("spec.priorityClassName"),
            "Terminating" | "NotTerminating" => {
                request.get("spec.activeDeadlineSeconds").exists() == (scope == "Terminating")
            }
            "BestEffort" | "NotBestEffort" => is_best_effort(request, releases) == (scope == "BestEffort"),
            "CrossNamespacePodAffinity" => request.get("spec.affinity").node().is_some_and(|affinity| {
                affinity.any(&|term| term.get("namespaces").is_some() || term.get("namespaceSelector").is_some())
            }),
            _ => false,
        }
    })
}

fn is_best_effort(pod: &Request<'_>, releases: Releases) -> bool {
    let mut all =
        pod.containers().map(|container| container.get("resources")).chain([amounts::pod_level(pod, releases)]);
    let is_zero = |amount: Option<&Node>| amount.is_none_or(|amount| Quantity::of(amount) == Some(Quantity(0)));
    let keys = ["requests.cpu", "requests.memory", "limits.cpu", "limits.memory"];
    all.all(|resources| keys.iter().all(|keys| is_zero(resources.get(keys).node())))
}
