//! An Istio Gateway that selects no pod, beside gateway pods that it was plainly meant for.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings};
use crate::analysis::exposure::{Field, GATEWAY_LABEL, Workload};
use crate::base::groups::first_few;
use crate::base::suggest::is_near_miss;
use crate::k8s::pods::command_words;
use crate::resource::Resource;
use crate::yaml::{Node, json};

/// A Gateway whose labels have one of these words is not meant for pods whose labels lack it, nor the reverse.
const ROLES: [&str; 2] = ["egress", "eastwest"];
/// Each makes gateway pods that no file shows.
const MAKERS_OF_PODS: [&str; 3] = ["IstioOperator", "ServiceMeshControlPlane", "IstioMeshGateway"];
const MOST_COMPARED: usize = 200;

pub fn check(gateways: &[&Resource], context: &Context<'_>, findings: &mut Findings) {
    let (cluster, topology) = (context.cluster, context.topology);
    let (mut selected, mut missing, mut has_pods) = (FxHashSet::default(), vec![], FxHashMap::default());
    for selector in gateways.iter().map(|gateway| Field::spec(gateway).get("selector")) {
        let Some(labels) = selector.node().filter(|labels| !labels.entries().is_empty()) else { continue };
        let selects = *has_pods.entry(json::compact(labels)).or_insert_with(|| {
            let pods = topology.with_labels(None, labels);
            selected.extend(pods.iter().copied());
            !pods.is_empty()
        });
        // Istio labels the pods that it injects or makes.
        let is_added = |key: &str| key.contains("istio.io/") || key.starts_with("gateway.networking.k8s.io/");
        if !selects && !labels.entries().iter().any(|(key, value)| is_added(key) || value.secret) {
            missing.push((selector, labels));
        }
    }
    if missing.is_empty() {
        return;
    }
    let all = topology.workloads.iter().enumerate();
    let proxies: Vec<_> = all.filter(|(_, workload)| is_gateway(workload)).take(MOST_COMPARED).collect();
    let may_have_more = cluster.may_lack_resources()
        || cluster.resources.iter().any(|resource| MAKERS_OF_PODS.contains(&resource.id().kind.as_str()));
    for (selector, wanted) in missing {
        let alike = proxies.iter().filter_map(|(at, workload)| {
            let labels = workload.pod.labels().filter(|labels| !workload.resource.is_unknown(labels))?;
            (roles(labels) == roles(wanted)).then_some((at, workload, labels))
        });
        let alike: Vec<_> = alike.collect();
        let is_meant = |(at, _, labels): &&(&usize, _, &Node)| {
            // One build may hold some of a cluster's gateways, and a Gateway for another of them.
            let is_left_over = alike.len() == 1 || cluster.is_whole_cluster || !selected.contains(*at);
            is_near(wanted, labels, is_near_miss)
                || (!may_have_more && (is_left_over || is_near(wanted, labels, is_other_default)))
        };
        let Some((_, workload, labels)) = alike.iter().find(is_meant) else { continue };
        let pairs = labels.entries().iter().filter(|(_, value)| !value.secret);
        let (mut shown, others): (Vec<_>, Vec<_>) = pairs.partition(|(key, _)| wanted.get(key).is_some());
        shown.extend(others);
        let pairs = first_few(shown.iter().map(|(key, value)| format!("{key}: {}", value.text())), 4);
        let problem = "its selector misses the gateway pods, so nothing serves its routes";
        findings.add_with(selector.resource(), &selector.path(), problem, |finding| {
            let note = format!("{} is a gateway", workload.resource.id());
            finding.related(labels.span, note).hint(format!("those pods have {pairs}"))
        });
    }
}

/// One that Istio has made for a Gateway API Gateway is for that alone.
fn is_gateway(workload: &Workload<'_>) -> bool {
    if workload.pod.labels().is_some_and(|labels| labels.get(GATEWAY_LABEL).is_some()) {
        return false;
    }
    workload.pod.spec.items_at(&["containers"]).iter().any(|container| {
        let mut arguments = command_words(container);
        let is_router = arguments.any(|word| word == "proxy") && arguments.any(|word| word == "router");
        let is_alone = workload.pod.spec.items_at(&["containers"]).len() == 1;
        is_router || (is_alone && container.text_at(&["name"]) == "istio-proxy")
    })
}

fn roles(labels: &Node) -> [bool; 2] {
    ROLES.map(|role| labels.entries().iter().any(|(_, value)| value.text().replace('-', "").contains(role)))
}

fn is_near(wanted: &Node, labels: &Node, are_alike: fn(&str, &str) -> bool) -> bool {
    wanted.entries().iter().all(|(key, value)| {
        labels.get(key).is_some_and(|own| own.text() == value.text() || are_alike(value.text(), own.text()))
    })
}

/// istioctl labels its gateway `ingressgateway`, and the usual release of Istio's chart `ingress`.
fn is_other_default(one: &str, other: &str) -> bool {
    one.trim_end_matches("gateway") == other.trim_end_matches("gateway")
}
