//! The generators that need no live service.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::clusters::Clusters;
use super::template::{Style, flattened};
use super::{Parameters, git};
use crate::base::limits;
use crate::base::source::Span;
use crate::gitops::argo::settings;
use crate::gitops::editing::label_selector;
use crate::gitops::work::{Attempt, Work, not_built};
use crate::kustomization::invalid;
use crate::resource::Resource;
use crate::yaml::{Node, Text, json, parse};

/// A matrix or a merge may hold another, and that one may not.
const DEEPEST: usize = 2;

/// Runs the generators of one set. What they look up in the cluster is looked up once, when it is first needed.
pub struct Generators<'a> {
    set: &'a Resource,
    style: &'a Style,
    pub clusters: Option<Clusters>,
    has_new_globbing: Option<bool>,
}

/// The generators in one entry of `generators`, each with its settings. Argo CD accepts none, and makes nothing of it.
pub fn of_entry(entry: &Node) -> Attempt<Vec<&(Text, Node)>> {
    let all: Vec<_> =
        entry.entries().iter().filter(|(key, settings)| key != "selector" && !settings.is_null()).collect();
    if all.is_empty() { not_built("one of its generators is empty") } else { Ok(all) }
}

impl<'a> Generators<'a> {
    pub fn new(set: &'a Resource, style: &'a Style) -> Self {
        Self { set, style, clusters: None, has_new_globbing: None }
    }

    /// `entry` holds the generator, and may have a `selector` for its results.
    pub fn run(&mut self, work: &mut Work<'_>, entry: &Node, generator: &(Text, Node)) -> Attempt<Vec<Parameters>> {
        let misses = |own: &Self| own.clusters.as_ref().map_or(0, |clusters| clusters.misses);
        let earlier_misses = misses(self);
        let found = self.run_at(work, entry, generator, 0)?;
        let Some(clusters) = &mut self.clusters else { return Ok(found) };
        // All that a set is for may be the other clusters, with the local one left out by a selector.
        let may_lack_clusters = clusters.misses > earlier_misses || !clusters.are_all_known;
        if found.is_empty() && may_lack_clusters && generator_names_clusters(generator) {
            clusters.are_all_known = false;
            return not_built(
                "no destination matches its `clusters` generator; list them under `destinations` in render.yaml",
            );
        }
        Ok(found)
    }

    fn run_at(
        &mut self,
        work: &mut Work<'_>,
        entry: &Node,
        (kind, settings): &(Text, Node),
        depth: usize,
    ) -> Attempt<Vec<Parameters>> {
        let (set, style) = (self.set, self.style);
        let mut found = match kind.as_str() {
            "list" => list(style, settings)?,
            "git" => {
                let has_new_globbing = *self.has_new_globbing.get_or_insert_with(|| settings::has_new_globbing(work));
                git::run(work, style, settings, has_new_globbing)?
            }
            "clusters" => self.clusters.get_or_insert_with(|| Clusters::of(work, set)).run(style, settings)?,
            "matrix" | "merge" if depth >= DEEPEST => {
                return Err(invalid(settings.span, "a matrix or a merge can be nested only once").into());
            }
            "matrix" => self.matrix(work, settings, depth)?,
            "merge" => self.merge(work, settings, depth)?,
            _ => return not_built(format!("its `{kind}` generator needs a live service")),
        };
        ensure_within_limit(found.len(), settings.span)?;
        if let Some(selector) = entry.get("selector").map(label_selector).transpose()? {
            found.retain(|parameters| {
                let labels = flattened(parameters);
                selector.matches(|key| labels.get(key).and_then(Value::as_str).into())
            });
        }
        Ok(found)
    }

    /// An entry of a matrix or a merge that is itself at `depth`.
    fn child(&mut self, work: &mut Work<'_>, entry: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
        match of_entry(entry)?[..] {
            [only] => self.run_at(work, entry, only, depth + 1),
            _ => Err(invalid(entry.span, "an entry of a matrix or a merge may hold only one generator")
                .hint("start each with a `-` of its own")
                .into()),
        }
    }

