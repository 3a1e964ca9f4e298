//! What a controller does with a resource that has changed in a way that cannot be applied, or that has left git.

use crate::k8s::argo::FINALIZER;
use crate::resource::Resource;
use crate::resource::deployed::Applier;

/// With these go the things in them, or their data.
const HOLDERS: [&str; 4] = ["Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"];
const FLUX: &str = "kustomize.toolkit.fluxcd.io";
const FLUX_OPERATOR: &str = "fluxcd.controlplane.io";

/// How a change to a field that cannot change reaches the cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    /// It is applied, and refused.
    InPlace,
    /// Argo CD sends the whole object, which is refused too unless the sync is forced.
    Replaced,
    /// The object is deleted, and made anew.
    Recreated,
    /// The controller leaves the object alone.
    Never,
}

/// Why a resource stays in the cluster though git no longer has it.
pub type Kept = &'static str;

pub fn holds_data(kind: &str) -> bool {
    HOLDERS.contains(&kind)
}

/// The name and namespace of the HelmRelease whose chart made it. Helm applies that, and not the release's own build.
pub fn release_of(resource: &Resource) -> Option<(&str, &str)> {
    resource.label("helm.toolkit.fluxcd.io/name").zip(resource.label("helm.toolkit.fluxcd.io/namespace"))
}

pub fn is_kept_by_helm(resource: &Resource) -> bool {
    resource.annotation("helm.sh/resource-policy").is_some_and(|policy| policy.text() == "keep")
}

/// Where no controller is known to apply the resource, the annotations of each count.
pub fn update(resource: &Resource) -> Update {
    let owner = resource.deployed.owner.as_deref();
    let declaration = owner.and_then(|owner| owner.declaration.as_deref());
    match owner.map_or(Applier::Person, |owner| owner.applier) {
        _ if release_of(resource).is_some() && resource.annotation("helm.sh/hook").is_some() => Update::Recreated,
        _ if release_of(resource).is_some() => Update::InPlace,
        Applier::Flux { .. } => by_flux(resource, declaration),
        Applier::FluxOperator => {
            let is_forced = |own: &Resource| own.has_switch(&format!("{FLUX_OPERATOR}/force"), "enabled");
            if is_forced(resource) || declaration.is_some_and(is_forced) { Update::Recreated } else { Update::InPlace }
        }
        Applier::ArgoCd => by_argo(resource, declaration),
        Applier::Person => match by_flux(resource, None) {
            Update::InPlace => by_argo(resource, None),
            update => update,
        },
    }
}

fn by_flux(resource: &Resource, kustomization: Option<&Resource>) -> Update {
    if resource.is_skipped_by_flux() || resource.has_switch(&format!("{FLUX}/ssa"), "IfNotPresent") {
        Update::Never
    } else if resource.has_switch(&format!("{FLUX}/force"), "enabled")
        || kustomization.is_some_and(|own| own.body().is_true_at(&["spec", "force"]))
    {
        Update::Recreated
    } else {
        Update::InPlace
    }
}

fn by_argo(resource: &Resource, application: Option<&Resource>) -> Update {
    let has = |name| resource.sync_option(application, name) == Some("true");
    match resource.hook() {
        Some("Skip") => Update::Never,
        Some(hook) if hook != "crd-install" => Update::Recreated,
        _ if has("Force") => Update::Recreated,
        _ if has("Replace") => Update::Replaced,
        _ => Update::InPlace,
    }
}

/// For a resource that has left a build which is still there. `declaration` is as it is now.
pub fn kept_when_removed(resource: &Resource, declaration: &Resource) -> Option<Kept> {
    if !declaration.is_application() {
        let prunes = !declaration.is_flux_kustomization() || declaration.body().is_true_at(&["spec", "prune"]);
        return kept_by_own_wish(resource, declaration).or((!prunes).then_some("its Kustomization does not prune"));
    }
    let automated = declaration.body().dig(&["spec", "syncPolicy", "automated"]);
    let setting = |key| automated.and_then(|own| own.get(key)?.as_boolean());
    if resource.sync_option(Some(declaration), "Prune") == Some("false") {
        Some("it has the sync option Prune=false")
    } else if setting("prune") != Some(true) || setting("enabled") == Some(false) {
        Some("its Application prunes only if someone asks for that in a sync")
    } else {
        None
    }
}

/// For a resource whose `declaration` is deleted from the cluster.
pub fn kept_when_deleted(resource: &Resource, declaration: &Resource) -> Option<Kept> {
    if declaration.is_application() {
        let finalizers = declaration.body().items_at(&["metadata", "finalizers"]);
        return if !finalizers.iter().any(|own| own.text().split('/').next() == Some(FINALIZER)) {
            Some("its Application is deleted without its resources")
        } else if resource.sync_option(Some(declaration), "Delete") == Some("false") || is_kept_by_helm(resource) {
            Some("it is marked to outlive its Application")
        } else {
            (resource.id().kind == "CustomResourceDefinition").then_some("Argo CD deletes no CRD with its Application")
        };
    }
    let deletes = match declaration.body().text_at(&["spec", "deletionPolicy"]) {
        _ if !declaration.is_flux_kustomization() => true,
        _ if declaration.body().is_true_at(&["spec", "suspend"]) => false,
        "" | "MirrorPrune" => declaration.body().is_true_at(&["spec", "prune"]),
        policy => policy != "Orphan",
    };
    kept_by_own_wish(resource, declaration)
        .or((!deletes).then_some("its Kustomization is deleted without its resources"))
}

/// `declaration` is a Kustomization or a ResourceSet.
fn kept_by_own_wish(resource: &Resource, declaration: &Resource) -> Option<Kept> {
    let is_flux = declaration.is_flux_kustomization();
    let switch = format!("{}/prune", if is_flux { FLUX } else { FLUX_OPERATOR });
    (resource.has_switch(&switch, "disabled") || (is_flux && resource.is_skipped_by_flux()))
        .then_some("it is marked not to be pruned")
}
