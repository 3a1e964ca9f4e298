//! The edit behind a change in a chart's output: one of the values that have changed, or the chart's version.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::{Sources, Span};
use crate::build::helm::{Leaf, Release, keys_to, leaves};
use crate::build::rendering::Rendering;
use crate::resource::Resource;
use crate::yaml::{Node, Step};

/// What a value that stands out in the new text is worth, and what it takes to be sure beside a new chart.
const CONVINCING: usize = 8;
const PLAUSIBLE: usize = 4;

/// The releases that two renderings both have.
pub struct Causes<'a> {
    sources: &'a Sources,
    by_name: FxHashMap<&'a str, Sides<'a>>,
}

struct Sides<'a> {
    releases: [&'a Release; 2],
    values: OnceCell<[Node; 2]>,
}

/// How the two sides of one release differ.
pub struct Edits<'a> {
    sources: &'a Sources,
    /// The values that are new or different, and then those that are gone.
    values: Vec<Leaf<'a>>,
    /// Of every value on either side.
    lines: FxHashSet<Span>,
    has_other_chart: bool,
    /// The line that chooses a chart which the user cannot edit.
    version: Option<Span>,
}

impl<'a> Causes<'a> {
    pub fn between(old: &'a Rendering, new: &'a Rendering) -> Self {
        let releases = |side: &'a Rendering| {
            side.charts.iter().filter_map(|chart| Some((&*chart.name, &**chart.release.as_ref()?)))
        };
        let earlier: FxHashMap<_, _> = releases(old).collect();
        let sides = |(name, new)| Some((name, Sides { releases: [*earlier.get(name)?, new], values: OnceCell::new() }));
        Self { sources: &new.sources, by_name: releases(new).filter_map(sides).collect() }
    }

    /// `None` unless a chart of both sides has made `resource`.
    pub fn behind(&self, resource: &Resource) -> Option<Edits<'_>> {
        let Sides { releases: [old, new], values } = self.by_name.get(resource.marks.provenance.chart.as_deref()?)?;
        let [before, after] = values.get_or_init(|| [old, new].map(|release| release.editable_values(self.sources)));
        let (mut edited, mut gone) = (leaves(after), leaves(before));
        let lines = edited.iter().chain(&gone).map(|leaf| leaf.value.span).collect();
        edited.retain(|leaf| before.at(&leaf.path) != Some(leaf.value));
        // Where the user's own value is gone, the chart's default is not the edit.
        let is_withdrawn =
            |leaf: &Leaf<'_>| old.values.tree.at(&leaf.path).is_some() && new.values.tree.at(&leaf.path).is_none();
        edited.retain(|leaf| !is_withdrawn(leaf));
        gone.retain(|leaf| after.at(&leaf.path).is_none_or(|now| now != leaf.value && is_withdrawn(leaf)));
        edited.extend(gone);
        let has_other_chart = old.chart.digest() != new.chart.digest();
        let version = (has_other_chart && !new.chart.is_editable()).then_some(new.version.span);
        Some(Edits { sources: self.sources, values: edited, lines, has_other_chart, version })
    }
}

impl Edits<'_> {
    /// The line to show for a change at `path`. `written` is the value that is there, or was.
    pub fn line_of(&self, resource: &Resource, path: &[Step], written: &Node) -> Span {
        let is_of_chart =
            |node: &Node| self.lines.contains(&node.span) || self.sources.template_of(node.span).is_some();
        let is_edited = |node: &Node| self.values.iter().any(|leaf| leaf.value.span == node.span);
        // A patch has written it, or the edited value stands there itself.
        if !written.any(&is_of_chart) || is_edited(written) {
            return written.span;
        }
        let mut keys = keys_to(resource.body(), path);
        if path.is_empty() {
            keys.insert(0, resource.body().text_at(&["metadata", "name"]).to_lowercase());
        }
        let rated = |leaf: &Leaf<'_>| {
            let stands_in_it = written.any(&|node| node.span == leaf.value.span || leaf.stands_out_in(node.text()));
            // A whole resource comes and goes with a switch.
            let is_switch = path.is_empty() && leaf.value.as_boolean().is_some() && leaf.likeness(&keys) > 0;
            leaf.likeness(&keys) + CONVINCING * (usize::from(stands_in_it) + 2 * usize::from(is_switch))
        };
        let best = self.values.iter().rev().max_by_key(|leaf| rated(leaf));
        let cause = best.filter(|leaf| !self.has_other_chart || rated(leaf) >= PLAUSIBLE).map(|leaf| leaf.value.span);
        cause.or(self.version).unwrap_or(written.span)
    }
}
