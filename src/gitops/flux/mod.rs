//! A Flux Kustomization, built as kustomize-controller builds it.
//!
//! `source` finds the files, the Kustomization's `spec` is merged into their kustomization, and `substitute` fills
//! in the variables afterwards. `release` renders the HelmReleases of any build. It must not know of Argo CD, or of
//! the order of builds.

mod artifact;
mod controller;
mod expression;
mod includes;
pub mod instance;
pub mod patched_fields;
pub mod release;
pub mod resource_set;
mod source;
mod substitute;
mod unmade;
mod variables;

use std::path::Path;

use super::editing::{self, editable, ensure_known, text_at};
use super::repositories::SourceTree;
use super::work::{Attempt, Work, not_built};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::paths;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::declared::Unmade;
use crate::kustomization::Kustomization;
use crate::kustomization::form::Form;
use crate::resource::Resource;
use crate::resource::deployed::VariableState;
use crate::vfs::loader::{Directory, KUSTOMIZATION_NAMES};
use crate::vfs::walk::{Visit, Walk};
use crate::yaml::{Node, json};

const LACKS_PARTS: &str = "its source includes other repositories";

pub fn build(work: &mut Work<'_>, declaration: &Resource) -> Attempt<()> {
    let spec = declaration.body().get("spec").unwrap_or(declaration.body());
    if let Some(remote) = spec.get("kubeConfig") {
        work.member.destination = format!("{} {}", declaration.id().namespace, json::compact(remote));
    }
    ensure_known(declaration, spec, &["sourceRef", "path", "components"])?;
    let source = source::find(work, spec.get("sourceRef").unwrap_or(spec), declaration.id().stored_namespace(), &[]);
    // It depends on its variables even if it cannot be made.
    let source = source.inspect_err(|_| _ = variables::of(work, declaration, spec))?;
    let tree = work.open(&source.tree);
    let path = text_at(spec, &["path"]);
    let shown = paths::clean(&tree.root.join(path.text().trim_start_matches('/')));
    work.member.path = Some(tree.loader().real_path(&shown));
    let directory = tree.directory(&path);
    let built = directory
        .clone()
        .and_then(|directory| tree.composer.run(&kustomization(&tree, &directory, Some(spec))?, vec![]));
    if built.as_ref().is_err_and(|fault| !(fault.is(RuleName::Remote) || fault.is_failed_download()))
        && source.absent_parts.is_empty()
    {
        let trace = |directory| unmade::trace(work.repositories.composer().loader(), &tree, &directory, spec);
        work.member.facts.unmade = Some(directory.clone().map_or(Unmade::NoDirectory, trace));
    }
    let mut rendering = match built {
        Err(fault) if fault.is(RuleName::MissingFile) && !source.absent_parts.is_empty() => {
            return not_built(LACKS_PARTS);
        }
        Err(fault) if fault.is(RuleName::Helm) => {
            let refusal = Diagnostic::error(RuleName::Helm, fault.span, &fault.message);
            return Err(refusal.hint("Flux does not run `helmCharts`; write a HelmRelease").into());
        }
        built => built?,
    };
    let lists_its_files = directory.is_ok_and(|directory| tree.loader().kustomization_names(&directory).is_empty());
    if lists_its_files && source.absent_parts.iter().any(|part| tree.root.join(part).starts_with(&shown)) {
        work.settle(not_built::<()>(LACKS_PARTS));
    }
    rendering.resources.retain(|resource| {
        !(resource.id().group == "kustomize.config.k8s.io" && resource.id().kind == "Kustomization")
    });
    // Parents hand such patches to all their children, most of which have nothing that they fit.
    let blanket: Vec<_> =
        spec.items_at(&["patches"]).iter().filter(|patch| patch.dig(&["target", "name"]).is_none()).collect();
    let is_blanket = |span| blanket.iter().any(|patch| patch.any(&|part| part.span == span));
    rendering.warnings.retain(|warning| !(warning.is(RuleName::NoTarget) && is_blanket(warning.span)));
    if let Some(mut variables) = variables::of(work, declaration, spec)? {
        let (written, secrets) = (rendering.resources.clone(), &tree.loader().sources().secrets);
        substitute::all(&mut rendering.resources, &variables, secrets)?;
        // Few builds need to know the controller, and one that asks may have to be made again.
        let mut uses = rendering.resources.iter().flat_map(|resource| &resource.deployed.variables);
        if uses.any(|used| used.state == VariableState::Undefined) && controller::is_lenient(work) {
            (variables.is_lenient, rendering.resources) = (true, written);
            substitute::all(&mut rendering.resources, &variables, secrets)?;
        }
    }
    editing::stamp_for_flux(&mut rendering.resources, declaration)?;
    work.member.rendering = Some(rendering);
    Ok(())
}

