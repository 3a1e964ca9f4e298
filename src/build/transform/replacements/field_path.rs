//! The `fieldPath` of a replacement: `spec.containers.[name=web].env.*.value`.

use crate::base::go::regex::{self};
use crate::yaml::{FieldPath, Node, Step, Text, split_escaped};

/// A place to write. If `inside` is not empty, the way goes on in the YAML that the string there holds.
pub struct Place<'a> {
    pub path: FieldPath,
    pub inside: &'a [Text],
}

/// Splits at dots, except escaped ones and those in brackets.
pub fn split(path: &str) -> Vec<Text> {
    let mut segments = vec![];
    let mut parts = split_escaped(path, '.').into_iter();
    while let Some(mut segment) = parts.next() {
        if segment.starts_with('[') && !segment.ends_with(']') {
            for part in parts.by_ref() {
                segment = segment + "." + &part;
                if part.ends_with(']') {
                    break;
                }
            }
            if !segment.contains('=') {
                segment = segment.trim_matches(['[', ']']).into();
            }
        }
        segments.push(segment);
    }
    segments
}

fn selector(segment: &str) -> Option<Step> {
    Step::selector(segment.strip_prefix('[')?.strip_suffix(']')?)
}

/// The one value that a source's path names.
pub fn lookup<'a>(root: &'a Node, segments: &[Text]) -> Option<(FieldPath, &'a Node)> {
    let (mut path, mut node) = (FieldPath::default(), root);
    for segment in segments.iter().map(|segment| segment.trim()).filter(|segment| !segment.is_empty()) {
        let step = match node.as_list() {
            Some(items) if segment == "-" => Step::Index(items.len().checked_sub(1)?),
            Some(_) => selector(segment).or_else(|| segment.parse().ok().map(Step::Index))?,
            None => Step::key(segment),
        };
        node = node.child(&step)?;
        path.push(step);
    }
    Some((path, node))
}

/// The items that `[key=value]` selects. kustomize searches for `value` as a regular expression
/// anywhere in the field; we do so only where it is written as one, or names part of an argument.
fn selected(items: &[Node], step: &Step) -> Vec<usize> {
    let Step::Where(selector) = step else { return vec![] };
    let (key, value) = &**selector;
    let exact: Vec<_> = (0..items.len()).filter(|&index| step.selects(&items[index])).collect();
    let is_search =
        value.contains(['*', '+', '?', '[', '(', '|', '\\', '^', '$']) || (key.is_empty() && exact.is_empty());
    let Some(pattern) = (is_search && !items.is_empty()).then(|| regex::compile(value).ok()).flatten() else {
        return exact;
    };
    let fits = |&index: &usize| {
        let field = if key.is_empty() { Some(&items[index]) } else { items[index].get(key) };
        exact.contains(&index) || field.and_then(Node::as_scalar).is_some_and(|text| pattern.is_match(text))
    };
    (0..items.len()).filter(fits).collect()
}

/// Every place that a target's path names, with absent ones if it may `create` them.
pub fn places<'a>(root: &Node, segments: &'a [Text], create: bool) -> Vec<Place<'a>> {
    let mut found = vec![];
    descend(Some(root), segments, create, &mut FieldPath::default(), &mut found);
    found
}

fn descend<'a>(
    node: Option<&Node>,
    segments: &'a [Text],
    create: bool,
    path: &mut FieldPath,
    found: &mut Vec<Place<'a>>,
) {
    let node = node.filter(|node| !node.is_null());
    let is_scalar = node.is_some_and(|node| node.as_scalar().is_some());
    let (Some((segment, rest)), false) = (segments.split_first(), is_scalar) else {
        return found.push(Place { path: path.clone(), inside: segments });
    };
    let items = node.map_or(&[][..], Node::items);
    let steps = if node.is_some_and(|node| node.is_map()) {
        if selector(segment).is_none() && segment != "*" { vec![Step::Key(segment.clone())] } else { vec![] }
    } else if segment == "*" {
        (0..items.len()).map(Step::Index).collect()
    } else if let Ok(index) = segment.parse::<usize>() {
        if index <= items.len() { vec![Step::Index(index)] } else { vec![] }
    } else if let Some(step) = selector(segment) {
        let indexes = selected(items, &step);
        if indexes.is_empty() { vec![step] } else { indexes.into_iter().map(Step::Index).collect() }
    } else if node.is_none() {
        vec![Step::Key(segment.clone())]
    } else {
        vec![]
    };
    for step in steps {
        let child = node.and_then(|node| node.child(&step));
        if child.is_some() || create {
            path.push(step);
            descend(child, rest, create, path, found);
            path.pop();
        }
    }
}
