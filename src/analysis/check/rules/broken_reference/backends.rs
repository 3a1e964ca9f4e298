//! A route whose Service is in another namespace than the one that it leads to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings};
use crate::analysis::exposure::{Backend, Service};
use crate::resource::Resource;

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    let (cluster, routing) = (context.cluster, context.entrances().routing());
    let mut absent: Vec<_> = routing.to_absent_services().map(|(backend, _)| backend).collect();
    if absent.is_empty() && routing.not_granted.is_empty() {
        return;
    }
    let may_have_more = cluster.namespaces_with_gaps();
    let mut by_name = FxHashMap::<_, Vec<Service<'_>>>::default();
    for &service in context.topology.services.iter().filter(|service| !service.resource.id().namespace.is_empty()) {
        by_name.entry(service.resource.id().name.as_str()).or_default().push(service);
    }
    let mut seen = FxHashSet::default();
    absent.retain(|backend| {
        is_placed(backend) && !may_have_more.contains(backend.namespace) && seen.insert(place_of(backend))
    });
    for backend in absent {
        let is_routed =
            |service: &&Service<'_>| (0..service.ports().count()).any(|at| routing.to(**service, at).next().is_some());
        let mut others = by_name.get(backend.name).into_iter().flatten().filter(|service| !is_routed(service));
        if let (Some(other), None) = (others.next(), others.next()) {
            let problem = format!(
                "it leads to the Service \"{}\", which is not in the namespace {}",
                backend.name, backend.namespace
            );
            let hint = format!(
                "the one in {} is out of its reach; put the two in one namespace",
                other.resource.id().namespace
            );
            report(findings, backend, other.resource, &problem, hint);
        }
    }
    // Outside a whole cluster, the grant may well be in another build.
    for backend in routing.not_granted.iter().filter(|own| cluster.is_complete() && is_placed(own)) {
        if let Some(service) = cluster.find_built_in("Service", backend.namespace, backend.name) {
            let problem = format!(
                "the Service \"{}\" is in the namespace {}, where no ReferenceGrant allows this route",
                backend.name, backend.namespace
            );
            report(
                findings,
                backend,
                service,
                &problem,
                "add a ReferenceGrant there, or put the two in one namespace".to_owned(),
            );
        }
    }
}

fn place_of(backend: &Backend<'_>) -> (*const Resource, String) {
    (backend.written.resource(), backend.written.path().to_string())
}

/// A route that names no namespace may be applied to any.
fn is_placed(backend: &Backend<'_>) -> bool {
    let route = backend.written.resource();
    !route.id().namespace.is_empty()
        && !route.is_unknown_text(backend.namespace)
        && backend.written.node().is_some_and(|name| !name.secret)
}

fn report(findings: &mut Findings, backend: &Backend<'_>, service: &Resource, problem: &str, hint: String) {
    findings.add_with(backend.written.resource(), &backend.written.path(), problem, |finding| {
        finding.related(service.span(), "the Service is here").hint(hint)
    });
}
