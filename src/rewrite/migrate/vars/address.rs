//! Names a resource and a field for a replacement: by kind and name, and list items by key.

use crate::base::go::regex;
use crate::build::edit::fields;
use crate::kustomization::form::Form;
use crate::resource::{Resource, ResourceSet};
use crate::yaml::{Node, Step, Style};

/// The keys that tell the items of a list apart.
const ITEM_KEYS: [&str; 5] = ["name", "mountPath", "containerPort", "port", "key"];

/// A target's names are regular expressions, and a source's are not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceOrTarget {
    Source,
    Target,
}

fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
}

/// A group, kind, name and namespace, of which the first and the last may be empty.
type Identity<'a> = [&'a str; 4];

fn has(resource: &Resource, [group, kind, name, namespace]: Identity<'_>) -> bool {
    (group.is_empty() || resource.id().group == group)
        && resource.identities().any(|id| (id.0, id.1) == (kind, name) && (namespace.is_empty() || id.2 == namespace))
}

/// The ways to name a resource, shortest first. Among those its first name leads, which holds in every overlay.
fn identities(resource: &Resource) -> Vec<Identity<'_>> {
    let group = resource.id().group.as_str();
    let forms = |(kind, name, namespace)| {
        [("", ""), (namespace, ""), ("", group), (namespace, group)]
            .map(|(namespace, group)| [group, kind, name, namespace])
    };
    let mut all: Vec<_> = resource.identities().flat_map(forms).collect();
    // To a target, no namespace is not the same as `default`.
    all.retain(|[.., namespace]| namespace.is_empty() || !resource.id().namespace.is_empty());
    all.sort_by_key(|identity| identity.iter().filter(|part| !part.is_empty()).count());
    all
}

fn others_with<'s>(set: &'s ResourceSet, at: usize, identity: Identity<'s>) -> impl Iterator<Item = &'s Resource> {
    let others = set.candidates(Some(identity[2]), None).into_iter().filter(move |&other| other != at);
    others.map(|other| set.get(other)).filter(move |other| has(other, identity))
}

fn selector([group, kind, name, namespace]: Identity<'_>, used_as: SourceOrTarget) -> Node {
    let name = if used_as == SourceOrTarget::Target && !is_plain(name) { regex::quote(name) } else { name.to_owned() };
    fields::texts([("group", group), ("kind", kind), ("name", &name), ("namespace", namespace)])
}

fn only_its_own(set: &ResourceSet, at: usize) -> Option<Identity<'_>> {
    identities(set.try_get(at)?).into_iter().find(|&identity| others_with(set, at, identity).next().is_none())
}

pub fn source(set: &ResourceSet, at: usize) -> Option<Node> {
    Some(selector(only_its_own(set, at)?, SourceOrTarget::Source))
}

/// A map with `select`, and with `reject` if other resources have had each of its names.
pub fn target(set: &ResourceSet, at: usize) -> Option<Node> {
    let own = only_its_own(set, at).unwrap_or(*identities(set.try_get(at)?).last()?);
    let reject = |other| {
        Some(selector(
            identities(other).into_iter().find(|&identity| !has(set.get(at), identity))?,
            SourceOrTarget::Target,
        ))
    };
    let rejected: Vec<_> = others_with(set, at, own).map(reject).collect::<Option<_>>()?;
    let mut target = fields::map([("select", selector(own, SourceOrTarget::Target))]);
    target.change_list("reject", |entries| entries.extend(rejected));
    Some(target)
}

/// `changes` says whether replacements write to a field, which then cannot be the key of its item.
pub fn field_path(
    root: &Node,
    path: &[Step],
    used_as: SourceOrTarget,
    changes: &dyn Fn(&[Step]) -> bool,
) -> Option<String> {
    let segment = |depth: usize| match &path[depth] {
        // kustomize would take these for a position, a selector or a wildcard.
        Step::Key(key)
            if key.parse::<i64>().is_ok() || key.contains(['[', ']', '=', '*', '\\']) || key.trim() != key =>
        {
            None
        }
        Step::Key(key) if key.contains('.') => Some(format!("[{key}]")),
        Step::Key(key) => Some(key.to_string()),
        step => {
            let items = root.at(&path[..depth])?.items();
            let index = step.position(items)?;
            let keys = ITEM_KEYS.into_iter().filter(|key| !changes(&[&path[..=depth], &[Step::key(key)]].concat()));
            let by_key = keys.into_iter().find_map(|key| item_by_key(items, index, key, used_as));
            Some(
                by_key
                    .or_else(|| if used_as == SourceOrTarget::Target { item_by_flag(items, index) } else { None })
                    .unwrap_or(index.to_string()),
            )
        }
    };
    (0..path.len()).map(segment).collect::<Option<Vec<_>>>().map(|segments| segments.join("."))
}

fn item_by_key(items: &[Node], index: usize, key: &str, used_as: SourceOrTarget) -> Option<String> {
    let value = items[index].get(key).filter(|value| is_plain(value.text()))?;
    let count = |fits: &dyn Fn(&str) -> bool| items.iter().filter(|item| fits(item.text_at(&[key]))).count();
    // For a target, kustomize searches for the value anywhere in the field's text, quotes included.
    let search = regex::compile(value.text()).ok()?;
    if count(&|other| other == value.text()) > 1 {
        None
    } else if used_as == SourceOrTarget::Source || count(&|other| search.is_match(other)) == 1 {
        Some(format!("[{key}={}]", value.text()))
    } else {
        (value.style == Style::Plain && !value.text().contains('.')).then(|| format!("[{key}=^{}$]", value.text()))
    }
}

/// An argument like `--name=value`.
fn item_by_flag(items: &[Node], index: usize) -> Option<String> {
    let (flag, _) = items[index]
        .text()
        .split_once('=')
        .filter(|(flag, _)| flag.starts_with('-') && is_plain(flag) && !flag.contains('.'))?;
    let start = format!("{flag}=");
    let is_alone = items.iter().filter(|item| item.text().contains(&start)).count() == 1;
    is_alone.then(|| format!("[={start}]"))
}
