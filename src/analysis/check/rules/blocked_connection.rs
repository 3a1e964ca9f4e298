//! NetworkPolicies that stop a connection which the manifests plainly rely on.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::etcd::{LISTENERS, Settings};
use crate::analysis::exposure::network_policies::{Block, Direction, End, NetworkPolicies, Target};
use crate::analysis::exposure::{Proxy, Service, Workload};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::yaml::FieldPath;

pub const RULE: Rule = Rule {
    name: "blocked-connection",
    severity: Severity::Warning,
    description: "A NetworkPolicy that [stops a connection](components.md#networkpolicies) which the manifests rely on: from a gateway to its route's backend, from dex to its etcd, or between etcd's members.",
    traits: &[Trait::AcrossBuilds, Trait::JudgedInOverlay],
    run,
};

const DNS: Target<'_> = Target { number: 53, protocol: "UDP" };
/// OpenShift's DNS pods listen there.
const OTHER_DNS: Target<'_> = Target { number: 5353, protocol: "UDP" };

fn run(context: &Context<'_>, findings: &mut Findings) {
    let policies = NetworkPolicies::new(context.cluster);
    context.unseen.borrow_mut().spots.extend(policies.not_read.iter().cloned());
    if !policies.is_empty() {
        let check = Check { context, policies };
        check.routes(findings);
        check.dex_to_etcd(findings);
        check.members(findings);
    }
}

struct Check<'c, 'a> {
    context: &'c Context<'a>,
    policies: NetworkPolicies<'a>,
}

/// A connection that no pod at one end can make to any at the other.
struct Blocked<'a> {
    block: Block<'a>,
    called: &'a Workload<'a>,
    number: i64,
}

impl<'a> Check<'_, 'a> {
    fn routes(&self, findings: &mut Findings) {
        let (workloads, mut judged) = (&self.context.topology.workloads, FxHashMap::default());
        let mut reported = FxHashSet::default();
        for (backend, proxy, service, at) in self.context.entrances().routing().connections() {
            let blocked = judged.entry((proxy, std::ptr::from_ref(service.resource), at)).or_insert_with(|| {
                let callers = match proxy {
                    Proxy::Workloads(pods) => pods.iter().map(|&at| End::Pods(&workloads[at])).collect(),
                    Proxy::BesideGateway(namespace) => vec![End::InNamespace(namespace)],
                    Proxy::Unknown => vec![End::Anyone],
                };
                self.through(&callers, service, at)
            });
            let route = backend.written.resource();
            if let Some(blocked) = blocked
                && reported.insert((std::ptr::from_ref(route), std::ptr::from_ref(service.resource), at))
            {
                let problem = format!("its gateway cannot reach {}", blocked.describe());
                findings.add_with(route, &backend.written.path(), problem, |finding| blocked.block.explain(finding));
            }
        }
    }

    fn dex_to_etcd(&self, findings: &mut Findings) {
        for dex in self.context.read_dex_instances() {
            let caller = dex.container.workload;
            for endpoint in dex.etcd_endpoints(self.context.topology) {
                let (service, number) = (endpoint.service, endpoint.url.port.unwrap_or_default());
                let blocked = match service.ports().position(|port| port.number() == number) {
                    Some(at) if !service.is_headless() => self.through(&[End::Pods(caller)], service, at),
                    // A headless Service gives the pods' own addresses.
                    _ if service.is_headless() => self.between(&[End::Pods(caller)], service, |_| Some(number), "TCP"),
                    _ => None,
                };
                let (what, block) = match (blocked, self.dns_block(caller)) {
                    (Some(blocked), _) if dex.is_secret() => ("its etcd".to_owned(), blocked.block),
                    (Some(blocked), _) => (blocked.describe(), blocked.block),
                    (None, Some(block)) => ("DNS".to_owned(), block),
                    (None, None) => continue,
                };
                let problem = format!("is of no use, since dex cannot reach {what}");
                dex.report_with(findings, &endpoint.setting, &problem, |finding| block.explain(finding));
                break;
            }
        }
    }

    fn members(&self, findings: &mut Findings) {
        let is_group =
            |workload: &&Workload<'_>| workload.resource.id().kind == "StatefulSet" && workload.replicas() > Some(1);
        for workload in self.context.topology.workloads.iter().filter(is_group) {
            let mut all = self.context.containers_of(workload).flat_map(|container| Settings::of(&container));
            let Some(settings) = all.find(|settings| !settings.is_proxy()) else { continue };
            let listened = settings.urls("listen-peer-urls").unwrap_or_default();
            let number =
                listened.iter().find(|url| !url.is_local()).and_then(|url| url.port).unwrap_or(LISTENERS[1].usual_port);
            let (own, target) = (End::Pods(workload), Target { number, protocol: "TCP" });
            let (what, block) = match (self.policies.block(own, own, target), self.dns_block(workload)) {
                (Some(block), _) => (format!("each other on port {number}"), block),
                (None, Some(block)) => ("DNS, where they find each other".to_owned(), block),
                (None, None) => continue,
            };
            let path = FieldPath::of(&["spec", block.direction.key()]);
            let problem = format!("the members of etcd in {} cannot reach {what}", workload.resource.id());
            findings.add(block.policy, &path, problem, block.direction.fix());
        }
    }

    fn dns_block(&self, caller: &Workload<'_>) -> Option<Block<'a>> {
        let block = |target| self.policies.block(End::Pods(caller), End::Anyone, target);
        block(OTHER_DNS).and(block(DNS))
    }

    /// For the port at this position of a Service.
    fn through(&self, callers: &[End<'_>], service: Service<'a>, at: usize) -> Option<Blocked<'a>> {
        let port = service.ports().nth(at)?;
        self.between(callers, service, |called| called.port_number(port.target()?), port.protocol())
    }

    /// `number` gives the port in each workload behind the Service.
    fn between(
        &self,
        callers: &[End<'_>],
        service: Service<'a>,
        number: impl Fn(&Workload<'a>) -> Option<i64>,
        protocol: &str,
    ) -> Option<Blocked<'a>> {
        let mut first = None;
        for called in self.context.topology.behind(service) {
            let number = number(called)?;
            for &caller in callers {
                let block = self.policies.block(caller, End::Pods(called), Target { number, protocol })?;
                first.get_or_insert(Blocked { block, called, number });
            }
        }
        first
    }
}

impl Blocked<'_> {
    fn describe(&self) -> String {
        format!("port {} of {}", self.number, self.called.resource.id())
    }
}

impl Block<'_> {
    fn explain(&self, finding: Diagnostic) -> Diagnostic {
        let note = format!("{} limits {}, and no policy allows this", self.policy.id(), self.direction.key());
        finding.related(self.policy.span(), note).hint(self.direction.fix())
    }
}

impl Direction {
    fn fix(self) -> &'static str {
        match self {
            Self::Ingress => "allow the caller under `ingress`, on the pods' own port",
            Self::Egress => "allow it under `egress`, on the pods' own port",
        }
    }
}
