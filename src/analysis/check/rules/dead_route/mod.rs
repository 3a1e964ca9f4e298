//! Routes and gateways that can never serve, going by what the rendering holds.
//!
//! `refused` puts into words what the readers of routes found, `pods` looks for a Gateway that misses its pods, and
//! `clashes` for servers that exclude each other. A gateway in the wrong namespace is `broken-reference`.

mod clashes;
mod pods;
mod refused;

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::resource::Resource;

pub const RULE: Rule = Rule {
    name: "dead-route",
    severity: Severity::Warning,
    description: "A route that [can never serve](components.md#routes-that-cannot-serve): no listener or server of its gateway admits it or has its host, an Istio Gateway's selector misses the gateway pods, or two servers claim one host and port. A gateway that is merely absent is no finding.",
    traits: &[Trait::AcrossBuilds, Trait::JudgedInOverlay],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    refused::check(context, findings);
    let is_gateway = |resource: &&Resource| resource.id().kind == "Gateway" && context.cluster.is_only_copy(resource);
    let gateways = context.cluster.resources.iter().map(|resource| &**resource).filter(is_gateway);
    let (of_istio, others): (Vec<_>, Vec<_>) = gateways.partition(|own| own.id().group == "networking.istio.io");
    pods::check(&of_istio, context, findings);
    clashes::of_servers(&of_istio, context, findings);
    for gateway in others.into_iter().filter(|own| own.id().group == "gateway.networking.k8s.io") {
        clashes::of_listeners(gateway, findings);
    }
}
