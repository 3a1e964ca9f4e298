//! What goes wrong between the builds of a cluster, or in a controller.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings, Rule};
use crate::analysis::cluster_view::{AppliedBuild, Dependency};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::k8s::{Id, ObjectKey};
use crate::resource::Resource;
use crate::resource::deployed::{Applier, VariableState};
use crate::yaml::FieldPath;

pub const UNDEFINED_VARIABLE: Rule = Rule::new(
    RuleName::UndefinedVariable,
    Severity::Error,
    "A `${NAME}` with no default that nothing in its Flux Kustomization's `postBuild` can define. Flux 1.9 and later refuse the build, and earlier releases put in empty text.",
    undefined_variables,
)
.despite_unknowns();

pub const BROKEN_DEPENDENCY: Rule = Rule::new(
    RuleName::BrokenDependency,
    Severity::Error,
    "A `dependsOn` of a Kustomization or HelmRelease that names nothing in the cluster, or forms a circle. Flux waits for ever. A missing name is only a warning if a build that could hold it was not built.",
    dependencies,
);

pub const NOT_DECRYPTED: Rule = Rule::new(
    RuleName::NotDecrypted,
    Severity::Error,
    "A Secret that SOPS has encrypted, in a Flux Kustomization without `decryption`. Flux refuses to apply it.",
    not_decrypted,
)
.despite_unknowns();

pub const SHARED_RESOURCE: Rule = Rule::new(
    RuleName::SharedResource,
    Severity::Warning,
    "A resource that two builds of one cluster apply. They overwrite each other, and either may prune it.",
    shared_resources,
);

/// The main command only warns of what released pipelines did not fail on.
fn unless_advisory(context: &Context<'_>, finding: Diagnostic) -> Diagnostic {
    if context.options.is_advisory { finding.into_warning() } else { finding }
}

fn undefined_variables(context: &Context<'_>, findings: &mut Findings) {
    for resource in &context.cluster.resources {
        let mut seen = FxHashSet::default();
        for used in resource.deployed.variables.iter().filter(|used| used.state == VariableState::Undefined) {
            if !seen.insert(&used.name) {
                continue;
            }
            let name = resource.shown_name(used).unwrap_or("...");
            findings.add_with(resource, &used.path, format!("nothing defines the variable ${{{name}}}"), |finding| {
                let fix = format!("define it under postBuild, give it a default as in ${{{name}:=value}}, or write $${{{name}}} to keep the text");
                unless_advisory(context, finding.hint(fix))
            });
        }
    }
}

fn not_decrypted(context: &Context<'_>, findings: &mut Findings) {
    for AppliedBuild { owner, resources } in context.cluster.builds() {
        let Applier::Flux { spec, decrypts: false } = owner.applier else { continue };
        for secret in resources.iter().filter(|resource| resource.id().is_core("Secret") && resource.is_encrypted()) {
            let problem = "is encrypted, and its Kustomization does not decrypt";
            findings.add_with(secret, &FieldPath::of(&["sops"]), problem, |finding| {
                unless_advisory(
                    context,
                    finding.related(spec, "this has no `decryption`").hint("add `decryption: {provider: sops}` there"),
                )
            });
        }
    }
}

fn shared_resources(context: &Context<'_>, findings: &mut Findings) {
    let mut first_copies = FxHashMap::default();
    for AppliedBuild { owner, resources } in context.cluster.builds() {
        for resource in resources {
            // The server completes a `generateName`, and Helm makes a hook anew for each run.
            if resource.body().dig(&["metadata", "name"]).is_none() || resource.annotation("helm.sh/hook").is_some() {
                continue;
            }
            let (first, first_owner) = *first_copies.entry(context.cluster.key(resource)).or_insert((resource, owner));
            if first_owner.build == owner.build {
                continue;
            }
            let problem = format!("both {} and {} apply it", first_owner.build, owner.build);
            findings.add_with(resource, &FieldPath::of(&["metadata", "name"]), problem, |finding| {
                let finding = finding.hint("leave it to one of them");
                if first.span() == resource.span() { finding } else { finding.related(first.span(), "the other copy") }
            });
        }
    }
}

fn dependencies(context: &Context<'_>, findings: &mut Findings) {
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
                if is_certain { unless_advisory(context, finding) } else { finding.into_warning() }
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
            findings.add_with(resource, &path, problem, |finding| {
                unless_advisory(context, finding.hint("remove one of these dependencies"))
            });
        } else if let Some(next) = cluster.find(&awaited) {
            on_the_way.insert(awaited);
            way.push((next, cluster.dependencies(next)));
        }
    }
}
