//! Finds the value behind a field of a chart's output, by its text and by the keys that lead to both.
//!
//! Helm does not say which value went where, and asking it once for each would take minutes.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use crate::yaml::{FieldPath, Node, Step};

/// What [`Leaf::likeness`] gives for the same last key.
const SAME_KEY: usize = 4;
/// Shorter text is in too many values by chance.
const SHORTEST_DISTINCT: usize = 5;
/// A longer scalar is a file or a script, which holds many values.
const LONGEST_LINE: usize = 300;

/// One value, with the keys that lead to it in lower case.
pub struct Leaf<'a> {
    pub path: FieldPath,
    keys: Vec<String>,
    pub value: &'a Node,
}

/// Every value in `values` that has nothing in it.
pub fn leaves(values: &Node) -> Vec<Leaf<'_>> {
    let mut all = everything_in(values);
    all.retain(|leaf| leaf.value.children().next().is_none());
    all
}

fn everything_in(values: &Node) -> Vec<Leaf<'_>> {
    let (mut all, mut unvisited) = (vec![], vec![(FieldPath::default(), values)]);
    while let Some((path, value)) = unvisited.pop() {
        unvisited.extend(value.steps().map(|(step, child)| (path.join(step), child)));
        all.extend((!path.is_empty()).then(|| Leaf { keys: keys_to(values, &path), path, value }));
    }
    all
}

/// The keys on the way to `path`, after the kind of `root`. For the `value` of a pair, its `name` counts as the key.
pub fn keys_to(root: &Node, path: &[Step]) -> Vec<String> {
    let (mut keys, mut node) = (vec![root.text_at(&["kind"]).to_lowercase()], Some(root));
    for step in path {
        if let Step::Key(key) = step {
            let paired = node.and_then(|pair| pair.get("name")).filter(|_| key == "value");
            keys.push(paired.map_or(key.as_str(), Node::text).to_lowercase());
        }
        node = node.and_then(|node| node.child(step));
    }
    keys
}

impl Leaf<'_> {
    /// How alike its keys are to those of a field. Zero if they share nothing.
    pub fn likeness(&self, field: &[String]) -> usize {
        let same_end = self.keys.iter().rev().zip(field.iter().rev()).take_while(|(own, other)| own == other).count();
        let is_akin =
            |own: &str, other: &str| own.len().min(other.len()) >= 3 && (own.contains(other) || other.contains(own));
        let akin = self.keys.iter().filter(|own| field.iter().any(|other| is_akin(own, other))).count();
        SAME_KEY * same_end + akin
    }

    /// Whether its text alone says that `text` came from it.
    pub fn stands_out_in(&self, text: &str) -> bool {
        self.is_distinct() && text.contains(self.value.text())
    }

    fn is_distinct(&self) -> bool {
        self.value.text().len() >= SHORTEST_DISTINCT && self.value.as_boolean().is_none()
    }
}

/// The values of a release, ready to be looked for in its output.
pub(super) struct Causes<'a> {
    all: Vec<Leaf<'a>>,
    scalars_by_text: FxHashMap<&'a str, Vec<usize>>,
    collections_by_key: FxHashMap<&'a str, Vec<usize>>,
    /// Finds the texts of `parts` inside longer ones.
    finder: Option<AhoCorasick>,
    parts: Vec<&'a str>,
}

impl<'a> Causes<'a> {
    pub fn of(values: &'a Node) -> Self {
        let (mut scalars_by_text, mut collections_by_key) = <(FxHashMap<_, Vec<_>>, FxHashMap<_, Vec<_>>)>::default();
        let all = everything_in(values);
        for (at, Leaf { path, value, .. }) in all.iter().enumerate() {
            match path.split_last() {
                _ if !value.text().is_empty() => scalars_by_text.entry(value.text()).or_default().push(at),
                Some((Step::Key(key), above)) if value.children().next().is_some() => {
                    if let Some((key, _)) = values.closest(above).entries().iter().find(|(own, _)| own == key) {
                        collections_by_key.entry(key.as_str()).or_default().push(at);
                    }
                }
                _ => {}
            }
        }
        let mut parts: Vec<_> =
            scalars_by_text.keys().copied().filter(|text| (3..LONGEST_LINE).contains(&text.len())).collect();
        parts.sort_unstable();
        let finder =
            AhoCorasick::builder().kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA)).build(&parts).ok();
        Self { all, scalars_by_text, collections_by_key, finder, parts }
    }

    /// Gives each field of `document` the line of the value behind it. `template` is the text that made it.
    pub fn trace(&self, document: &mut Node, template: &str) {
        let mut keys = vec![document.text_at(&["kind"]).to_lowercase()];
        self.trace_below(document, &mut keys, template);
    }

    fn trace_below(&self, node: &mut Node, keys: &mut Vec<String>, template: &str) {
        let name = node.get("name").map(|name| name.text().to_lowercase());
        for item in node.as_list_mut().into_iter().flatten() {
            self.trace_one(item, "", keys, template);
        }
        for (key, value) in node.as_map_mut().into_iter().flat_map(|map| map.values_mut()) {
            keys.push(name.clone().filter(|_| key == "value").unwrap_or_else(|| key.to_lowercase().into()));
            self.trace_one(value, key, keys, template);
            keys.pop();
        }
    }

    /// `key` is empty for an item of a list.
    fn trace_one(&self, node: &mut Node, key: &str, keys: &mut Vec<String>, template: &str) {
        if node.as_scalar().is_some() {
            let is_spelt_out = || template.contains(&format!("{key}: {}\n", node.text()));
            if let Some(cause) = self.behind_scalar(node.text(), keys).filter(|_| key.is_empty() || !is_spelt_out()) {
                node.span = cause.value.span;
            }
            return;
        }
        let copies = self.collections_by_key.get(key).into_iter().flatten().map(|at| &self.all[*at]);
        match copies.filter(|copy| copy.value == node).max_by_key(|copy| copy.likeness(keys)) {
            Some(copy) => take_lines(node, copy.value),
            None => self.trace_below(node, keys, template),
        }
    }

    fn behind_scalar(&self, text: &str, keys: &[String]) -> Option<&Leaf<'a>> {
        let with_text = |text: &str| self.scalars_by_text.get(text).into_iter().flatten().map(|at| &self.all[*at]);
        let rated = |leaf: &'_ Leaf<'a>| leaf.likeness(keys);
        let is_switch = matches!(text, "true" | "false");
        let least = |leaf: &Leaf<'_>| if is_switch { SAME_KEY } else { usize::from(!leaf.is_distinct()) };
        let whole = with_text(text).max_by_key(|leaf| rated(leaf)).filter(|leaf| rated(leaf) >= least(leaf));
        whole.or_else(|| {
            let finder = self.finder.as_ref().filter(|_| text.len() < LONGEST_LINE && !is_switch)?;
            let inside = finder.find_overlapping_iter(text).flat_map(|found| with_text(self.parts[found.pattern()]));
            inside.filter(|leaf| rated(leaf) > 0).max_by_key(|leaf| (rated(leaf), leaf.value.text().len()))
        })
    }
}

/// The two are equal.
fn take_lines(node: &mut Node, written: &Node) {
    node.span = written.span;
    for (step, own) in written.steps() {
        if let Some(child) = node.child_mut(&step) {
            take_lines(child, own);
        }
    }
}
