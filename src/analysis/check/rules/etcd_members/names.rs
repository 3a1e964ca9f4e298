//! Whether the hosts in `--initial-cluster` resolve before the members are ready.

use super::{Context, Findings, Member, Set, count_as_unread};
use crate::analysis::check::etcd::is_unknown;
use crate::analysis::exposure::Service;
use crate::yaml::FieldPath;

/// What a member's host is.
enum Host<'a> {
    /// A Service's own name.
    OfService(Service<'a>),
    /// The Pod's name under the StatefulSet's `serviceName`.
    OfPod,
    /// Meant as one of those, with what is wrong.
    Wrong(String),
    /// An address, or a name that the cluster does not give.
    Other,
    /// The rendering does not show it.
    Unknown,
}

pub fn check<'a>(set: &Set<'_, 'a>, context: &Context<'a>, findings: &mut Findings) {
    let pod_spec = set.container.workload.pod.spec;
    let has_own_names = pod_spec.get("hostAliases").is_some() || pod_spec.dig(&["dnsConfig", "searches"]).is_some();
    let (mut has_pod_names, mut has_unknown_hosts) = (false, false);
    for member in set.members.iter().filter(|member| set.ordinal_of(member).is_some()) {
        match host_of(member, set, context) {
            Host::OfService(service) => check_published(service, set, findings),
            Host::OfPod => has_pod_names = true,
            Host::Unknown => has_unknown_hosts = true,
            Host::Wrong(_) if has_own_names => {}
            Host::Wrong(why) => {
                let problem = format!("etcd's member {} does not resolve: {why}", set.show(member.url.host));
                let fix = "a Pod's name is POD.SERVICE.NAMESPACE.svc, with the StatefulSet's serviceName";
                return findings.add(set.resource(), &set.place_of("initial-cluster"), problem, fix);
            }
            Host::Other => {}
        }
    }
    if has_unknown_hosts {
        count_as_unread(set.resource(), context);
    }
    if has_pod_names {
        check_governing_service(set, context, findings);
    }
}

fn host_of<'a>(member: &Member<'_>, set: &Set<'_, 'a>, context: &Context<'a>) -> Host<'a> {
    let (id, host) = (set.resource().id(), member.url.host.trim_end_matches('.'));
    let (own_namespace, own_service) = (id.stored_namespace(), set.resource().body().text_at(&["spec", "serviceName"]));
    if let Some(service) = context.topology.service_at(host, own_namespace) {
        return Host::OfService(service);
    } else if [host, own_service, own_namespace].into_iter().any(is_unknown) {
        return Host::Unknown;
    }
    let (pod, service, namespace) = match host.split('.').collect::<Vec<_>>()[..] {
        [pod] if set.ordinal_in(pod).is_some() => {
            return Host::Wrong("other Pods do not know a Pod's bare name".into());
        }
        // A Service for this Pod alone, which is not in the rendering.
        [_, namespace] | [_, namespace, "svc", ..] if namespace == own_namespace && namespace != own_service => {
            return Host::Other;
        }
        [_, service, "svc", ..] if service == own_service && service != own_namespace && !id.namespace.is_empty() => {
            return Host::Wrong("it lacks the namespace".into());
        }
        [pod, service] if service == own_service || !id.namespace.is_empty() => (pod, service, own_namespace),
        [pod, service, namespace] if namespace == own_namespace => (pod, service, namespace),
        [pod, service, namespace, "svc", ..] => (pod, service, namespace),
        _ => return Host::Other,
    };
    if namespace != own_namespace && !id.namespace.is_empty() {
        let is_of_a_twin = context.cluster.find_built_in("StatefulSet", namespace, &id.name).is_some();
        if is_of_a_twin { Host::Other } else { Host::Wrong(format!("its Pods are in the namespace {own_namespace}")) }
    } else if service != own_service {
        Host::Wrong(format!("the StatefulSet's serviceName is \"{own_service}\""))
    } else if set.ordinal_in(pod).is_none() {
        Host::Wrong(format!("its Pods are named like {}", set.pod_name(set.ordinals.start)))
    } else {
        Host::OfPod
    }
}

fn check_governing_service<'a>(set: &Set<'_, 'a>, context: &Context<'a>, findings: &mut Findings) {
    let (topology, place) = (context.topology, FieldPath::of(&["spec", "serviceName"]));
    let name = set.resource().body().closest(&place).text();
    let mut selecting = topology.selections_of[set.at].iter().flat_map(|&at| &topology.selections[at].services);
    let Some(service) = topology.service_at(name, set.resource().id().stored_namespace()) else {
        if let Some(other) = selecting.find(|service| service.is_headless() && !is_unknown(&service.resource.id().name))
        {
            let problem =
                format!("etcd's members have their names from the Service \"{name}\", which is not in the build");
            findings.add(
                set.resource(),
                &place,
                problem,
                format!("the headless one is \"{}\"", other.resource.id().name),
            );
        }
        return;
    };
    let mut report =
        |key, problem, fix: &str| findings.add(service.resource, &FieldPath::of(&["spec", key]), problem, fix);
    if !service.is_headless() {
        report("clusterIP", "etcd's members have their names from it, and it is not headless", "set clusterIP: None");
    } else if service.field("selector").is_some() && !selecting.any(|one| std::ptr::eq(one.resource, service.resource))
    {
        if !set.container.workload.pod.labels().is_some_and(|labels| set.resource().is_unknown(labels)) {
            report(
                "selector",
                "etcd's members have their names from it, and it does not select them",
                "use their labels",
            );
        }
    } else {
        check_published(service, set, findings);
    }
}

fn check_published(service: Service<'_>, set: &Set<'_, '_>, findings: &mut Findings) {
    let key = "publishNotReadyAddresses";
    let is_published = service.field(key).is_some_and(|value| value.is_true()) || service.field("selector").is_none();
    if !is_published && set.is_ready_only_with_others() {
        let problem = "etcd's members are not ready until they find each other, and it hides them until they are";
        let fix = "set publishNotReadyAddresses: true; the annotation tolerate-unready-endpoints does nothing";
        findings.add(service.resource, &FieldPath::of(&["spec", key]), problem, fix);
    }
}
