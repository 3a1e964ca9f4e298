//! A `dependsOn` on which Flux would wait for ever.

use super::{Context, Findings, Rule, Trait};
use crate::analysis::cluster_view::Dependency;
use crate::base::diagnostic::Severity;
use crate::base::suggest;
use crate::k8s::{Id, ObjectKey};
use crate::resource::Resource;
use rustc_hash::FxHashSet;

pub const RULE: Rule = Rule {
    name: "broken-dependency",
    severity: Severity::Error,
    description: "A `dependsOn` of a Kustomization or HelmRelease that names nothing in the cluster, or forms a circle. Flux waits for ever. A missing name is only a warning if a build that could hold it was not built.",
    traits: &[Trait::AcrossBuilds],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let cluster = context.cluster;
    if !cluster.is_whole_cluster {
        return;
    }
    let all: Vec<_> = cluster.waiting().collect();
    let is_certain = !cluster.lacks_builds && !all.iter().any(|one| one.is_unknown_text(&one.id().in_full()));
    for resource in &all {
        for Dependency { path, awaited } in cluster.dependencies(resource) {
            // Flux's installer makes the first Kustomization, which no file need hold.
            if cluster.find(&awaited).is_some() || awaited.name == "flux-system" {
                continue;
            }
            let ObjectKey { kind, namespace, name, .. } = &awaited;
            let problem = format!("depends on the {kind} {namespace}/{name}, which is not in the cluster's files");
            findings.add_with(resource, &path, problem, |finding| {
                let finding = finding.hint(fix_for(&awaited, &all));
                if is_certain { finding } else { finding.into_warning() }
            });
        }
    }
    let mut finished = FxHashSet::default();
    for resource in all {
        circles(context, findings, resource, &mut finished);
    }
}

fn fix_for(missing: &ObjectKey, all: &[&Resource]) -> String {
    let peers = || all.iter().map(|other| other.id()).filter(|other| other.kind == missing.kind);
    if let Some(elsewhere) = peers().find(|other| other.name == missing.name).map(Id::stored_namespace) {
        return format!("there is one in {elsewhere}; add `namespace: {elsewhere}`");
    }
    let nearest = suggest::did_you_mean(&missing.name, peers().map(|other| other.name.as_str()));
    nearest.unwrap_or("remove it, or add what it names".to_owned())
}

/// Walks down from `top`, and reports each entry that leads back to something on the way.
fn circles<'a>(context: &Context<'a>, findings: &mut Findings, top: &'a Resource, finished: &mut FxHashSet<ObjectKey>) {
    let cluster = context.cluster;
    let mut way = vec![(top, cluster.dependencies(top))];
    let mut on_the_way = FxHashSet::from_iter([cluster.key(top)]);
    while let Some((resource, entries)) = way.last_mut() {
        let (resource, own) = (*resource, cluster.key(resource));
        let next_entry = if finished.contains(&own) { None } else { entries.next() };
        let Some(Dependency { path, awaited }) = next_entry else {
            on_the_way.remove(&own);
            finished.insert(own);
            way.pop();
            continue;
        };
        if on_the_way.contains(&awaited) {
            let circle = way.iter().map(|(one, _)| cluster.key(one)).skip_while(|one| *one != awaited);
            let names: Vec<_> = circle.map(|one| one.name).collect();
            let problem = format!("`dependsOn` forms a circle: {} -> {}", names.join(" -> "), awaited.name);
            findings.add_with(resource, &path, problem, |finding| finding.hint("remove one of these dependencies"));
        } else if let Some(next) = cluster.find(&awaited) {
            on_the_way.insert(awaited);
            way.push((next, cluster.dependencies(next)));
        }
    }
}