/// The one in `directory`, or else the one that Flux generates, with `spec` merged into it.
pub fn kustomization(tree: &SourceTree, directory: &Directory, spec: Option<&Node>) -> Result<Kustomization> {
    let nothing = Node::null(Span::NONE);
    let (spec, loader) = (spec.unwrap_or(&nothing), tree.loader());
    let place = spec.get("path").unwrap_or(spec);
    let (mut edited, file_name) = if loader.kustomization_names(directory).is_empty() {
        let mut generated = editable(&Node::null(place.span), false);
        generated.append("resources", manifests_below(tree, &directory.path, place.span)?);
        (generated, KUSTOMIZATION_NAMES[0])
    } else {
        let (document, file_name) = Kustomization::document(loader, directory, place.span)?;
        (editable(&document, false), file_name)
    };
    if edited.field_items("resources").is_empty() {
        // Flux adds this so that kustomize does not refuse the file as empty.
        edited.override_field(
            "buildMetadata",
            Some(&Node::list(vec![Node::string("originAnnotations", place.span)], place.span)),
        );
    }
    edited.override_field("namespace", spec.get("targetNamespace"));
    for key in ["namePrefix", "nameSuffix", "buildMetadata"] {
        edited.override_field(key, spec.get(key));
    }
    merge_patches_and_images(&mut edited, spec);
    let is_wanted = |component: &&Node| {
        !spec.is_true_at(&["ignoreMissingComponents"]) || loader.resolve(directory, Path::new(component.text())).is_ok()
    };
    edited.append("components", spec.items_at(&["components"]).iter().filter(is_wanted).cloned());
    Kustomization::decode(&edited, directory.clone(), file_name)
}

/// `spec` is that of a Kustomization, or a post-renderer's `kustomize`.
fn merge_patches_and_images(edited: &mut Node, spec: &Node) {
    edited.append("patches", spec.items_at(&["patches"]).iter().cloned());
    for image in spec.items_at(&["images"]) {
        edited.change_named("images", image.text_at(&["name"]), |own| {
            let sets_version = ["newTag", "digest"].iter().any(|key| !image.text_at(&[key]).is_empty());
            let is_replaced =
                |key: &str| image.get(key).is_some() || (sets_version && matches!(key, "newTag" | "digest"));
            let kept = own.entries().iter().filter(|(key, _)| !is_replaced(key));
            *own = Node::map_of(kept.chain(image.entries()).cloned(), image.span);
        });
    }
}

/// Every YAML file, and every directory that has a kustomization of its own.
fn manifests_below(tree: &SourceTree, top: &Path, span: Span) -> Result<Vec<Node>> {
    let (mut walk, mut found) = (Walk::new(tree.loader(), top), vec![]);
    while let Some(visit) = walk.next() {
        match visit {
            Visit::Enter(path) if KUSTOMIZATION_NAMES.iter().any(|name| walk.holds(name)) => {
                walk.skip_directory();
                found.push(path);
            }
            Visit::File(path) if path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml") => {
                found.push(path)
            }
            Visit::Unreadable(_, fault) | Visit::AbsentSubmodule(_, fault) => return Err(Diagnostic::at(fault, span)),
            _ => {}
        }
    }
    Ok(found.iter().map(|path| Node::string(format!("./{}", paths::display(path, top)), span)).collect())
}
