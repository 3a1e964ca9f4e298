//! `images`. All the entries of a kustomization share one walk over the resources.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Transformer, fields_of};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::regex::{self, Regex};
use crate::base::rule_name::RuleName;
use crate::base::suggest;
use crate::build::draft::Draft;
use crate::k8s::images::{is_image_key, split};
use crate::k8s::{FieldSpec, api};
use crate::kustomization::invalid;
use crate::kustomization::transformers::ImageEntry;
use crate::resource::{Breadth, Resource, labelled};
use crate::yaml::{FieldPath, Node, Step, Text};

/// The step that gives images another name, tag or digest.
pub struct Images<'a> {
    pub entries: &'a [ImageEntry],
    pub specs: &'a [FieldSpec],
}

/// The texts by which an entry may name `image`: with or without its tag and digest.
fn names_of(image: &str) -> impl Iterator<Item = &str> {
    let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
    let undigested = match image.rsplit_once('@').and_then(|(rest, digest)| Some((rest, digest.split_once(':')?))) {
        Some((rest, (algorithm, hash))) if is_word(algorithm) && is_word(hash) => Some(rest),
        _ => None,
    };
    let untagged = undigested.unwrap_or(image).rsplit_once(':').filter(|(_, tag)| is_word(tag)).map(|(name, _)| name);
    [Some(image), undigested, untagged].into_iter().flatten()
}

/// For a name with special characters other than the dot, which stands only for itself otherwise.
fn pattern_of(entry: &ImageEntry) -> Result<Option<Regex>> {
    let name = entry.name.text();
    if !name.contains(['*', '+', '?', '[', '(', '|', '\\', '^', '$']) {
        return Ok(None);
    }
    let pattern = regex::compile(&format!("^(?:{name})$"));
    pattern
        .map(Some)
        .map_err(|error| invalid(entry.span, format!("\"{name}\" is not a valid image name or pattern: {error}")))
}

fn rewrite(entry: &ImageEntry, image: &str) -> String {
    let (name, tag, digest) = split(image);
    let mut new = entry.new_name.given().unwrap_or(name).to_owned();
    let (tag, digest) = match (entry.new_tag.given().or(entry.digest.given()), entry.tag_suffix.given()) {
        (Some(_), _) => (entry.new_tag.text().to_owned(), entry.digest.text()),
        (None, Some(suffix)) => ([tag, suffix].concat(), ""),
        (None, None) => (tag.to_owned(), digest),
    };
    for (separator, part) in [(':', tag.as_str()), ('@', digest)].into_iter().filter(|(_, part)| !part.is_empty()) {
        new.push(separator);
        new.push_str(part);
    }
    new
}

/// Finds the image of every item in a list called `containers` or `initContainers`, at any depth.
fn container_images(node: &Node, path: &mut FieldPath, found: &mut Vec<FieldPath>) {
    let holds_containers =
        matches!(path.last(), Some(Step::Key(key)) if key == "containers" || key == "initContainers");
    let mut descend = |step, child: &Node| {
        path.push(step);
        if holds_containers && node.is_list() && child.get("image").is_some() {
            found.push(path.key("image"));
        }
        container_images(child, path, found);
        path.pop();
    };
    for (index, item) in node.items().iter().enumerate().filter(|(_, item)| item.as_scalar().is_none()) {
        descend(Step::Index(index), item);
    }
    for (key, value) in node.entries().iter().filter(|(_, value)| value.as_scalar().is_none()) {
        descend(Step::Key(key.clone()), value);
    }
}

/// A custom resource may name an image in a field of its own, which is not among the `rewritten` ones.
fn skipped_images<'a>(
    resource: &Resource,
    rewritten: &[FieldPath],
    entry_for: impl Fn(&str) -> Option<&'a ImageEntry>,
) -> Vec<Diagnostic> {
    let (id, mut warnings) = (resource.id(), vec![]);
    if api::is_built_in_group(&id.group) {
        return warnings;
    }
    let holds_image = |step: &Step| matches!(step, Step::Key(key) if is_image_key(key));
    resource.body().for_each_scalar(&mut FieldPath::default(), &mut |path, value| {
        let names_an_image = match &path[..] {
            [.., parent, Step::Key(key)] if key == "repository" || key == "name" => holds_image(parent),
            [.., last] => holds_image(last) || *last == Step::key("imageName"),
            [] => false,
        };
        if names_an_image
            && !rewritten.contains(path)
            && let Some(entry) = entry_for(value.text()).filter(|entry| rewrite(entry, value.text()) != value.text())
        {
            let field = labelled(resource.body(), path);
            let message =
                format!("{id}: this entry skips {field}, which names the image \"{}\" too", entry.name.text());
            let warning = Diagnostic::warning(RuleName::ImageSkipped, entry.span, message)
                .related(value.span, "the image is named here")
                .hint("patch that field, or list it under `images` in a `configurations` file");
            warnings.push(warning.about(id, field));
        }
    });
    warnings
}

