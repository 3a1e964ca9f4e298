//! Autoscalers and disruption budgets.

use super::common;
use super::pod::resources::CONTAINER_RESOURCE;
use crate::k8s::syntax::{DNS_LABEL, PATH_SEGMENT};
use crate::server::field::Field;

const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn autoscaler(spec: Field<'_>) {
    // The scale to zero is on from 1.37.
    let fewest = i64::from(spec.releases().are_all_before(37) || spec.get("metrics").is_empty());
    let (least, most) = (spec.get("minReplicas").at_least(fewest), spec.get("maxReplicas").required().at_least(1));
    if most.exists() && most.number() < least.number() {
        most.refuse_for(least, "is below minReplicas", "raise it");
    }
    let target = spec.get("scaleTargetRef").required();
    object_reference(target);
    let version = target.get("apiVersion");
    let has_group = version.text().split_once('/').is_some_and(|(group, _)| !group.is_empty());
    if spec.releases().are_all_since(34) && !has_group && target.get("kind").text() != "ReplicationController" {
        version.refuse("must name the group of the target", "write it as the target does, such as apps/v1");
    }
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    spec.get("metrics").each(metric);
    for rules in [spec.get("behavior.scaleUp"), spec.get("behavior.scaleDown")] {
        rules.get("stabilizationWindowSeconds").within(0..=3600);
        rules.get("selectPolicy").even_if_empty().one_of(&["Max", "Min", "Disabled"]);
        for policy in rules.get("policies").then(|policies| _ = policies.required()).items() {
            policy.get("type").required().one_of(&["Pods", "Percent"]);
            policy.get("value").required().at_least(1);
            policy.get("periodSeconds").required().within(1..=1800);
        }
    }
}

fn object_reference(reference: Field<'_>) {
    common::typed_reference(reference);
    let version = reference.get("apiVersion").since(34);
    version.expect(version.text().matches('/').count() <= 1, "write it as the target does, such as apps/v1");
}

fn metric(metric: Field<'_>) {
    let kind = metric.get("type").required().one_of(&SOURCES.map(|(name, _)| name));
    for (name, key) in SOURCES {
        metric.get(key).set_exactly_if(kind.text() == name, kind).then(|source| metric_source(name, source));
    }
}

fn metric_source(kind: &str, source: Field<'_>) {
    let target = source.get("target").required();
    target.get("type").required().one_of(&["Utilization", "Value", "AverageValue"]);
    common::positive(target.get("value"));
    common::positive(target.get("averageValue"));
    target.get("averageUtilization").at_least(1);
    match kind {
        "Resource" | "ContainerResource" => {
            source.requires(&["name"]);
            target.exactly_one_of(&["averageUtilization", "averageValue"]);
        }
        "Pods" => _ = target.requires(&["averageValue"]),
        "External" => _ = target.exactly_one_of(&["value", "averageValue"]),
        _ => {
            object_reference(source.get("describedObject").required());
            if !target.get("value").exists() {
                target.exactly_one_of(&["value", "averageValue"]);
            }
        }
    }
    if kind == "ContainerResource" {
        source.get("name").is(&CONTAINER_RESOURCE);
        source.get("container").required().is(&DNS_LABEL);
    } else if kind != "Resource" {
        source.get("metric.name").required().is(&PATH_SEGMENT);
    }
}

pub fn disruption_budget(spec: Field<'_>) {
    spec.at_most_one_of(&["minAvailable", "maxUnavailable"]);
    common::share(spec.get("minAvailable"));
    common::share(spec.get("maxUnavailable"));
    common::label_selector(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy").even_if_empty().one_of(&["IfHealthyBudget", "AlwaysAllow"]);
}
