//! Two resources of which the cluster keeps only one.

use rustc_hash::FxHashMap;

use super::{Context, Findings};
use crate::k8s::api;
use crate::resource::Resource;
use crate::yaml::FieldPath;

pub fn check(applied: &[&Resource], context: &Context<'_>, findings: &mut Findings) {
    let cluster = context.cluster;
    defined_twice(applied, context, findings);
    let mut holders = FxHashMap::<_, &Resource>::default();
    for &resource in applied {
        let Some((keys, what)) = claim_of(resource).filter(|_| cluster.is_last_copy(resource)) else { continue };
        let (path, value) = (FieldPath::of(keys), resource.body().text_at(keys));
        let holder = *holders.entry((what, value)).or_insert(resource);
        if !std::ptr::eq(holder, resource) && !resource.is_unknown_text(value) {
            findings.add_with(resource, &path, format!("{} already has {what}", holder.id().in_full()), |finding| {
                finding.related(holder.span_of(&path), "the other one").hint("change or remove one of them")
            });
        }
    }
}

/// The field by which it takes something that a cluster has only once, and what that is.
fn claim_of(resource: &Resource) -> Option<(&'static [&'static str], &'static str)> {
    let (id, body) = (resource.id(), resource.body());
    if id.is_core("Service") && !matches!(body.text_at(&["spec", "clusterIP"]), "" | "None") {
        Some((&["spec", "clusterIP"], "this cluster IP"))
    } else if id.kind == "PriorityClass" && api::is_built_in_group(&id.group) && body.is_true_at(&["globalDefault"]) {
        Some((&["globalDefault"], "the place of the default class"))
    } else {
        None
    }
}

/// Nothing refuses that, so it is a warning. Two builds that apply one resource have a rule of their own.
fn defined_twice(applied: &[&Resource], context: &Context<'_>, findings: &mut Findings) {
    let mut first_copies = FxHashMap::default();
    for &resource in applied.iter().filter(|own| own.has_one_keeper() && own.hook().is_none()) {
        let build = resource.deployed.owner.as_ref().map(|owner| &owner.build);
        let file = context.options.may_hold_alternatives.then(|| resource.span().source_index());
        let first = *first_copies.entry((build, file, context.cluster.key(resource))).or_insert(resource);
        if first.body() != resource.body() {
            let problem = "is defined twice in one build, so the later one overwrites the earlier";
            findings.add_with(resource, &FieldPath::of(&["metadata", "name"]), problem, |finding| {
                finding.related(first.span(), "the earlier one").hint("remove or rename one of them").into_warning()
            });
        }
    }
}
