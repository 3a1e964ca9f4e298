//! Nodes, Namespaces, the classes of pods, Leases and Events.

use super::pod::{resources, scheduling};
use super::{common, metadata};
use crate::k8s::pods::SYSTEM_PRIORITIES;
use crate::k8s::syntax::{DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME, SUBDOMAIN};
use crate::server::field::Field;

const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub fn namespace(spec: Field<'_>) {
    spec.get("finalizers").all_are(&QUALIFIED_NAME).each(metadata::finalizer_prefix);
}

pub fn node(spec: Field<'_>) {
    let taints = spec.get("taints");
    for taint in taints.items() {
        taint.get("key").required().is(&QUALIFIED_NAME);
        taint.get("value").is(&LABEL_VALUE);
        taint.get("effect").required().one_of(&scheduling::EFFECTS);
    }
    Field::distinct(taints.items().map(|taint| ((taint.get("key").text(), taint.get("effect").text()), taint)));
    // The server takes podCIDR alone where the two disagree.
    let (first, all) = (spec.get("podCIDR"), spec.get("podCIDRs"));
    common::range(first);
    let all = all
        .only_if(first.is_empty() || all.items().next().is_some_and(|own| own.text() == first.text()))
        .each(common::range);
    Field::distinct(all.items().map(|range| (range.text().contains(':'), range)));
}

pub fn priority_class(resource: Field<'_>) {
    let (name, value) = (resource.get("metadata.name"), resource.get("value"));
    if name.text().starts_with("system-") {
        let is_built_in = SYSTEM_PRIORITIES.contains(&(name.text(), value.number().unwrap_or(0)));
        name.expect(is_built_in, "use a name that does not start with system-");
    } else {
        value.within(i32::MIN.into()..=HIGHEST_USER_PRIORITY);
    }
    resource.get("preemptionPolicy").even_if_empty().one_of(&scheduling::PREEMPTION_POLICIES);
}

pub fn runtime_class(resource: Field<'_>) {
    resource.get("handler").required().is(&DNS_LABEL);
    resources::amounts(resource.get("overhead.podFixed"), &resources::CONTAINER_RESOURCE);
    common::labels(resource.get("scheduling.nodeSelector"));
    let tolerations = resource.get("scheduling.tolerations").each(scheduling::toleration);
    Field::distinct(
        tolerations.items().map(|one| (["key", "operator", "value", "effect"].map(|key| one.get(key).text()), one)),
    );
}

pub fn lease(spec: Field<'_>) {
    spec.not_negative(&["leaseTransitions"]).get("leaseDurationSeconds").at_least(1);
}

pub fn event(event: Field<'_>, group: &str) {
    let (is_core, time) = (group.is_empty(), event.get("eventTime"));
    if !is_core {
        event.get("metadata.name").is(&SUBDOMAIN);
        event.get("type").required().one_of(&["Normal", "Warning"]);
        time.required();
        for key in ["deprecatedCount", "deprecatedFirstTimestamp", "deprecatedLastTimestamp"] {
            event.get(key).unless_zero().forbidden("in a new Event");
        }
        event
            .get("series")
            .then(|series| _ = series.requires(&["lastObservedTime"]).get("count").required().at_least(2));
    }
    if time.exists() {
        event.get(if is_core { "reportingComponent" } else { "reportingController" }).required().is(&QUALIFIED_NAME);
        for key in ["reportingInstance", "action", "reason"] {
            event.get(key).required().at_most_bytes(128);
        }
        event.get(if is_core { "message" } else { "note" }).at_most_bytes(1024);
    } else if event.get("metadata.namespace").is_set() {
        let (own, other) = (event.get("metadata.namespace"), event.get("involvedObject.namespace"));
        if own.text() != other.text_or("default") {
            other.refuse_for(own, "must be the Event's own namespace", "make them equal");
        }
    }
}
