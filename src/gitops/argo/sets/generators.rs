//! The generators that need no live service.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::template::{Style, flattened};
use super::{Parameters, git};
use crate::base::limits;
use crate::base::source::Span;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::k8s::LabelSelector;
use crate::kustomization::invalid;
use crate::yaml::{Node, json, parse};

/// A matrix or a merge may hold another, and that one may not.
const DEEPEST: usize = 2;

pub fn run(work: &Work<'_>, style: &Style, generator: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
    let Some((kind, settings)) = generator.entries().iter().find(|(key, _)| key != "selector") else {
        // Argo CD accepts this, and makes nothing of it.
        return not_built("one of its generators is empty");
    };
    let mut found = match kind.as_str() {
        "list" => list(style, settings)?,
        "git" => git::run(work, style, settings)?,
        "matrix" | "merge" if depth >= DEEPEST => {
            return Err(invalid(settings.span, "a matrix or a merge can be nested only once").into());
        }
        "matrix" => matrix(work, style, settings, depth)?,
        "merge" => merge(work, style, settings, depth)?,
        _ => return not_built(format!("its `{kind}` generator needs a live service")),
    };
    ensure_within_limit(found.len(), settings.span)?;
    if let Some(selector) = generator.get("selector") {
        found.retain(|parameters| selects(selector, &flattened(parameters)));
    }
    Ok(found)
}

fn ensure_within_limit(count: usize, span: Span) -> Attempt<()> {
    let most = limits::GENERATED_APPLICATIONS;
    if count > most {
        Err(limits::exceeded(span, format!("this generator is past the limit of {most} Applications")).into())
    } else {
        Ok(())
    }
}

fn selects(selector: &Node, labels: &Parameters) -> bool {
    LabelSelector::of(selector).matches(|key| labels.get(key).and_then(Value::as_str).into())
}

fn list(style: &Style, settings: &Node) -> Attempt<Vec<Parameters>> {
    let mut elements = settings.items_at(&["elements"]).to_vec();
    if let Some(text) = settings.get("elementsYaml").filter(|text| !text.text().trim().is_empty()) {
        let more = parse::embedded(text.text())
            .filter(Node::is_list)
            .ok_or_else(|| invalid(text.span, "`elementsYaml` is not a YAML list"))?;
        elements.extend_from_slice(more.items());
    }
    let element = |element: &Node| match json::to_value(element) {
        Value::Object(parameters) => Ok(style.shaped(parameters)),
        _ => Err(invalid(settings.span, "each element of a list generator must be a map").into()),
    };
    elements.iter().map(element).collect()
}

/// `winner` laid over `parameters`.
fn lay_over(parameters: &mut Parameters, winner: &Parameters) {
    for (key, value) in winner {
        match (parameters.get_mut(key), value) {
            (Some(Value::Object(own)), Value::Object(inner)) => lay_over(own, inner),
            _ => drop(parameters.insert(key.clone(), value.clone())),
        }
    }
}

fn matrix(work: &Work<'_>, style: &Style, settings: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
    let [first, second] = settings.items_at(&["generators"]) else {
        return Err(invalid(settings.span, "a matrix needs exactly two generators").into());
    };
    let mut product = vec![];
    for outer in run(work, style, first, depth + 1)? {
        for mut inner in run(work, style, &style.with(&outer).generator(second)?, depth + 1)? {
            let clash = outer.iter().find(|(key, value)| inner.get(*key).is_some_and(|other| other != *value));
            if let (Style::Flat, Some((key, _))) = (style, clash) {
                return Err(invalid(
                    settings.span,
                    format!("both generators of this matrix set \"{key}\", to different values"),
                )
                .hint("rename one; a git generator takes `pathParamPrefix`")
                .into());
            }
            lay_over(&mut inner, &outer);
            product.push(inner);
        }
        ensure_within_limit(product.len(), settings.span)?;
    }
    Ok(product)
}

fn merge(work: &Work<'_>, style: &Style, settings: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
    let (keys, [first, later @ ..]) = (settings.items_at(&["mergeKeys"]), settings.items_at(&["generators"])) else {
        return Err(invalid(settings.span, "a merge needs two generators or more").into());
    };
    let key_of = |parameters: &Parameters| {
        let flat = flattened(parameters);
        keys.iter().map(|key| flat.get(key.text()).map(Value::to_string)).collect::<Vec<_>>()
    };
    let mut base = run(work, style, first, depth + 1)?;
    let positions: FxHashMap<_, _> = base.iter().enumerate().map(|(at, parameters)| (key_of(parameters), at)).collect();
    if positions.len() < base.len() {
        return Err(invalid(first.span, "this generator gives two results with the same `mergeKeys`").into());
    }
    for generator in later {
        for parameters in run(work, style, generator, depth + 1)? {
            if let Some(&at) = positions.get(&key_of(&parameters)) {
                lay_over(&mut base[at], &parameters);
            }
        }
    }
    Ok(base)
}