    fn matrix(&mut self, work: &mut Work<'_>, settings: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
        let [first, second] = settings.items_at(&["generators"]) else {
            return Err(invalid(settings.span, "a matrix needs exactly two generators").into());
        };
        let mut product = vec![];
        for outer in self.child(work, first, depth)? {
            let second = self.style.with(&outer).generator(second)?;
            for mut inner in self.child(work, &second, depth)? {
                let clash = outer.iter().find(|(key, value)| inner.get(*key).is_some_and(|other| other != *value));
                if let (Style::Flat, Some((key, _))) = (self.style, clash) {
                    let message = format!("both generators of this matrix set \"{key}\", to different values");
                    return Err(invalid(settings.span, message)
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

    fn merge(&mut self, work: &mut Work<'_>, settings: &Node, depth: usize) -> Attempt<Vec<Parameters>> {
        let (keys @ [_, ..], [first, later @ ..]) =
            (settings.items_at(&["mergeKeys"]), settings.items_at(&["generators"]))
        else {
            return Err(invalid(settings.span, "a merge needs `mergeKeys` and `generators`").into());
        };
        if later.is_empty() {
            return Err(invalid(settings.span, "a merge needs two generators or more").into());
        }
        let mut base = self.child(work, first, depth)?;
        let positions = by_merge_keys(&base, keys, first)?;
        for entry in later {
            let overrides = self.child(work, entry, depth)?;
            for (key, from) in by_merge_keys(&overrides, keys, entry)? {
                if let Some(&to) = positions.get(&key) {
                    lay_over(&mut base[to], &overrides[from]);
                }
            }
        }
        Ok(base)
    }
}

fn generator_names_clusters((kind, settings): &(Text, Node)) -> bool {
    let children = settings.items_at(&["generators"]).iter().flat_map(Node::entries);
    kind == "clusters" || children.into_iter().any(generator_names_clusters)
}

/// The position of each result of `entry`, by its values for `keys`.
fn by_merge_keys(results: &[Parameters], keys: &[Node], entry: &Node) -> Attempt<FxHashMap<String, usize>> {
    // Argo CD does not look inside a nested value, so under Go templates `values.name` is the same for all.
    let key_of = |own: &Parameters| json::compact(&Vec::from_iter(keys.iter().map(|key| own.get(key.text()))));
    let positions: FxHashMap<_, _> = results.iter().enumerate().map(|(at, own)| (key_of(own), at)).collect();
    if positions.len() < results.len() {
        let is_nested = |key: &Node| key.text().contains('.') && !results[0].contains_key(key.text());
        let hint = keys.iter().any(is_nested).then(|| "with `goTemplate`, a merge key cannot be nested".to_owned());
        let fault = invalid(entry.span, "this generator gives two results with the same `mergeKeys`");
        return Err(fault.maybe_hint(hint).into());
    }
    Ok(positions)
}

fn ensure_within_limit(count: usize, span: Span) -> Attempt<()> {
    let most = limits::GENERATED_APPLICATIONS;
    if count > most {
        Err(limits::exceeded(span, format!("this generator is past the limit of {most} Applications")).into())
    } else {
        Ok(())
    }
}

fn list(style: &Style, settings: &Node) -> Attempt<Vec<Parameters>> {
    let parameters = |element: &Node| match json::to_value(element) {
        Value::Object(parameters) => Ok(parameters),
        _ => Err(invalid(settings.span, "each element of a list generator must be a map")),
    };
    let mut found = vec![];
    for element in settings.items_at(&["elements"]) {
        if let Style::Flat = style {
            ensure_only_text(element)?;
        }
        found.push(style.shaped(parameters(element)?));
    }
    // These are not flattened, so a flat template finds only their plain strings.
    if let Some(text) = settings.get("elementsYaml").filter(|text| !matches!(text.text().trim(), "" | "null")) {
        let more = parse::embedded(text.text()).filter(Node::is_list);
        let mut more = more.ok_or_else(|| invalid(text.span, "`elementsYaml` is not a YAML list"))?;
        more.read_as_yaml_1_1();
        for element in more.items() {
            found.push(parameters(element)?);
        }
    }
    Ok(found)
}

fn ensure_only_text(element: &Node) -> Attempt<()> {
    let values = element.entries().iter().flat_map(|entry @ (key, value)| {
        if key == "values" && value.is_map() { value.entries() } else { std::slice::from_ref(entry) }
    });
    match values.into_iter().find(|(_, value)| value.as_string().is_none() && !value.is_null()) {
        Some((key, value)) => {
            let message = format!("`{key}` is {}, and Argo CD takes only strings here", value.type_name());
            Err(invalid(value.span, message).hint("put it in quotes, or set `goTemplate: true`").into())
        }
        None => Ok(()),
    }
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
