//! What goes wrong between the builds of a cluster, or in a controller.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, Findings, Rule};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::resource::Resource;
use crate::resource::deployed::VariableState;
use crate::yaml::{FieldPath, Step};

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
    for resource in context.resources {
        let mut seen = FxHashSet::default();
        for used in resource.marks.variables.iter().filter(|used| used.state == VariableState::Undefined) {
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
    for secret in context.resources.iter().filter(|resource| resource.id().is_core("Secret") && resource.is_encrypted())
    {
        if let Some(spec) = secret.marks.owner.as_ref().and_then(|owner| owner.lacks_decryption) {
            findings.add_with(
                secret,
                &FieldPath::of(&["sops"]),
                "is encrypted, and its Kustomization does not decrypt",
                |finding| {
                    unless_advisory(
                        context,
                        finding
                            .related(spec, "this has no `decryption`")
                            .hint("add `decryption: {provider: sops}` there"),
                    )
                },
            );
        }
    }
}

fn shared_resources(context: &Context<'_>, findings: &mut Findings) {
    let mut first_owners = FxHashMap::default();
    for (resource, owner) in
        context.resources.iter().filter_map(|resource| Some((resource, resource.marks.owner.as_ref()?)))
    {
        let id = resource.id();
        if resource.body().dig(&["metadata", "name"]).is_none() || resource.annotation("helm.sh/hook").is_some() {
            continue;
        }
        let (first, first_owner) =
            *first_owners.entry((&id.group, &id.kind, id.stored_namespace(), &id.name)).or_insert((resource, owner));
        if first_owner.build != owner.build {
            let problem = format!("both {} and {} apply it", first_owner.build, owner.build);
            findings.add_with(resource, &FieldPath::of(&["metadata", "name"]), problem, |finding| {
                let other = Some(first.span()).filter(|span| *span != resource.span());
                other.into_iter().fold(finding.hint("leave it to one of them"), |finding, span| {
                    finding.related(span, "the other copy")
                })
            });
        }
    }
}

/// The kind, namespace and name of something that can be waited for.
type Key<'a> = (&'a str, &'a str, &'a str);

fn key(resource: &Resource) -> Key<'_> {
    (&resource.id().kind, resource.id().stored_namespace(), &resource.id().name)
}

fn awaited(resource: &Resource) -> impl Iterator<Item = (FieldPath, Key<'_>)> {
    let (kind, namespace, _) = key(resource);
    resource.body().items_at(&["spec", "dependsOn"]).iter().enumerate().map(move |(at, entry)| {
        let given = Some(entry.text_at(&["namespace"])).filter(|given| !given.is_empty());
        (
            FieldPath::of(&["spec", "dependsOn"]).join(Step::Index(at)),
            (kind, given.unwrap_or(namespace), entry.text_at(&["name"])),
        )
    })
}

fn dependencies(context: &Context<'_>, findings: &mut Findings) {
    if !context.rendering.is_cluster {
        return;
    }
    let all: Vec<_> =
        context.resources.iter().filter(|one| one.is_flux_kustomization() || one.is_helm_release()).collect();
    let known: FxHashMap<_, _> = all.iter().map(|resource| (key(resource), &***resource)).collect();
    let is_complete =
        context.rendering.not_built.is_empty() && !all.iter().any(|one| one.is_unknown_text(&one.id().in_full()));
    for resource in &all {
        // Flux's installer makes the first Kustomization, which no file need hold.
        for (path, (kind, namespace, name)) in
            awaited(resource).filter(|(_, wanted)| !known.contains_key(wanted) && wanted.2 != "flux-system")
        {
            let peers = || all.iter().map(|other| key(other)).filter(|other| other.0 == kind);
            let fix = match peers().find(|other| other.2 == name) {
                Some((_, elsewhere, _)) => format!("there is one in {elsewhere}; add `namespace: {elsewhere}`"),
                None => suggest::did_you_mean(name, peers().map(|other| other.2))
                    .unwrap_or("remove it, or add what it names".to_owned()),
            };
            findings.add_with(
                resource,
                &path,
                format!("depends on the {kind} {namespace}/{name}, which is not in the cluster's files"),
                |finding| {
                    if is_complete {
                        unless_advisory(context, finding.hint(fix))
                    } else {
                        finding.hint(fix).into_warning()
                    }
                },
            );
        }
    }
    let mut finished = FxHashSet::default();
    all.iter().for_each(|resource| circles(context, findings, &known, resource, &mut finished));
}

/// Walks down from `top`, and reports each entry that leads back to something on the way.
fn circles<'a>(
    context: &Context<'_>,
    findings: &mut Findings,
    known: &FxHashMap<Key<'a>, &'a Resource>,
    top: &'a Resource,
    finished: &mut FxHashSet<Key<'a>>,
) {
    let (mut way, mut on_the_way) = (vec![(top, awaited(top))], FxHashSet::from_iter([key(top)]));
    while let Some((resource, entries)) = way.last_mut() {
        let resource = *resource;
        let Some((path, wanted)) = entries.next().filter(|_| !finished.contains(&key(resource))) else {
            finished.insert(key(resource));
            on_the_way.remove(&key(resource));
            way.pop();
            continue;
        };
        if on_the_way.contains(&wanted) {
            let names: Vec<_> =
                way.iter().map(|(one, _)| key(one)).skip_while(|one| *one != wanted).map(|one| one.2).collect();
            let problem = format!("`dependsOn` forms a circle: {} -> {}", names.join(" -> "), wanted.2);
            findings.add_with(resource, &path, problem, |finding| {
                unless_advisory(context, finding.hint("remove one of these dependencies"))
            });
        } else if let Some(&next) = known.get(&wanted) {
            on_the_way.insert(wanted);
            way.push((next, awaited(next)));
        }
    }
}
