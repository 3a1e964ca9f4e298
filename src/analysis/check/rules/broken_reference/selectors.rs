//! A selector that takes no pod, and that was plainly meant for a workload of the build.

use rustc_hash::FxHashMap;

use super::{Context, Findings, is_near_miss};
use crate::analysis::exposure::Workload;
use crate::k8s::pods::is_added_label;
use crate::resource::{Resource, labelled};
use crate::yaml::{FieldPath, Node, Text};

const MOST_COMPARED: usize = 200;

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    let mut by_namespace = FxHashMap::<_, Vec<_>>::default();
    for workload in &context.topology.workloads {
        by_namespace.entry(workload.resource.id().stored_namespace()).or_default().push(workload);
    }
    let unmatched = context.topology.selections.iter().filter(|selection| selection.workloads.is_empty());
    let services = unmatched
        .flat_map(|selection| &selection.services)
        .map(|service| (service.resource, &["spec", "selector"][..]));
    let others = context.cluster.resources.iter().filter_map(|resource| {
        match (resource.id().group.as_str(), resource.id().kind.as_str()) {
            ("policy", "PodDisruptionBudget") => Some((&**resource, &["spec", "selector", "matchLabels"][..])),
            ("networking.k8s.io", "NetworkPolicy") => Some((&**resource, &["spec", "podSelector", "matchLabels"][..])),
            _ => None,
        }
    });
    for (holder, keys) in services.chain(others) {
        let workloads = by_namespace
            .get(holder.id().stored_namespace())
            .filter(|all| all.len() <= MOST_COMPARED || holder.id().kind == "Service");
        judge(
            holder,
            &FieldPath::of(keys),
            workloads.map_or(&[], |all| &all[..all.len().min(MOST_COMPARED)]),
            findings,
        );
    }
}

fn judge(holder: &Resource, path: &FieldPath, workloads: &[&Workload<'_>], findings: &mut Findings) {
    let pairs = holder.body().at(path).map_or(&[][..], Node::entries);
    let unmet = |workload: &Workload<'_>| -> Vec<_> {
        pairs.iter().filter(|(key, value)| !is_added_label(key) && !workload.has_label(key, value.text())).collect()
    };
    if workloads.iter().any(|workload| unmet(workload).is_empty()) {
        return;
    }
    for workload in workloads {
        let [(key, value)] = unmet(workload)[..] else { continue };
        let is_near = |(own_key, own): &&(Text, Node)| match own_key == key {
            true => is_near_miss(value.text(), own.text()),
            false => own.text() == value.text() && is_near_miss(key, own_key),
        };
        let Some((own_key, own)) = workload.pod.labels().map_or(&[][..], Node::entries).iter().find(is_near) else {
            continue;
        };
        if !(value.secret || own.secret) {
            let problem = format!("{} selects no pod of the build", labelled(holder.body(), path));
            return findings.add_with(holder, &path.key(key), problem, |finding| {
                let note = format!("{} has nearly that label", workload.resource.id());
                finding.related(own.span, note).hint(format!("did you mean {own_key}: {}?", own.text()))
            });
        }
    }
}