impl Images<'_> {
    /// `paths` are those of the resource's containers.
    fn with_fields_of_specs(&self, draft: &mut Draft, at: usize, mut paths: Vec<FieldPath>) -> Result<Vec<FieldPath>> {
        for spec in self.specs {
            paths.extend(fields_of(&mut draft.set, at, spec, false)?);
        }
        paths.sort_unstable();
        paths.dedup();
        Ok(paths)
    }
}

/// `None` for a CRD, whose schema only describes such fields.
fn images_of_containers(resource: &Resource) -> Option<Vec<FieldPath>> {
    (resource.id().kind != "CustomResourceDefinition").then(|| {
        let mut found = vec![];
        container_images(resource.body(), &mut FieldPath::default(), &mut found);
        found
    })
}

impl Transformer for Images<'_> {
    fn apply(&self, draft: &mut Draft) -> Result<()> {
        let (mut literals, mut patterns) = (FxHashMap::<&str, Vec<usize>>::default(), vec![]);
        for (index, entry) in self.entries.iter().enumerate() {
            draft.begin(entry.span);
            match pattern_of(entry)? {
                Some(pattern) => patterns.push((index, pattern)),
                None => literals.entry(entry.name.text()).or_default().push(index),
            }
        }
        // Entries apply in order, each to the result of those before it.
        let next_match = |image: &str, from: usize| {
            let by_name =
                names_of(image).filter_map(|name| literals.get(name)?.iter().copied().find(|&index| index >= from));
            let fits = |(index, pattern): &&(usize, Regex)| {
                *index >= from && names_of(image).any(|name| pattern.is_match(name))
            };
            by_name.chain(patterns.iter().find(fits).map(|(index, _)| *index)).min()
        };
        let (mut used, mut seen) = (vec![false; self.entries.len()], FxHashSet::<Text>::default());
        for (at, of_containers) in draft.set.map_positions(|at| (at, images_of_containers(draft.set.get(at)))) {
            let Some(of_containers) = of_containers else { continue };
            let mut repeats = FxHashMap::default();
            let fields = self.with_fields_of_specs(draft, at, of_containers)?;
            let skipped =
                skipped_images(draft.set.get(at), &fields, |image| Some(&self.entries[next_match(image, 0)?]));
            draft.warnings.extend(skipped);
            for path in fields {
                let mut from = 0;
                loop {
                    let resource = draft.set.get(at);
                    let image = resource.body().closest(&path);
                    if image.as_scalar().is_none() {
                        let field = labelled(resource.body(), &path);
                        let message = format!("{}: {field} is {}, not an image name", resource.id(), image.type_name());
                        return Err(
                            Diagnostic::error(RuleName::WrongType, image.span, message).about(resource.id(), field)
                        );
                    }
                    seen.insert(split(image.text()).0.into());
                    let Some(index) = next_match(image.text(), from) else { break };
                    let entry = &self.entries[index];
                    (used[index], from) = (true, index + 1);
                    if !*repeats.entry(index).or_insert_with(|| draft.still_stands(at, entry.span)) {
                        let (new, cause) = (
                            Node::string(rewrite(entry, image.text()), entry.span),
                            draft.cause(entry.span, Breadth::Literal),
                        );
                        draft.set.edit(at, |resource| resource.set(&path, new, cause))?;
                    }
                }
            }
        }
        for (entry, used) in self.entries.iter().zip(used) {
            if used || draft.begin(entry.span) {
                draft.count_match(false);
                continue;
            }
            let warning = Diagnostic::warning(
                RuleName::NoTarget,
                entry.span,
                format!("no image is named \"{}\"", entry.name.text()),
            );
            draft.count_miss(
                warning.maybe_hint(suggest::did_you_mean(entry.name.text(), seen.iter().take(200).map(Text::as_str))),
                false,
            );
        }
        Ok(())
    }
}
