//! What the server takes as an object on its own, and refuses in the way or in the company in which it is sent.
//!
//! `size` and `pairs` each hold one kind of fault. A finding that rests on an assumed way of applying is a warning.

mod pairs;
mod size;

use super::{Context, Findings, Rule, Trait};
use crate::analysis::check::applying::{Apply, Way};
use crate::analysis::check::repeated_keys;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::source::Span;
use crate::k8s::Id;
use crate::resource::{Resource, labelled};
use crate::yaml::FieldPath;

pub const RULE: Rule = Rule {
    name: "refused-by-apply",
    severity: Severity::Error,
    description: "What fails in [the apply](admission.md#the-apply): a resource that is too large for client-side apply or for etcd, a repeated list key under server-side apply, `generateName`, a resource that one build defines twice, and two that cannot both exist. Only a warning where the way of applying is assumed.",
    traits: &[Trait::Conclusive, Trait::DespiteUnknowns, Trait::AcrossBuilds, Trait::OverlayMayMend],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let applied: Vec<_> = context.cluster.resources.iter().map(|own| &**own).filter(|own| own.is_applied()).collect();
    for &resource in &applied {
        let way = Way::of(resource, context.options);
        size::check(resource, way, &context.cluster.schemas, findings);
        if way.apply != Apply::Whole && resource.hook().is_none() && Id::name_key(resource.body()) == "generateName" {
            let (path, problem) =
                (FieldPath::of(&["metadata", "generateName"]), "has no name, so it can be created but not applied");
            findings.add_with(resource, &path, problem, |finding| {
                as_certain_as(way, resource, finding.hint("give it a name, or send it with `kubectl create`"))
            });
        }
        if way.apply == Apply::ServerSide {
            repeats(resource, way, findings);
        }
    }
    pairs::check(&applied, context, findings);
}

fn repeats(resource: &Resource, way: Way, findings: &mut Findings) {
    for repeat in repeated_keys::find(resource) {
        let problem = format!(
            "{} repeats an earlier one, which server-side apply refuses",
            labelled(resource.body(), &repeat.path)
        );
        findings.add_with(resource, &repeat.path, problem, |finding| {
            as_certain_as(
                way,
                resource,
                finding.related(repeat.earlier.span, "the earlier one").hint("remove one of them"),
            )
        });
    }
}

/// Also says who applies it.
fn as_certain_as(way: Way, resource: &Resource, finding: Diagnostic) -> Diagnostic {
    match resource.deployed.owner.as_ref().and_then(|owner| owner.declaration.as_ref()) {
        Some(declaration) if way.is_known => {
            finding.related(declaration.span(), format!("{} applies it", declaration.id()))
        }
        _ if way.is_known => finding,
        _ => finding.related(Span::NONE, "how it is applied is assumed: see --apply").into_warning(),
    }
}
