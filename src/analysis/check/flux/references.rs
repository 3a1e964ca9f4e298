//! Which of Flux's kinds names which, and in what namespace. One more reference costs a row.

use crate::analysis::cluster_view::ClusterView;
use crate::k8s::{Id, ObjectKey};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

/// What the holder of a reference wants of its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It waits until the target is ready.
    Dependency,
    /// It is made from the target, which must be ready.
    Source,
    /// It is not ready until the target is.
    HealthCheck,
    /// It reads the target, and cannot work without.
    Input,
    /// Like `Input`, for what is as often made by hand or by another tool as it is in git.
    Setting,
    /// It hears of the target, or tells it. Nothing fails without.
    Subject,
}

use Purpose::{Dependency, HealthCheck, Input, Setting, Source, Subject};

/// The holders' kinds, the path from `spec` with `*` for each item of a list, the target's kind if the reference
/// gives none, and the purpose. The target is in the holder's namespace unless the reference has one of its own.
const TABLE: &[(&str, &str, &str, Purpose)] = &[
    ("Kustomization", "dependsOn.*", "Kustomization", Dependency),
    ("HelmRelease", "dependsOn.*", "HelmRelease", Dependency),
    ("ResourceSet", "dependsOn.*", "", Dependency),
    ("Kustomization HelmChart", "sourceRef", "", Source),
    ("HelmRelease", "chart.spec.sourceRef", "", Source),
    ("HelmRelease", "chartRef", "", Source),
    ("GitRepository", "include.*.repository", "GitRepository", Source),
    ("ArtifactGenerator", "sources.*", "", Source),
    ("Kustomization", "healthChecks.*", "", HealthCheck),
    ("HelmRelease", "valuesFrom.*", "", Input),
    ("ImagePolicy", "imageRepositoryRef", "ImageRepository", Input),
    ("ImageUpdateAutomation", "sourceRef", "GitRepository", Input),
    ("Alert", "providerRef", "Provider", Input),
    ("ResourceSet", "inputsFrom.*", "ResourceSetInputProvider", Input),
    ("Kustomization", "postBuild.substituteFrom.*", "", Setting),
    ("Kustomization", "decryption.secretRef", "Secret", Setting),
    ("Kustomization HelmRelease", "kubeConfig.secretRef", "Secret", Setting),
    (
        "Bucket GitRepository HelmRepository ImageRepository OCIRepository Provider Receiver",
        "secretRef",
        "Secret",
        Setting,
    ),
    ("Alert", "eventSources.*", "", Subject),
    ("Receiver", "resources.*", "", Subject),
];

/// The groups of the kinds that a reference may name without an `apiVersion`.
const GROUPS: [(&str, &str); 9] = [
    ("", "ConfigMap Secret"),
    ("apps", "DaemonSet Deployment ReplicaSet StatefulSet"),
    ("fluxcd.controlplane.io", "FluxInstance ResourceSet ResourceSetInputProvider"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("image.toolkit.fluxcd.io", "ImagePolicy ImageRepository ImageUpdateAutomation"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("notification.toolkit.fluxcd.io", "Alert Provider Receiver"),
    ("source.extensions.fluxcd.io", "ArtifactGenerator"),
    ("source.toolkit.fluxcd.io", "Bucket ExternalArtifact GitRepository HelmChart HelmRepository OCIRepository"),
];

/// One name in one of Flux's resources.
pub struct Reference<'a> {
    pub holder: &'a Resource,
    /// To the map that has the name.
    pub path: FieldPath,
    pub written: &'a Node,
    pub target: ObjectKey,
    pub purpose: Purpose,
}

pub fn group_of(kind: &str) -> Option<&'static str> {
    GROUPS.iter().find(|(_, kinds)| kinds.split(' ').any(|known| known == kind)).map(|(group, _)| *group)
}

pub fn is_of_flux(group: &str) -> bool {
    group.ends_with(".fluxcd.io") || group == "fluxcd.controlplane.io"
}

/// Those that must lead somewhere in this cluster. One that is optional, malformed or not known is left out.
pub fn references<'a>(holder: &'a Resource, cluster: &ClusterView) -> Vec<Reference<'a>> {
    let (id, mut found) = (holder.id(), vec![]);
    let Some(spec) = holder.body().get("spec").filter(|_| is_of_flux(&id.group)) else { return found };
    // `wait` takes the place of the health checks, and with `kubeConfig` they are made in another cluster.
    let skips_health_checks = spec.is_true_at(&["wait"]) || spec.get("kubeConfig").is_some();
    for &(holders, fields, kind, purpose) in TABLE {
        if !holders.split(' ').any(|known| known == id.kind) || (purpose == HealthCheck && skips_health_checks) {
            continue;
        }
        for (path, written) in each_at(spec, fields) {
            let is_optional = written.is_true_at(&["optional"]);
            if let Some(target) = target(holder, written, (kind, purpose), cluster).filter(|_| !is_optional) {
                found.push(Reference { holder, path, written, target, purpose });
            }
        }
    }
    found
}

fn each_at<'a>(spec: &'a Node, fields: &str) -> Vec<(FieldPath, &'a Node)> {
    let mut reached = vec![(FieldPath::of(&["spec"]), spec)];
    for field in fields.split('.') {
        let is_wanted = |step: &Step| if let Step::Key(key) = step { key == field } else { field == "*" };
        let mut below = vec![];
        for (path, node) in reached {
            below
                .extend(node.steps().filter(|(step, _)| is_wanted(step)).map(|(step, child)| (path.join(step), child)));
        }
        reached = below;
    }
    reached
}

fn target(
    holder: &Resource,
    written: &Node,
    (kind, purpose): (&str, Purpose),
    cluster: &ClusterView,
) -> Option<ObjectKey> {
    let given = |key| written.get(key).and_then(Node::as_string).filter(|text| !text.is_empty());
    let (kind, name) = (given("kind").unwrap_or(kind), given("name").filter(|name| *name != "*")?);
    let namespace = match purpose {
        HealthCheck => given("namespace").unwrap_or_default(),
        _ => given("namespace").unwrap_or(holder.id().stored_namespace()),
    };
    let version = given("apiVersion").map(str::to_owned).or_else(|| Some(format!("{}/v1", group_of(kind)?)))?;
    let id = Id::new(&version, kind, name, namespace);
    let key = cluster.schemas.key(&id);
    let is_placed = !namespace.is_empty() || key.namespace.is_empty();
    let is_known = ![kind, name, namespace].iter().any(|text| holder.is_unknown_text(text));
    (is_placed && is_known && !kind.is_empty()).then_some(key)
}
