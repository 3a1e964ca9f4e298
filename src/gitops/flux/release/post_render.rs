//! What helm-controller does to a chart's output: the post-renderers, its own labels, and the namespace.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{namespace_of, spec_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::build::compose::Composer;
use crate::build::helm::Made;
use crate::gitops::editing::{self, editable};
use crate::gitops::flux::merge_patches_and_images;
use crate::gitops::inherited_secrets;
use crate::gitops::work::Work;
use crate::kustomization::Kustomization;
use crate::resource::Resource;
use crate::vfs::loader::KUSTOMIZATION_NAMES;
use crate::yaml::Node;

pub fn run(work: &mut Work<'_>, declaration: &Resource, Made { resources, mut warnings }: Made) -> Result<Made> {
    let (spec, composer) = (spec_of(declaration), work.repositories.composer());
    let is_hook = |made: &Arc<Resource>| made.annotation("helm.sh/hook").is_some();
    let (hooks, others): (Vec<_>, Vec<_>) = resources.into_iter().partition(is_hook);
    let taken: FxHashSet<_> = others.iter().map(|other| other.id().clone()).collect();
    let (mut resources, mut untouched) = (others, vec![]);
    let mut apart = vec![];
    for hook in hooks {
        match spec.text_at(&["postRenderStrategy"]) {
            "nohooks" => untouched.push(hook),
            // A hook may share its name with a resource, and one kustomization cannot hold both.
            _ if taken.contains(hook.id()) => apart.push(hook),
            _ => resources.push(hook),
        }
    }
    resources = kustomized(composer, spec, resources, &mut warnings)?;
    for hook in apart {
        resources.extend(kustomized(composer, spec, vec![hook], &mut vec![])?);
    }
    editing::stamp_for_flux(&mut resources, declaration)?;
    resources.extend(untouched);
    for definition in resources.iter_mut().filter(|made| made.id().kind == "CustomResourceDefinition") {
        let template = composer.loader().sources().template_of(definition.span());
        Arc::make_mut(definition).deployed.is_unowned =
            template.is_some_and(|template| !template.contains("/templates/"));
    }
    editing::fill_namespace(work, &mut resources, &namespace_of(declaration))?;
    inherited_secrets::mark((declaration, &[]), resources.iter_mut(), composer.loader().sources());
    // A patch without a name in its target is often handed to every release.
    let steps = spec.items_at(&["postRenderers"]).iter().flat_map(|step| step.items_at(&["kustomize", "patches"]));
    let blanket: Vec<_> = steps.filter(|patch| patch.dig(&["target", "name"]).is_none()).collect();
    warnings.retain(|warning| {
        !(warning.is(RuleName::NoTarget) && blanket.iter().any(|patch| patch.any(&|part| part.span == warning.span)))
    });
    Ok(Made { resources, warnings })
}

fn kustomized(
    composer: &Composer,
    spec: &Node,
    mut resources: Vec<Arc<Resource>>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Resource>>> {
    for step in spec.items_at(&["postRenderers"]).iter().filter_map(|step| step.get("kustomize")) {
        let mut edited = editable(&Node::null(step.span), false);
        merge_patches_and_images(&mut edited, step);
        let here = composer.loader().working_directory();
        let built = composer.run(&Kustomization::decode(&edited, here, KUSTOMIZATION_NAMES[0])?, resources)?;
        warnings.extend(built.warnings);
        resources = built.resources;
    }
    Ok(resources)
}
