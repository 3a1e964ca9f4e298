//! A namespace that is one slip away from one that the cluster has.

use rustc_hash::FxHashSet;

use super::{Context, Findings, is_near_miss};
use crate::analysis::check::flux::is_of_flux;
use crate::base::suggest::is_slip;
use crate::k8s::syntax::DNS_LABEL;
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node, Step};

const BUILT_IN: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];
/// The kinds whose fields are text or schemas.
const WITHOUT_REFERENCES: [&str; 3] = ["ConfigMap", "CustomResourceDefinition", "Secret"];
/// A name that no Namespace has is compared with no more than this many.
const MOST_COMPARED: usize = 2_000;

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    let cluster = context.cluster;
    let declarations = cluster.declared.iter().filter_map(|build| build.declaration.as_ref());
    let made = cluster.resources.iter().chain(declarations).filter_map(|resource| made_by(resource));
    let known: Vec<_> = BUILT_IN.into_iter().chain(made).collect();
    // Each name is judged once, so that one slip in a kustomization is one finding.
    let mut judged: FxHashSet<_> = known.iter().copied().collect();
    for resource in &cluster.resources {
        for_each_namespace(resource, &mut |path, written| {
            let name = written.text();
            // Some fields take patterns, such as `!kube-system`.
            if written.secret || !judged.insert(name) || !(DNS_LABEL.accepts)(name) {
                return;
            }
            let is_meant = |other: &&&str| is_near_miss(name, other) && is_slip(name, other);
            if let Some(meant) = known.iter().take(MOST_COMPARED).find(is_meant) {
                let problem = format!("the cluster has the namespace \"{meant}\", and no file makes \"{name}\"");
                findings.add(resource, path, problem, format!("did you mean \"{meant}\"?"));
            }
        });
    }
}

/// The namespace that the resource is, or has its controller create.
fn made_by(resource: &Resource) -> Option<&str> {
    let (id, body) = (resource.id(), resource.body());
    if id.is_core("Namespace") {
        Some(&id.name)
    } else if resource.creates_namespace() {
        Some(body.text_at(&["spec", "destination", "namespace"]))
    } else if resource.is_helm_release() && body.is_true_at(&["spec", "install", "createNamespace"]) {
        Some(body.text_at(&["spec", "targetNamespace"]))
    } else {
        None
    }
}

/// Its own, and those that it names. What Flux's resources refer to is left to `unresolved-reference`.
fn for_each_namespace<'a>(resource: &'a Resource, visit: &mut impl FnMut(&[Step], &'a Node)) {
    let (id, body) = (resource.id(), resource.body());
    if WITHOUT_REFERENCES.contains(&id.kind.as_str()) || is_of_flux(&id.group) {
        for path in [["metadata", "namespace"], ["spec", "targetNamespace"]].map(|keys| FieldPath::of(&keys)) {
            body.at(&path).inspect(|written| visit(&path, written));
        }
    } else {
        walk(body, &mut FieldPath::default(), visit);
    }
}

fn walk<'a>(node: &'a Node, path: &mut FieldPath, visit: &mut impl FnMut(&[Step], &'a Node)) {
    if let Some(written) = node.get("namespace") {
        visit(&path.key("namespace"), written);
    }
    let is_free_form = |key: &str| ["annotations", "labels", "matchLabels"].contains(&key);
    let is_collection = |child: &Node| child.as_scalar().is_none();
    let entries = node.entries().iter().filter(|(key, value)| is_collection(value) && !is_free_form(key));
    let items = node.items().iter().enumerate().filter(|(_, item)| is_collection(item));
    let children = entries
        .map(|(key, value)| (Step::Key(key.clone()), value))
        .chain(items.map(|(at, item)| (Step::Index(at), item)));
    for (step, child) in children {
        path.push(step);
        walk(child, path, visit);
        path.pop();
    }
}
