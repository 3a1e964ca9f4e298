//! A resource that has no schema: its `metadata` is judged all the same, and its type may be a slip.

use super::{Schemas, judge_metadata};
use crate::base::suggest;
use crate::k8s::Id;
use crate::k8s::api::{self, Form, Type};
use crate::k8s::syntax::{PATH_SEGMENT, SUBDOMAIN};
use crate::server::judge::Judge;

/// The groups of tools whose settings look like resources, and never reach a cluster. Each covers its subdomains.
const TOOL_GROUPS: [&str; 13] = [
    "backstage.io",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "config.k8s.io",
    "eksctl.io",
    "k0sctl.k0sproject.io",
    "k3d.io",
    "kind.x-k8s.io",
    "kpt.dev",
    "kubeadm.k8s.io",
    "kuttl.dev",
    "score.dev",
    "zarf.dev",
];

fn is_within(group: &str, domain: &str) -> bool {
    group.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn check_metadata(judge: &Judge<'_>, schemas: &Schemas) {
    let group = judge.resource.id().group.as_str();
    // No CRD can have a group without a dot, such as Skaffold's.
    if !group.contains('.') || TOOL_GROUPS.iter().any(|tool| is_within(group, tool)) {
        return;
    }
    // OpenShift serves these itself, and takes names such as `system:admin` and `web:latest`.
    let name = if is_within(group, "openshift.io") { &PATH_SEGMENT } else { &SUBDOMAIN };
    judge.certain_if(!may_be_settings(judge), || judge_metadata(judge, name, schemas));
}

/// Whether nobody said that its file holds manifests, and its `metadata` has a key of its own.
fn may_be_settings(judge: &Judge<'_>) -> bool {
    let Form::Object(fields) = Type::METADATA.form() else { return false };
    let is_foreign = |key: &str| key != "spec" && !fields.iter().any(|field| suggest::is_slip(key, field.name));
    judge.resource.marks.provenance.was_come_upon
        && judge.resource.body().entries_at(&["metadata"]).iter().any(|(key, _)| is_foreign(key))
}

/// Refuses a group or kind that nearly matches a known one. That is certain only where no project would choose it.
pub fn check_type(judge: &Judge<'_>, schemas: &Schemas) {
    let (id, top) = (judge.resource.id(), judge.top(judge.resource.body()));
    let built_in = api::kinds_named(&id.kind).iter().map(|kind| (kind.group(), kind.name));
    let known: Vec<_> = schemas.known_kinds().chain(built_in).collect();
    let kinds_in_group: Vec<_> = known.iter().filter(|(group, _)| *group == id.group).map(|(_, kind)| *kind).collect();
    if kinds_in_group.contains(&id.kind.as_str()) {
        return;
    }
    let groups_with_kind = known.iter().filter(|(_, kind)| *kind == id.kind).map(|(group, _)| *group);
    let near = groups_with_kind.filter_map(|group| Some((likeness(id, group, !kinds_in_group.is_empty())?, group)));
    if let Some((likeness, meant)) = near.min() {
        let problem = format!("names the group {}, but {} is a kind of {meant}", id.group, id.kind);
        judge.certain_if(likeness == Likeness::Slip, || {
            top.get("apiVersion").refuse(problem, format!("did you mean \"{meant}\"?"));
        });
    } else if let Some(meant) = kinds_in_group.into_iter().filter(|kind| suggest::is_slip(&id.kind, kind)).min() {
        // A project may well add VTAgent beside VMAgent.
        judge.certain_if(meant.eq_ignore_ascii_case(&id.kind), || {
            let problem = format!("names no known kind of {}, though {meant} is one", id.group);
            top.get("kind").refuse(problem, format!("did you mean \"{meant}\"?"));
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Slip,
    Close,
}

/// How near the group of `id` is to `meant`, which has its kind.
fn likeness(id: &Id, meant: &str, is_known_group: bool) -> Option<Likeness> {
    let (typed, labels): (Vec<_>, Vec<_>) = (id.group.split('.').collect(), meant.split('.').collect());
    if is_known_group {
        // Another group of the same project, as with a HelmRepository in Flux's group for releases.
        let domain = labels[labels.len().saturating_sub(2)..].join(".");
        return (domain != "k8s.io" && is_within(&id.group, &domain)).then_some(Likeness::Close);
    } else if labels.len() > 1 && typed == labels[..labels.len() - 1] {
        return Some(if typed.len() == 1 { Likeness::Slip } else { Likeness::Close });
    } else if typed.len() != labels.len() {
        // A dot for a hyphen, or a lost one.
        let letters = |group: &str| group.replace(['.', '-'], "");
        return (letters(&id.group) == letters(meant)).then_some(Likeness::Slip);
    }
    let differing: Vec<_> = (0..labels.len()).filter(|&at| typed[at] != labels[at]).collect();
    let [at] = differing[..] else { return None };
    let (typed, label) = (typed[at], labels[at]);
    // A prefix makes a group of its own, such as Azure's azmonitoring.coreos.com.
    let is_close = label.len() > 5 && !typed.ends_with(label) && strsim::osa_distance(typed, label) == 2;
    match suggest::is_slip(typed, label) {
        true => Some(Likeness::Slip),
        false => (is_close || at + 1 == labels.len()).then_some(Likeness::Close),
    }
}
