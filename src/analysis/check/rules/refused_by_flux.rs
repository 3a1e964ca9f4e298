//! What kubectl would apply, and Flux does not: Flux has no default namespace.

use super::{Context, Findings, Rule};
use crate::analysis::cluster_view::AppliedBuild;
use crate::base::diagnostic::Severity;
use crate::k8s::{Id, Scope};
use crate::resource::Resource;
use crate::resource::deployed::Applier;
use crate::yaml::{FieldPath, Node, Step};

pub const RULE: Rule = Rule {
    name: "refused-by-flux",
    severity: Severity::Error,
    description: "A resource or a health check of a Flux Kustomization that has no namespace, though its kind needs one. Flux has no default for either.",
    traits: &[],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let needs_namespace =
        |id: &Id| id.namespace.is_empty() && context.cluster.schemas.scope(id) == Some(Scope::Namespaced);
    for AppliedBuild { owner, resources } in context.cluster.builds() {
        let Applier::Flux { spec, .. } = owner.applier else { continue };
        for resource in resources.iter().filter(|one| needs_namespace(one.id()) && !one.is_skipped_by_flux()) {
            if !may_get_target_namespace(resource) {
                let problem = "has no namespace, and Flux has no default one";
                findings.add_with(resource, &FieldPath::of(&["metadata", "name"]), problem, |finding| {
                    let fix = "give it a `namespace`, or give its Kustomization a `targetNamespace`";
                    finding.related(spec, "this has no `targetNamespace`").hint(fix)
                });
            }
        }
    }
    for kustomization in context.cluster.resources.iter().filter(|resource| resource.is_flux_kustomization()) {
        // With `wait`, Flux does not read them. A parked one may yet get that from a parent's patch.
        let waits = kustomization.body().is_true_at(&["spec", "wait"]);
        if waits || kustomization.deployed.owner.is_none() {
            continue;
        }
        for (at, check) in kustomization.body().items_at(&["spec", "healthChecks"]).iter().enumerate() {
            let [kind, name, namespace] = ["kind", "name", "namespace"].map(|key| check.text_at(&[key]));
            let id = Id::new(check.get("apiVersion").map_or("apps/v1", Node::text), kind, name, namespace);
            if needs_namespace(&id) {
                let path = FieldPath::of(&["spec", "healthChecks"]).join(Step::Index(at));
                let problem = format!("the health check of {id} has no namespace, so it never passes");
                findings.add(kustomization, &path, problem, "add `namespace`; `targetNamespace` does not reach it");
            }
        }
    }
}

/// Whether a parent that we could not follow has a patch that sets one.
fn may_get_target_namespace(resource: &Resource) -> bool {
    let path = FieldPath::of(&["spec", "targetNamespace"]);
    resource.deployed.patched_fields.as_ref().is_some_and(|fields| fields.has("Kustomization", &path))
}
