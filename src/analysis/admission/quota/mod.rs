//! A namespace's ResourceQuotas: what they require of each container, and the totals that they allow.
//!
//! A total is a lower bound. What the cluster holds beside the files is not in it, nor the surge of a rollout.

mod scopes;
mod usage;

use rustc_hash::FxHashMap;

use super::amounts;
use super::guards::Stored;
use super::request::Request;
use super::{Guards, Objection, Verdicts};
use crate::base::groups::grouped;
use crate::base::source::Span;
use crate::k8s::quantity::Quantity;
use crate::yaml::{Node, Text};

/// What controllers put in every namespace: a name in a quota, and the kind and name of the object.
const ALWAYS_THERE: [(&str, &str, &str); 3] = [
    ("configmaps", "ConfigMap", "kube-root-ca.crt"),
    ("count/configmaps", "ConfigMap", "kube-root-ca.crt"),
    ("count/serviceaccounts", "ServiceAccount", "default"),
];

/// When an object is there. The Pods of Jobs end, so only those that start together take room from each other.
#[derive(PartialEq, Eq, Hash)]
enum Time {
    Always,
    OnApply,
    Schedule(Text),
    /// A phase and a wave of a sync.
    Hook(Text, Text),
    /// Helm runs its hooks one after another.
    Alone(Span),
}

fn time_of(request: &Request<'_>) -> Time {
    let resource = request.resource;
    match resource.id().kind.as_str() {
        _ if resource.hook().is_some() && resource.is_applied_by_helm() => Time::Alone(resource.span()),
        _ if let Some(phase) = resource.hook() => {
            let wave =
                resource.annotation("argocd.argoproj.io/sync-wave").or(resource.annotation("helm.sh/hook-weight"));
            Time::Hook(phase.into(), wave.map_or("0", Node::text).into())
        }
        _ if request.template.is_none() => Time::Always,
        "CronJob" => Time::Schedule(resource.body().text_at(&["spec", "schedule"]).into()),
        "Job" => Time::OnApply,
        _ => Time::Always,
    }
}

/// What is taken of one quota so far, by the name in it.
#[derive(Clone, Default)]
struct Ledger<'q> {
    used: FxHashMap<&'q str, Quantity>,
    has_secrets: bool,
}

/// `requests` are all those in namespaces that have a quota.
pub fn check<'a>(mut requests: Vec<Request<'a>>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    requests.retain(|request| guards.cluster.is_last_copy(request.resource));
    for requests in grouped(requests, |request| request.namespace.clone()) {
        let namespace = requests[0].namespace.clone();
        let mut by_time = grouped(requests, time_of);
        by_time.sort_by_key(|together| time_of(&together[0]) != Time::Always);
        for quota in &guards.quotas[&namespace] {
            let mut standing = Ledger::default();
            for (key, kind, name) in ALWAYS_THERE {
                if guards.cluster.find_built_in(kind, &namespace, name).is_none() {
                    standing.used.insert(key, Quantity::whole(1));
                }
            }
            for together in &by_time {
                let mut ledger = standing.clone();
                for request in together.iter().filter(|request| scopes::cover(&quota.spec, request, guards.releases)) {
                    require_amounts(request, quota, guards, verdicts);
                    ledger.charge(request, quota, guards, verdicts);
                    verdicts.settle(request);
                }
                if time_of(&together[0]) == Time::Always {
                    standing = ledger;
                }
            }
        }
    }
}

/// A quota of cpu or memory takes no container that leaves that open.
fn require_amounts<'a>(pod: &Request<'a>, quota: &Stored<'_>, guards: &Guards<'_>, verdicts: &mut Verdicts<'a>) {
    if !pod.is_pod() || amounts::pod_level(pod, guards.releases).count() > 0 {
        return;
    }
    for resources in pod.containers().map(|container| container.get("resources")) {
        let is_missing = |(key, _): &&(Text, Node)| {
            let (bound, name) = usage::bound_and_name(key);
            matches!(name, "cpu" | "memory") && !resources.key(bound).key(name).exists()
        };
        let missing: Vec<_> = quota.spec.entries_at(&["hard"]).iter().filter(is_missing).collect();
        let Some((key, hard)) = missing.first() else { continue };
        let (bound, name) = usage::bound_and_name(key);
        let mut names: Vec<_> = missing
            .iter()
            .map(|(key, _)| usage::bound_and_name(key))
            .map(|(bound, name)| format!("{bound}.{name}"))
            .collect();
        names.sort_unstable();
        names.dedup();
        let reason = format!("{} must set {}", pod.name_of(&resources.path()), names.join(", "));
        let objection = Objection::new(pod, quota.resource.id(), &resources.key(bound).key(name).path(), &reason)
            .note(hard.span, "the quota is here")
            .fix("add that, or give the namespace a LimitRange with defaults");
        verdicts.add_if_known(if guards.may_lack("LimitRange") {
            objection.doubt(Span::NONE, "a build that could not be made may hold a LimitRange")
        } else {
            objection
        });
    }
}

impl<'q> Ledger<'q> {
    /// What does not fit is not counted, so that it is not held against what comes after it.
    fn charge<'a>(
        &mut self,
        request: &Request<'a>,
        quota: &'q Stored<'_>,
        guards: &Guards<'_>,
        verdicts: &mut Verdicts<'a>,
    ) {
        let (mut totals, mut fits) = (vec![], true);
        self.has_secrets |= request.object.any(&|node| node.secret) && (request.has_template() || request.is_claim());
        for (key, hard) in quota.spec.entries_at(&["hard"]) {
            let Some((each, path)) = usage::of(request, key, guards.releases) else { continue };
            let (wanted, used) = (each.times(request.copies), self.used.get(key.as_str()).copied().unwrap_or_default());
            totals.push((key.as_str(), used.plus(wanted)));
            if wanted > Quantity(0) && Quantity::of(hard).is_some_and(|hard| used.plus(wanted) > hard) {
                fits = false;
                let [each, used] = [each, used].map(|amount| amount.written_like(hard.text()));
                let times = if request.copies > 1 { format!("{} times ", request.copies) } else { String::new() };
                let note = if self.has_secrets || hard.secret {
                    "the quota is here".to_owned()
                } else {
                    format!("the quota is {}, of which others take {used}; this asks for {times}{each}", hard.text())
                };
                // The amounts stay out of the problem, so that it is the same finding while its neighbours change.
                let objection =
                    Objection::new(request, quota.resource.id(), &path, &format!("there is no room in {key}"));
                verdicts.add(objection.note(hard.span, note).fix("ask for less, or raise the quota"));
            }
        }
        if fits {
            self.used.extend(totals);
        }
    }
}
