//! ResourceQuotas and LimitRanges.

use super::common;
use super::pod::resources::CONTAINER_RESOURCE;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource_names::{can_overcommit, is_extended, is_huge_pages};
use crate::k8s::syntax::{QUALIFIED_NAME, Syntax};
use crate::server::field::Field;

const COMPUTE: [&str; 6] = ["cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"];
const STORAGE: [&str; 4] =
    ["ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", "requests.storage"];
const COUNTS: [&str; 9] = [
    "pods",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
];
const SCOPES: [&str; 7] = [
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
];

fn is_standard(name: &str) -> bool {
    let is_huge_pages = is_huge_pages(name.strip_prefix("requests.").unwrap_or(name));
    is_huge_pages || COMPUTE.contains(&name) || STORAGE.contains(&name) || COUNTS.contains(&name)
}

const QUOTA_RESOURCE: Syntax = Syntax {
    accepts: |name| (QUALIFIED_NAME.accepts)(name) && (name.contains('/') || is_standard(name)),
    description: "a name such as requests.cpu, limits.memory, pods or count/deployments.apps",
};

const ANY_RESOURCE: Syntax = Syntax {
    accepts: |name| name == "storage" || (QUOTA_RESOURCE.accepts)(name),
    description: "a name such as cpu, memory or storage",
};

pub fn quota(spec: Field<'_>) {
    let hard = spec.get("hard");
    for (name, amount) in hard.entries() {
        common::not_negative(amount.has_key(name, &QUOTA_RESOURCE));
        let is_count = COUNTS.contains(&name) || is_extended(name);
        amount.expect(!is_count || amount.quantity().is_none_or(Quantity::is_whole), "use a whole number");
    }
    let expressions = spec.get("scopeSelector.matchExpressions");
    for expression in expressions.items() {
        common::operands(expression, &["In", "NotIn", "Exists", "DoesNotExist"]);
        if !expression.get("scopeName").required().text().ends_with("Class") {
            expression.get("operator").one_of(&["Exists"]);
        }
    }
    scopes(&spec.get("scopes").items().collect::<Vec<_>>(), hard);
    scopes(&expressions.items().map(|expression| expression.get("scopeName")).collect::<Vec<_>>(), hard);
}

fn scopes<'a>(scopes: &[Field<'a>], hard: Field<'a>) {
    for &scope in scopes {
        let applies_to = |name: &str| match scope.text() {
            "BestEffort" => name == "pods",
            "VolumeAttributesClass" => matches!(name, "persistentvolumeclaims" | "requests.storage"),
            _ => name == "pods" || COMPUTE.contains(&name),
        };
        scope.one_of(&SCOPES);
        if let Some((name, amount)) = hard.entries().find(|(name, _)| is_standard(name) && !applies_to(name)) {
            scope.refuse_for(amount, format!("cannot limit {name}"), "put that in a quota without this scope");
        }
        if let Some(&opposite) = scopes.iter().find(|other| scope.text().strip_prefix("Not") == Some(other.text())) {
            scope.refuse_for(opposite, format!("contradicts {}", opposite.text()), "keep one of them");
        }
    }
}

pub fn limit_range(spec: Field<'_>) {
    for limit in spec.get("limits").unique_by("type").items() {
        let kind = limit.get("type").required().is(&QUALIFIED_NAME);
        if !kind.text().contains('/') {
            kind.one_of(&["Container", "Pod", "PersistentVolumeClaim"]);
        }
        let names = if matches!(kind.text(), "Container" | "Pod") { &CONTAINER_RESOURCE } else { &ANY_RESOURCE };
        for (name, amount) in ["min", "max", "default", "defaultRequest", "maxLimitRequestRatio"]
            .into_iter()
            .flat_map(|key| limit.get(key).entries())
        {
            amount.has_key(name, names);
            bounds(limit, name);
        }
        if kind.text() == "Pod" {
            for map in [limit.get("default"), limit.get("defaultRequest")].into_iter().filter(|map| map.count() > 0) {
                map.forbidden_by(kind);
            }
        } else if kind.text() == "PersistentVolumeClaim" && !limit.get("min.storage").exists() {
            limit.get("max.storage").required_by(kind);
        }
    }
}

fn bounds(limit: Field<'_>, name: &str) {
    let rising = ["min", "defaultRequest", "default", "max"].map(|key| limit.get(key).key(name));
    let given: Vec<_> = rising.into_iter().filter(|amount| amount.quantity().is_some()).collect();
    for pair in given.windows(2).filter(|pair| pair[0].quantity() > pair[1].quantity()) {
        pair[0].refuse_for(
            pair[1],
            format!("is above {}", pair[1].shown()),
            "keep min, defaultRequest, default and max in rising order",
        );
    }
    let [least, request, default, most] = rising;
    let default = if default.exists() { default } else { most };
    if !can_overcommit(name) && default.exists() {
        request.expect(request.quantity() == default.quantity(), "make it equal to the default limit");
    }
    let ratio = limit.get("maxLimitRequestRatio").key(name);
    ratio.expect(ratio.quantity() >= Some(Quantity::whole(1)), "use 1 or more");
    if let (Some(least), Some(most), Some(times)) = (least.quantity(), most.quantity(), ratio.quantity()) {
        ratio.expect(
            times.0.saturating_mul(least.0) <= most.0.saturating_mul(1000),
            "use no more than max divided by min",
        );
    }
}
