//! The Kustomization that the Flux operator makes of a FluxInstance's `sync`.

use std::sync::Arc;

use crate::gitops::editing::{editable, text_at};
use crate::gitops::work::{Attempt, Work};
use crate::kustomization::Kustomization;
use crate::kustomization::form::Form;
use crate::resource::Resource;
use crate::vfs::loader::KUSTOMIZATION_NAMES;
use crate::yaml::Node;

pub fn generate(work: &mut Work<'_>, instance: &Resource) -> Attempt<()> {
    let Some(sync) = instance.body().dig(&["spec", "sync"]) else { return Ok(()) };
    let text = |text: &str| Node::string(text, sync.span);
    let map = |entries: Vec<(&str, Node)>| Node::map_of(entries, sync.span);
    let namespace = text(instance.id().stored_namespace());
    let name = sync.get("name").unwrap_or(&namespace).clone();
    let source = map(vec![("kind", text_at(sync, &["kind"]).node()), ("name", name.clone())]);
    let spec = map(vec![
        ("interval", text("10m0s")),
        ("path", text_at(sync, &["path"]).node()),
        ("prune", Node::plain("true", sync.span)),
        ("sourceRef", source),
    ]);
    let mut implied = Resource::new(map(vec![
        ("apiVersion", text("kustomize.toolkit.fluxcd.io/v1")),
        ("kind", text("Kustomization")),
        ("metadata", map(vec![("name", name), ("namespace", namespace.clone())])),
        ("spec", spec),
    ]));
    implied.deployed.has_unknowns = instance.deployed.has_unknowns;

    // The other patches are for Flux's own components.
    let patches = instance.body().items_at(&["spec", "kustomize", "patches"]).iter();
    let mut edited = editable(&Node::null(sync.span), false);
    edited.append("patches", patches.filter(|patch| patch.text_at(&["target", "kind"]) == "Kustomization").cloned());
    let composer = work.repositories.composer();
    let kustomization = Kustomization::decode(&edited, composer.loader().working_directory(), KUSTOMIZATION_NAMES[0])?;
    work.member.generated = composer.run(&kustomization, vec![Arc::new(implied)])?.resources;
    Ok(())
}
