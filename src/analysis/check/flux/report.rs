//! Reports the references that lead nowhere. Git need not hold all that a cluster has, so few are certain at once.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::references::{Purpose, Reference, is_of_flux, references};
use super::targets::Targets;
use crate::analysis::check::Findings;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::suggest;
use crate::build::declared::DeclaredBuild;
use crate::k8s::ObjectKey;
use crate::yaml::{Node, Step, Text};

/// A name that is not there is compared with no more than this many.
const MOST_COMPARED: usize = 500;

/// How likely git is to hold a target that the cluster has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InGit {
    Always,
    Usually,
    Sometimes,
}

/// What suggests that a name is a mistake.
enum Clue {
    /// The name that was meant.
    Slip(String),
    OtherNamespace(Text),
}

/// For each reference whose purpose `is_wanted`.
pub fn report_missing(targets: &Targets<'_>, findings: &mut Findings, is_wanted: fn(Purpose) -> bool) {
    let cluster = targets.cluster;
    let listed = cluster.declared.iter().filter(|build| build.facts.has_listed_source);
    let listed: FxHashSet<_> = listed.filter_map(|build| Some(cluster.key(build.declaration.as_ref()?))).collect();
    let (is_fragment, mut doubted) = (targets.is_fragment(), FxHashSet::default());
    for reference in cluster.resources.iter().flat_map(|holder| references(holder, cluster)) {
        let Reference { holder, path, target, purpose, .. } = &reference;
        if !is_wanted(*purpose) || targets.has(target) {
            continue;
        }
        let is_listed = *purpose == Purpose::Source && listed.contains(&cluster.key(holder));
        let is_made_by_others = targets.may_be_made_by_others(target);
        let in_git = match *purpose {
            _ if is_listed || is_made_by_others || target.kind == "Secret" => InGit::Sometimes,
            Purpose::Setting => InGit::Sometimes,
            _ if is_of_flux(&target.group) => InGit::Always,
            _ => InGit::Usually,
        };
        let unmade = targets.unmade_holders(target);
        if is_likely_in(&unmade, &reference) {
            continue;
        }
        // Credentials often have one name in every namespace, so it says nothing that another one has them.
        let is_expected_elsewhere = is_listed || is_made_by_others || path.last() == Some(&Step::key("secretRef"));
        let clue = clue(targets, target).filter(|clue| matches!(clue, Clue::Slip(_)) || !is_expected_elsewhere);
        let possible_holder = unmade.iter().find(|build| !waits_for(build, &reference));
        let may_be_unmade = is_fragment || possible_holder.is_some();
        let is_whole = cluster.is_rooted || *purpose == Purpose::Dependency;
        let breaks = *purpose != Purpose::Subject && !holder.body().is_true_at(&["spec", "suspend"]);
        let severity = severity(in_git, clue.as_ref(), is_whole, may_be_unmade);

        let problem = problem(&reference);
        let is_error = severity == Some(Severity::Error) && breaks;
        // A doubt is about the target, so it is raised once however many name that.
        if is_error || (severity.is_some() && (clue.is_some() || doubted.insert(target.clone()))) {
            let fix = fix(targets, target, clue.as_ref());
            let complete = |finding: Diagnostic| match possible_holder.filter(|_| clue.is_none()) {
                _ if is_error => finding.hint(fix),
                Some(build) => {
                    finding.into_warning().hint(format!("{fix}\nor {} holds it, which was not built", build.name))
                }
                None => finding.into_warning().hint(fix),
            };
            findings.add_with(holder, &path.key("name"), &problem, complete);
        }
        if !is_error && breaks && !is_made_by_others {
            findings.add_if_removed((holder, &path.key("name")), &problem, target, unmade);
        }
    }
}

/// `is_whole` if the files are those of the whole cluster, and `may_be_unmade` if a build that we lack could hold it.
fn severity(in_git: InGit, clue: Option<&Clue>, is_whole: bool, may_be_unmade: bool) -> Option<Severity> {
    match (in_git, clue) {
        (InGit::Always, Some(_)) | (InGit::Usually, Some(Clue::Slip(_))) if is_whole => Some(Severity::Error),
        (InGit::Always, None) if is_whole => Some(if may_be_unmade { Severity::Warning } else { Severity::Error }),
        (InGit::Usually, None) if is_whole && !may_be_unmade => Some(Severity::Warning),
        (_, Some(_)) => Some(Severity::Warning),
        (_, None) => None,
    }
}

/// Whether it is to be expected in one of these builds, so that its absence only follows from their not being made.
fn is_likely_in(unmade: &[Arc<DeclaredBuild>], reference: &Reference<'_>) -> bool {
    unmade.iter().take(MOST_COMPARED).any(|build| {
        let is_own = build.declaration.as_ref().is_some_and(|own| own.id() == reference.holder.id());
        let spells_it =
            || build.facts.unmade.as_ref().is_some_and(|own| own.spells(&format!("name: {}\n", reference.target.name)));
        (is_own && reference.purpose == Purpose::HealthCheck) || spells_it()
    })
}

/// Whether Flux would apply `build` only after the holder of the reference is ready.
fn waits_for(build: &DeclaredBuild, reference: &Reference<'_>) -> bool {
    let (Some(declaration), holder) = (&build.declaration, reference.holder) else { return false };
    let is_holder = |entry: &Node| {
        let namespace = entry.get("namespace").map_or(declaration.id().stored_namespace(), Node::text);
        entry.text_at(&["name"]) == holder.id().name && namespace == holder.id().stored_namespace()
    };
    let is_own_build = declaration.id() == holder.id();
    holder.is_flux_kustomization()
        && (is_own_build || declaration.body().items_at(&["spec", "dependsOn"]).iter().any(is_holder))
}

fn clue(targets: &Targets<'_>, missing: &ObjectKey) -> Option<Clue> {
    // A generator's hash or a prefix reaches the object, and not Flux's name for it.
    let is_meant =
        |(name, first_name): &(&str, &str)| *first_name == missing.name || suggest::is_near_miss(&missing.name, name);
    let slip = targets.peers(missing).take(MOST_COMPARED).filter(is_meant).min();
    let elsewhere = targets.other_namespace(missing).cloned().map(Clue::OtherNamespace);
    elsewhere.or(slip.map(|(name, _)| Clue::Slip(name.to_owned())))
}

fn problem(Reference { path, target, purpose, .. }: &Reference<'_>) -> String {
    let ObjectKey { kind, namespace, name, .. } = target;
    let place = if namespace.is_empty() { String::new() } else { format!("{namespace}/") };
    let verb = if *purpose == Purpose::Dependency { "depends on".to_owned() } else { format!("{path} names") };
    format!("{verb} the {kind} {place}{name}, which is not in the cluster's files")
}

fn fix(targets: &Targets<'_>, missing: &ObjectKey, clue: Option<&Clue>) -> String {
    match clue {
        Some(Clue::Slip(name)) => format!("did you mean \"{name}\"?"),
        Some(Clue::OtherNamespace(other)) if missing.group.is_empty() => {
            format!("there is one in {other}, and Flux reads it only from {}", missing.namespace)
        }
        Some(Clue::OtherNamespace(other)) => format!("there is one in {other}; add `namespace: {other}`"),
        None => suggest::did_you_mean(&missing.name, targets.peers(missing).take(MOST_COMPARED).map(|(name, _)| name))
            .unwrap_or("remove it, or add what it names".to_owned()),
    }
}
