//! An ApplicationSet, which fills one template with each set of parameters that its generators give.
//!
//! `generators` gives the parameters, and `template` makes an Application of each set of them.
//! Building those Applications is not done here. A generator that needs a live service stops the set with a reason.

mod clusters;
mod generators;
mod git;
mod template;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::build::helm::values::merged;
use crate::gitops::editing::ensure_known;
use crate::gitops::work::{Attempt, Work};
use crate::k8s::argo::{FINALIZER, LOCAL_SERVER};
use crate::kustomization::invalid;
use crate::resource::{Resource, Size};
use crate::yaml::{FieldPath, Node, parse};
use generators::Generators;
use template::Style;

/// Flat, with dots in the names, unless the set uses Go templates.
type Parameters = serde_json::Map<String, serde_json::Value>;

pub fn generate(work: &mut Work<'_>, set: &Resource) -> Attempt<()> {
    let spec = set.body().get("spec").unwrap_or(set.body());
    ensure_known(set, spec, &["generators"])?;
    let Some(shared) = spec.get("template") else {
        return Err(invalid(spec.span, "an ApplicationSet needs a `template`").into());
    };
    let style = Style::of(spec);
    let mut generators = Generators::new(set, &style);
    let (mut names, mut size) = (FxHashSet::default(), Size::default());
    for entry in spec.items_at(&["generators"]) {
        for generator @ (_, settings) in work.settle(generators::of_entry(entry)).unwrap_or_default() {
            let own = settings.get("template");
            let template = own.map_or_else(|| shared.clone(), |own| merged(shared.clone(), &without_blanks(own)));
            let attempt = generators.run(work, entry, generator);
            let clusters = generators.clusters.as_ref();
            work.member.may_lack_destinations = clusters.is_some_and(|clusters| !clusters.are_all_known);
            for parameters in work.settle(attempt).unwrap_or_default() {
                let mut application = application(set, &style, &template, &parameters)?;
                application.deployed.is_assumed = clusters.is_some_and(|clusters| clusters.has_assumed_local)
                    && parameters.get("server").is_some_and(|server| server == LOCAL_SERVER);
                size.grow(application.size(), entry.span)?;
                if !names.insert(application.id().name.clone()) {
                    return Err(named_twice(set, &application).into());
                }
                work.member.generated.push(Arc::new(application));
            }
        }
    }
    Ok(())
}

fn named_twice(set: &Resource, application: &Resource) -> Diagnostic {
    let message = format!("{} makes two Applications named \"{}\"", set.id(), application.id().name);
    let place = application.span_of(&FieldPath::of(&["metadata", "name"]));
    Diagnostic::error(RuleName::Duplicate, place, message).hint("put a parameter in the name that tells them apart")
}

/// A generator's own template must spell out the required fields, and leaves those empty that it does not mean.
fn without_blanks(template: &Node) -> Node {
    let given = template.entries().iter().filter(|(_, value)| !value.is_null() && value.as_scalar() != Some(""));
    if template.is_map() {
        Node::map_of(given.map(|(key, value)| (key.clone(), without_blanks(value))), template.span)
    } else {
        template.clone()
    }
}

fn application(set: &Resource, style: &Style, template: &Node, parameters: &Parameters) -> Attempt<Resource> {
    let filler = style.with(parameters);
    let mut body = filler.node(template)?;
    let text = |text: &str| Node::string(text, template.span);
    let keeps_resources = set.body().is_true_at(&["spec", "syncPolicy", "preserveResourcesOnDeletion"]);
    if !keeps_resources && body.items_at(&["metadata", "finalizers"]).is_empty() {
        _ = body.put(&FieldPath::of(&["metadata", "finalizers"]), Node::list(vec![text(FINALIZER)], template.span));
    }
    if let Some(patch) = set.body().dig(&["spec", "templatePatch"]) {
        let filled = filler.text(patch.text(), patch.span)?;
        let unreadable =
            |_| Diagnostic::error(RuleName::Template, patch.span, "`templatePatch` does not give valid YAML");
        for mut filled in parse::documents_in(&filled, patch.span).map_err(unreadable)?.into_iter().filter(Node::is_map)
        {
            filled.for_each_mut(&mut |node| node.span = patch.span);
            // Argo CD puts the template's project back.
            if let Some(spec) = filled.get_mut("spec").and_then(Node::as_map_mut) {
                spec.remove("project");
            }
            body = merged(body, &filled);
        }
    }
    let metadata = Node::map_of([("namespace", text(&set.id().namespace))], template.span);
    let fixed = [("apiVersion", text("argoproj.io/v1alpha1")), ("kind", text("Application")), ("metadata", metadata)];
    Ok(Resource::new(merged(body, &Node::map_of(fixed, template.span))))
}
