//! Requests and limits, and the names of resources.

use super::common;
use crate::k8s::quantity::Quantity;
use crate::k8s::resource_names::{can_overcommit, is_extended, is_huge_pages, is_native};
use crate::k8s::syntax::{DNS_LABEL, QUALIFIED_NAME, Syntax};
use crate::server::field::Field;

/// The minor release from which resource claims are on.
pub const CLAIMS: u8 = 34;

pub const CONTAINER_RESOURCE: Syntax = Syntax {
    accepts: |name| {
        let is_standard = matches!(name, "cpu" | "memory" | "ephemeral-storage") || is_huge_pages(name);
        (QUALIFIED_NAME.accepts)(name)
            && (is_standard || (name.contains('/') && (is_native(name) || is_extended(name))))
    },
    description: "cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a prefix such as example.com/gpu",
};

pub fn amounts(map: Field<'_>, names: &Syntax) {
    for (name, amount) in map.entries() {
        common::not_negative(amount.has_key(name, names));
        let Some(quantity) = amount.quantity() else { continue };
        amount.expect(!is_extended(name) || quantity.is_whole(), "use a whole number");
        if let Some(size) = name.strip_prefix("hugepages-") {
            let page = Quantity::parse(size).filter(|page| *page > Quantity(0) && page.is_whole());
            amount.expect(
                page.is_some_and(|page| quantity.0 % page.0 == 0),
                "use a multiple of the page size in its name",
            );
        }
    }
}

fn requirements(resources: Field<'_>, names: &Syntax) {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    amounts(limits, names);
    amounts(requests, names);
    for (name, request) in requests.entries() {
        let limit = limits.entries().find(|(other, _)| *other == name).map_or(limits.key(name), |(_, limit)| limit);
        match limit.quantity().zip(request.quantity()) {
            None if !can_overcommit(name) && !limit.exists() => _ = limit.required_by(request),
            Some((most, least)) if !can_overcommit(name) && most != least => {
                request.refuse_for(
                    limit,
                    "must equal its limit",
                    "this resource cannot be overcommitted, so remove the request",
                );
            }
            Some((most, least)) if least > most => {
                request.refuse_for(
                    limit,
                    format!("is above its limit of {}", limit.shown()),
                    "lower it, or raise the limit",
                );
            }
            _ => {}
        }
    }
    let mut all = limits.entries().chain(requests.entries());
    let has_cpu_or_memory =
        || limits.entries().chain(requests.entries()).any(|(name, _)| matches!(name, "cpu" | "memory"));
    if let Some((_, pages)) = all.find(|(name, _)| is_huge_pages(name))
        && !has_cpu_or_memory()
    {
        pages.refuse("needs a request or limit for cpu or memory beside it", "add one");
    }
}

pub fn of_container(resources: Field<'_>, pod: Field<'_>) {
    requirements(resources, &CONTAINER_RESOURCE);
    let claims = resources.get("claims").since(CLAIMS);
    for claim in claims.items() {
        let name = claim.get("name").required();
        let is_declared = pod.get("resourceClaims").items().any(|declared| declared.get("name").text() == name.text());
        name.expect(is_declared, "name one of the pod's resourceClaims");
        claim.get("request").is(&DNS_LABEL);
    }
    Field::distinct(claims.items().map(|claim| ((claim.get("name").text(), claim.get("request").text()), claim)));
}

pub fn of_pod(spec: Field<'_>) {
    const POD_RESOURCE: Syntax = Syntax {
        accepts: |name| matches!(name, "cpu" | "memory") || is_huge_pages(name),
        description: "cpu, memory or hugepages-SIZE",
    };
    amounts(spec.get("overhead"), &CONTAINER_RESOURCE);
    spec.get("resources").since(34).then(|whole| {
        requirements(whole, &POD_RESOURCE);
        whole.get("claims").forbidden("in the resources of a whole pod");
        let of_containers = |bound: &'static str, name| {
            spec.get("containers").items().map(move |one| one.get("resources").get(bound).key(name))
        };
        for (name, request) in whole.get("requests").entries() {
            let sum = of_containers("requests", name)
                .filter_map(Field::quantity)
                .fold(0, |sum, amount| amount.0.saturating_add(sum));
            request.expect(
                request.quantity() >= Some(Quantity(sum)),
                "request at least as much as the containers do together",
            );
        }
        for (name, limit) in whole.get("limits").entries() {
            for own in of_containers("limits", name).filter(|own| own.quantity() > limit.quantity()) {
                own.refuse_for(limit, "is above the limit of the whole pod", "lower it, or raise that");
            }
        }
    });
}
