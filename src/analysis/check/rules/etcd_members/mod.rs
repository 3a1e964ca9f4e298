//! The members of an etcd in a StatefulSet, which must find each other before any of them is ready.
//!
//! `list` compares `--initial-cluster` with the Pods, and `names` with the Services that give them names.

mod list;
mod names;

use std::ops::Range;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::container::Container;
use crate::analysis::check::etcd::{Settings, Url, is_unknown};
use crate::analysis::exposure::Field;
use crate::base::diagnostic::Severity;
use crate::resource::{MASK, Resource};
use crate::server::Gap;
use crate::yaml::{FieldPath, Node};

pub const RULE: Rule = Rule {
    name: "etcd-members",
    severity: Severity::Warning,
    description: "The members of an etcd in a StatefulSet [cannot find each other](components.md#members): they start one after another, their Service is not headless or hides them until they are ready, `replicas` disagrees with `--initial-cluster`, or a name there leads nowhere.",
    traits: &[Trait::AcrossBuilds, Trait::JudgedInOverlay],
    run,
};

/// A StatefulSet that starts a new etcd cluster from a list of its members.
struct Set<'s, 'a> {
    container: Container<'a>,
    /// Its position among the workloads.
    at: usize,
    ordinals: Range<i64>,
    /// Those of its first Pod.
    settings: &'s Settings,
    members: Vec<Member<'s>>,
}

/// One entry of `--initial-cluster`.
struct Member<'s> {
    name: &'s str,
    url: Url<'s>,
}

fn run(context: &Context<'_>, findings: &mut Findings) {
    let all = context.topology.workloads.iter().enumerate();
    for (at, workload) in all.filter(|(_, workload)| workload.resource.id().kind == "StatefulSet") {
        let (resource, spec) = (workload.resource, Field::spec(workload.resource));
        let first = spec.get("ordinals.start").number().unwrap_or_default();
        let Some(replicas) = workload.replicas().filter(|replicas| *replicas > 0) else { continue };
        for container in context.containers_of(workload) {
            let launches = Settings::in_pod(&container, &format!("{}-{first}", resource.id().name));
            if launches.iter().all(Settings::is_proxy) {
                continue;
            }
            match &launches[..] {
                [settings] if let Some(members) = founders(settings, container.node) => {
                    let set = Set { container, at, ordinals: first..first.saturating_add(replicas), settings, members };
                    list::check(&set, findings);
                    if set.members.len() > 1 {
                        names::check(&set, context, findings);
                        check_order(&set, findings);
                    }
                }
                _ if replicas == 1 => {}
                _ => count_as_unread(resource, context),
            }
        }
    }
}

fn count_as_unread(set: &Resource, context: &Context<'_>) {
    // One with unknown values is counted already.
    if !set.may_hold_unknowns() {
        context.coverage.borrow_mut().recount(set.id(), Gap::EtcdMembers);
    }
}

/// `None` if the list cannot be read, or is not what the members go by.
fn founders<'s>(settings: &'s Settings, container: &Node) -> Option<Vec<Member<'s>>> {
    // The image's own entry point may work the list out.
    let may_get_more_flags = container.items_at(&["command"]).is_empty();
    let is_new = settings.get("initial-cluster-state").is_none_or(|state| state == "new");
    let is_discovered =
        ["discovery", "discovery-srv", "discovery-token"].iter().any(|flag| settings.get(flag).is_some());
    if !is_new || is_discovered || settings.may_vary() {
        return None;
    } else if settings.get("initial-cluster").is_none() && !settings.is_partly_hidden() && !may_get_more_flags {
        return Some(vec![]);
    }
    let member = |entry: &'s str| {
        let (name, url) = entry.trim().split_once('=').map(|(name, url)| (name, Url::parse(url)))?;
        // A host may be unknown, but what is unknown elsewhere could hold more members.
        (!is_unknown(name) && !is_unknown(url.scheme) && url.port.is_some()).then_some(Member { name, url })
    };
    settings.get("initial-cluster")?.split(',').map(member).collect()
}

fn check_order(set: &Set<'_, '_>, findings: &mut Findings) {
    let policy = Field::spec(set.resource()).get("podManagementPolicy");
    // The first Pod must wait only if it and the members outside this StatefulSet are no majority.
    let others = set.members.iter().filter(|member| set.ordinal_of(member).is_none()).count();
    let must_wait = set.ordinals.end - set.ordinals.start > 1 && (others + 1) * 2 <= set.members.len();
    if policy.text_or("OrderedReady") == "OrderedReady" && must_wait && set.is_ready_only_with_others() {
        let problem = "etcd's first member is not ready without the others, and they start only once it is";
        findings.add(set.resource(), &policy.path(), problem, "set podManagementPolicy: Parallel");
    }
}

impl<'a> Set<'_, 'a> {
    fn resource(&self) -> &'a Resource {
        self.container.workload.resource
    }

    fn pod_name(&self, ordinal: i64) -> String {
        format!("{}-{ordinal}", self.resource().id().name)
    }

    /// The number in a name like that of one of its Pods.
    fn ordinal_in(&self, name: &str) -> Option<i64> {
        name.strip_prefix(self.resource().id().name.as_str())?.strip_prefix('-')?.parse().ok()
    }

    /// `None` for a member that runs somewhere else.
    fn ordinal_of(&self, member: &Member<'_>) -> Option<i64> {
        self.ordinal_in(member.url.host.split('.').next()?).or(self.ordinal_in(member.name))
    }

    /// Whether a probe asks for something that takes a majority. A Pod with no probe is ready once it runs.
    fn is_ready_only_with_others(&self) -> bool {
        let takes_majority = |probe: &Node| match probe.get("httpGet").map(|request| request.text_at(&["path"])) {
            Some(path) => {
                ["/health", "/readyz"].iter().any(|start| path.starts_with(start)) && !path.contains("serializable")
            }
            None => probe.get("exec").is_some() || probe.get("grpc").is_some(),
        };
        let containers = self.container.workload.pod.spec.items_at(&["containers"]).iter();
        let probes = containers.flat_map(|container| ["readinessProbe", "startupProbe"].map(|key| container.get(key)));
        probes.flatten().any(takes_majority)
    }

    /// Where a flag, or its variable, is written.
    fn place_of(&self, flag: &str) -> FieldPath {
        let variable = format!("ETCD_{}", flag.to_uppercase().replace('-', "_"));
        let is_flag = |word: &str| word.trim_start_matches('-').split('=').next() == Some(flag);
        self.container.place_of(|text| text == variable || text.split_whitespace().any(is_flag))
    }

    /// A part of its settings, as a message may quote it.
    fn show<'t>(&self, text: &'t str) -> &'t str {
        if self.container.node.any(&|node| node.secret) { MASK } else { text }
    }
}
