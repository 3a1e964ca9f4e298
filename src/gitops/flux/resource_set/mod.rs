//! A ResourceSet of the Flux Operator, which fills its templates with each of its inputs. It follows the operator's docs.
//!
//! `inputs` gives the inputs that git holds, and `template` makes documents of each, with the lines of the template.
//! What comes of them is a build like any other, and may hold further builds.

mod inputs;
mod template;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Result;
use crate::build::rendering::Rendering;
use crate::gitops::editing::{self, ensure_known};
use crate::gitops::templates::Engine;
use crate::gitops::work::{Attempt, Work};
use crate::kustomization::invalid;
use crate::resource::deployed::{VariableState, VariableUse};
use crate::resource::read::{self, Expected};
use crate::resource::{Cause, Resource, Size};
use crate::yaml::{FieldPath, Node};
use template::Template;

const COPY_FROM: &str = "fluxcd.controlplane.io/copyFrom";
const CONVERT_FROM: &str = "fluxcd.controlplane.io/convertKubeConfigFrom";

pub fn build(work: &mut Work<'_>, set: &Resource) -> Attempt<()> {
    let spec = set.body().get("spec").unwrap_or(set.body());
    ensure_known(set, spec, &["inputsFrom", "inputStrategy"])?;
    let loader = work.repositories.composer().loader();
    let mut templates = vec![];
    for holder in [spec].into_iter().chain(spec.items_at(&["steps"])) {
        ensure_types(holder)?;
        templates.extend(holder.items_at(&["resources"]).iter().map(Template::of_resource));
        templates.extend(holder.get("resourcesTemplate").map(|text| Template::of_text(text, loader)));
    }
    if templates.is_empty() && spec.get("resources").is_none() {
        return Err(invalid(spec.span, "a ResourceSet needs `resources`, `resourcesTemplate` or `steps`").into());
    }
    let (inputs, engine) = (inputs::of(work, set)?, Engine::new(&template::FLUX_OPERATOR));
    let (mut resources, mut seen, mut size) = (vec![], FxHashSet::default(), Size::default());
    for template in &templates {
        for input in &inputs {
            for document in template.fill(&engine, input)? {
                for mut resource in read::as_kubectl_reads(document, Expected::Manifests, &mut size)? {
                    // Of the copies that several inputs make, the first one stays.
                    if !resource.has_switch("fluxcd.controlplane.io/reconcile", "disabled")
                        && seen.insert(resource.id().clone())
                    {
                        complete(work, &mut resource, spec)?;
                        resources.push(Arc::new(resource));
                    }
                }
            }
        }
    }
    if !inputs.is_empty() {
        work.member.rendering = Some(Rendering::of(resources, loader));
    }
    Ok(())
}

/// No schema of the operator's kinds is built in, and a field of another type would pass for an empty one.
fn ensure_types(holder: &Node) -> Result<()> {
    for (key, value) in holder.entries().iter().filter(|(_, value)| !value.is_null()) {
        let wanted = match key.as_str() {
            "inputs" | "inputsFrom" | "resources" | "steps" if !value.is_list() => "a list",
            "resourcesTemplate" if value.as_string().is_none() => "a string",
            _ => continue,
        };
        return Err(invalid(value.span, format!("`{key}` must be {wanted}, not {}", value.type_name())));
    }
    Ok(())
}

fn complete(work: &mut Work<'_>, resource: &mut Resource, spec: &Node) -> Result<()> {
    for section in ["labels", "annotations"] {
        editing::stamp(resource, section, spec.entries_at(&["commonMetadata", section]))?;
    }
    copy_data(work, resource)?;
    let mut unknowns = vec![];
    resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
        for name in inputs::unknowns_in(value.text()) {
            unknowns.push(VariableUse { path: path.clone(), name: name.into(), state: VariableState::Unknown });
        }
    });
    resource.deployed.has_unknowns |= !unknowns.is_empty();
    resource.deployed.variables.extend(unknowns);
    Ok(())
}

/// The operator fills a ConfigMap or Secret from another one. If git lacks that, all of its data is unknown.
fn copy_data(work: &mut Work<'_>, resource: &mut Resource) -> Result<()> {
    let Some(wish) = resource.annotation(COPY_FROM).or(resource.annotation(CONVERT_FROM)).cloned() else {
        return Ok(());
    };
    let named = resource.annotation(COPY_FROM).and_then(|named| named.text().split_once('/'));
    let original = named.and_then(|(namespace, name)| work.find_at_destination(&resource.id().kind, namespace, name));
    let Some(original) = original.filter(|original| !original.may_hold_unknowns()) else {
        let unknown = Node::string(inputs::unknown("copied_data"), wish.span);
        return resource.set(&FieldPath::of(&["data"]), unknown, Cause::base(wish.span));
    };
    for section in ["data", "stringData", "binaryData"] {
        if let Some(data) = original.body().get(section) {
            resource.set(&FieldPath::of(&[section]), data.clone(), Cause::base(wish.span))?;
        }
    }
    Ok(())
}
