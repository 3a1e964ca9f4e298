//! Names that Flux has fixed, and the ways in which it is installed from git.

use super::Id;
use crate::yaml::Node;

/// Flux's installer gives this name to its namespace and directory, and to its first source and Kustomization, which
/// no file need hold.
pub const BOOTSTRAP: &str = "flux-system";
/// The operator's chart that makes a FluxInstance of its values, and so the usual name of its release.
pub const INSTANCE_RELEASE: &str = "flux-instance";

/// What one resource says of the Flux that it installs.
pub struct Installation<'a> {
    /// A version, or a range of them. It may be empty.
    pub version: &'a str,
    /// Whether that is kustomize-controller's own, and not that of the whole of Flux.
    pub is_of_controller: bool,
    /// The part that would hold the controller's flags.
    pub settings: &'a Node,
}

impl<'a> Installation<'a> {
    /// `None` for a resource that installs no kustomize-controller.
    pub fn of(id: &Id, body: &'a Node) -> Option<Self> {
        let spec = body.get("spec")?;
        let of_flux = |version, settings| Some(Self { version, is_of_controller: false, settings });
        match id.kind.as_str() {
            "Deployment" => spec.items_at(&["template", "spec", "containers"]).iter().find_map(|container| {
                let (_, version) = container.text_at(&["image"]).split_once("/kustomize-controller")?;
                Some(Self { version: version.trim_start_matches(':'), is_of_controller: true, settings: container })
            }),
            "FluxInstance" => of_flux(spec.text_at(&["distribution", "version"]), spec),
            "HelmRelease" if id.name == INSTANCE_RELEASE => {
                let instance = spec.dig(&["values", "instance"])?;
                of_flux(instance.text_at(&["distribution", "version"]), instance)
            }
            "OCIRepository" if spec.text_at(&["url"]).ends_with("/fluxcd/flux-manifests") => {
                of_flux(spec.text_at(&["ref", "tag"]), spec)
            }
            _ => None,
        }
    }
}

/// The kind, namespace and name that `reference` means from a resource in `namespace`.
pub fn named<'a>(reference: &'a Node, namespace: &'a str) -> (&'a str, &'a str, &'a str) {
    let given = Some(reference.text_at(&["namespace"])).filter(|given| !given.is_empty());
    (reference.text_at(&["kind"]), given.unwrap_or(namespace), reference.text_at(&["name"]))
}
