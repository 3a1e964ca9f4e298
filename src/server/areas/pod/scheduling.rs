//! Where a pod may run: selectors, affinity, tolerations and spread.

use super::common;
use crate::k8s::syntax::{DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME, SUBDOMAIN};
use crate::server::field::Field;

pub const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
pub const PREEMPTION_POLICIES: [&str; 2] = ["PreemptLowerPriority", "Never"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check(spec: Field<'_>) {
    common::labels(spec.get("nodeSelector"));
    spec.get("nodeName").is(&SUBDOMAIN);
    spec.get("priorityClassName").is(&SUBDOMAIN);
    spec.get("preemptionPolicy").even_if_empty().one_of(&PREEMPTION_POLICIES);
    spec.get("schedulingGates").unique_by("name").each(|gate| _ = gate.get("name").required().is(&QUALIFIED_NAME));
    spec.get("tolerations").each(toleration);
    spec.get("affinity").then(affinity);
    let constraints = spec.get("topologySpreadConstraints").each(spread);
    Field::distinct(
        constraints.items().map(|one| ((one.get("topologyKey").text(), one.get("whenUnsatisfiable").text()), one)),
    );
}

pub fn toleration(toleration: Field<'_>) {
    let (key, operator, value) =
        (toleration.get("key").is(&QUALIFIED_NAME), toleration.get("operator"), toleration.get("value"));
    if operator.one_of(&["Equal", "Exists"]).text() == "Exists" {
        value.forbidden_by(operator);
    } else if key.is_empty() {
        operator.refuse_for(
            key,
            "must be Exists when there is no key",
            "name a key, or use Exists to tolerate everything",
        );
    }
    value.is(&LABEL_VALUE);
    let effect = toleration.get("effect").one_of(&EFFECTS);
    if effect.text() != "NoExecute" {
        toleration.get("tolerationSeconds").forbidden_by(effect);
    }
}

fn affinity(affinity: Field<'_>) {
    let of_nodes = affinity.get("nodeAffinity");
    of_nodes.get(REQUIRED).then(node_selector);
    for preference in of_nodes.get(PREFERRED).items() {
        preference.get("weight").required().within(1..=100);
        node_term(preference.get("preference"));
    }
    for of_pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        of_pods.get(REQUIRED).each(pod_term);
        for preference in of_pods.get(PREFERRED).items() {
            preference.get("weight").required().within(1..=100);
            pod_term(preference.get("podAffinityTerm"));
        }
    }
}

pub fn node_selector(selector: Field<'_>) {
    for term in selector.get("nodeSelectorTerms").required().items() {
        node_term(term);
        term.get("matchExpressions").since(33).each(|expression| _ = expression.get("values").all_are(&LABEL_VALUE));
    }
}

fn node_term(term: Field<'_>) {
    for expression in term.get("matchExpressions").items() {
        common::requirement(expression, &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]);
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().one_of(&["metadata.name"]);
        common::operands(expression, &["In", "NotIn"]);
        expression.get("values").at_most_items(1).all_are(&SUBDOMAIN);
    }
}

fn pod_term(term: Field<'_>) {
    common::label_selector(term.get("labelSelector"));
    common::label_selector(term.get("namespaceSelector"));
    term.get("namespaces").all_are(&DNS_LABEL);
    term.get("topologyKey").required().is(&QUALIFIED_NAME);
    let (matching, mismatching) = (term.get("matchLabelKeys").since(31), term.get("mismatchLabelKeys").since(31));
    label_keys(matching, term);
    label_keys(mismatching, term);
    for key in matching.items().filter(|key| mismatching.lists(key.text())) {
        key.refuse_for(mismatching, "is also under mismatchLabelKeys", "keep one of them");
    }
}

fn label_keys<'a>(keys: Field<'a>, holder: Field<'a>) {
    if keys.all_are(&QUALIFIED_NAME).is_set() {
        holder.get("labelSelector").required_by(keys);
    }
}

fn spread(constraint: Field<'_>) {
    constraint.get("maxSkew").required().at_least(1);
    constraint.requires(&["topologyKey"]);
    let otherwise = constraint.get("whenUnsatisfiable").required().one_of(&["DoNotSchedule", "ScheduleAnyway"]);
    let domains = constraint.get("minDomains").at_least(1);
    if otherwise.text() != "DoNotSchedule" {
        domains.forbidden_by(otherwise);
    }
    for key in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
        constraint.get(key).even_if_empty().one_of(&["Honor", "Ignore"]);
    }
    common::label_selector(constraint.get("labelSelector"));
    label_keys(constraint.get("matchLabelKeys"), constraint);
}
