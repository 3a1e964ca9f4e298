//! Compares each value with what is wanted in its place, in the order of the text.

use std::ops::Range;

use crate::base::sequence_diff::{self, Effort};
use rustc_hash::FxHashMap;
use similar::DiffableStr;

use super::edits::Edits;
use super::layout::{self, Child, Layout, Shape};
use super::lines;
use super::print::Manner;
use crate::base::source::Span;
use crate::yaml::{Node, Style};

/// Works out the edits that turn one document's text into that of its changed tree.
pub struct Splicer<'a> {
    pub text: &'a str,
    pub edits: Edits<'a>,
    pub manner: Manner,
    /// The lines of each item of a block list, with those above it that are no other item's.
    pub item_lines: FxHashMap<Span, Range<usize>>,
    /// The value that each anchor will have. One that is gone, or not yet reached, is absent.
    anchors: FxHashMap<usize, Node>,
    /// For a last attempt: scalars of several lines are written anew, in quotes.
    is_plain: bool,
}

/// What becomes of the children of one collection.
#[derive(Default)]
pub struct Plan<'w> {
    pub is_kept: Vec<bool>,
    /// The new children, by the kept one that they follow; `None` for those that come first.
    pub added: FxHashMap<Option<usize>, Vec<(Option<&'w str>, &'w Node)>>,
    /// For each kept child with a value to compare: its position, and its old and new values.
    pairs: Vec<(usize, Node, &'w Node)>,
}

impl<'a> Splicer<'a> {
    pub fn new(text: &'a str, is_plain: bool) -> Self {
        let (item_lines, anchors) = Default::default();
        Self { text, edits: Edits::new(text), manner: Manner::of(text, None), item_lines, anchors, is_plain }
    }

    pub fn documents(mut self, old: &[Node], wanted: &[Node]) -> Option<Edits<'a>> {
        let layouts = layout::documents(self.text).filter(|all| all.len() == old.len() && old.len() == wanted.len())?;
        for ((layout, old), wanted) in layouts.iter().zip(old).zip(wanted) {
            self.manner = Manner::of(self.text, Some(layout));
            self.manner.avoids_blocks = self.is_plain;
            self.find_items(layout, layout.range.start, old);
            if self.children(layout, old, wanted).is_none() {
                self.edits.replace(layout.range.clone(), self.manner.flow(wanted));
            }
        }
        Some(self.edits)
    }

    fn find_items(&mut self, layout: &Layout, slot: usize, old: &Node) {
        let mut from = lines::next(self.text, slot);
        for (index, child) in layout.children().iter().enumerate() {
            let value = child.key.as_ref().map_or_else(|| old.items().get(index), |(key, _)| old.get(key));
            let Some(value) = value else { continue };
            let end = lines::next(self.text, child.value.range.end);
            if child.key.is_none() && matches!(layout.shape, Shape::Block(_)) {
                self.item_lines.insert(value.span, from.min(child.start)..end);
            }
            self.find_items(&child.value, child.slot, value);
            from = end;
        }
    }

    fn value(&mut self, child: &Child, in_flow: bool, old: &Node, wanted: &Node) {
        let layout = &child.value;
        let stays = match layout.shape {
            Shape::Alias(anchor) => self.anchors.get(&anchor) == Some(wanted),
            Shape::Scalar(_) | Shape::Other if old == wanted => true,
            Shape::Scalar(style) => self.scalar(child, style, old, wanted).is_some(),
            Shape::Other => false,
            // An empty list is written in flow style only because there is no other way.
            Shape::Flow(_) if old.is_empty_collection() && !in_flow => old == wanted,
            Shape::Block(_) | Shape::Flow(_) => self.children(layout, old, wanted).is_some(),
        };
        if !stays && self.wrap(child, old, wanted).is_none() {
            self.replace(child, in_flow, wanted);
        } else if stays && layout.anchor != 0 {
            self.anchors.insert(layout.anchor, wanted.clone());
        }
    }

    /// A block that has become the last part of a new value keeps its lines, further to the right.
    fn wrap(&mut self, child: &Child, old: &Node, wanted: &Node) -> Option<()> {
        let (Shape::Block(children), false) = (&child.value.shape, self.is_plain) else { return None };
        let (mut head, mut path) = (wanted.clone(), vec![]);
        while head.at(&path)? != old {
            path.push(head.at(&path)?.steps().last()?.0);
        }
        *head.at_mut(&path)? = Node::plain("~", Span::NONE);
        let head = self.manner.after_indicator(&head, lines::column(self.text, child.start), child.key.is_none());
        let head = head.strip_suffix(" ~").filter(|head| head.contains('\n') && head.ends_with(':'))?;
        let last_line = &head[lines::start(head, head.len())..];
        let key_column = last_line.len() - last_line.trim_start_matches([' ', '-']).len();
        let shift = key_column.checked_sub(lines::column(self.text, child.start))?;
        let mut line = lines::next(self.text, child.slot);
        (line <= children.first()?.start).then_some(())?;
        self.edits.insert(child.slot, head);
        while line < child.value.range.end {
            self.edits.insert(line, " ".repeat(if lines::end(self.text, line) == line { 0 } else { shift }));
            line = lines::next(self.text, line);
        }
        Some(())
    }

    fn replace(&mut self, child: &Child, in_flow: bool, wanted: &Node) {
        let (end, is_item) = (child.value.range.end, child.key.is_none());
        let stays_in_flow = matches!(&child.value.shape, Shape::Flow(children) if children.first().is_some_and(|first| first.key.is_some() == wanted.is_map()));
        if in_flow || stays_in_flow {
            let lacks_colon = !is_item && !self.text[..child.slot].ends_with(':');
            let gap = if lacks_colon {
                ": "
            } else if is_item && in_flow {
                ""
            } else {
                " "
            };
            return self.edits.replace(child.slot..end, format!("{gap}{}", self.manner.flow(wanted)));
        }
        let wanted = match child.value.shape {
            Shape::Flow(_) if wanted.as_scalar().is_none() => &Node { style: Style::Plain, ..wanted.clone() },
            _ => wanted,
        };
        let new = self.manner.after_indicator(wanted, lines::column(self.text, child.start), is_item);
        // A comment behind the last of several lines could become part of a block scalar.
        let end = if new.contains('\n') { lines::end(self.text, end) } else { end };
        self.edits.replace(child.slot..end, new);
    }

    /// Changes a scalar and leaves its anchor, its quotes and its other lines.
    fn scalar(&mut self, child: &Child, style: Style, old: &Node, wanted: &Node) -> Option<()> {
        let range = child.value.range.clone();
        if self.text[range.clone()].contains('\n') {
            let changes = changed_words(&self.text[range.clone()], old.as_string()?, wanted.as_string()?)?;
            for (words, new) in (!self.is_plain).then_some(changes)? {
                self.edits.replace(range.start + words.start..range.start + words.end, new);
            }
            return Some(());
        }
        wanted.as_scalar().filter(|text| !text.contains('\n'))?;
        let keeps_quotes = wanted.style == Style::Made && matches!(style, Style::SingleQuoted | Style::DoubleQuoted);
        let styled = Node { style: if keeps_quotes { style } else { wanted.style }, ..wanted.clone() };
        // A tag would give the new text the old type.
        (!self.text[child.slot..range.start].contains('!')).then_some(())?;
        self.edits.replace(range, self.manner.flow(&styled));
        Some(())
    }

    /// `None`, with nothing changed, if the collection is better written anew.
    fn children(&mut self, layout: &Layout, old: &Node, wanted: &Node) -> Option<()> {
        let (children, in_flow) = (layout.children(), matches!(layout.shape, Shape::Flow(_)));
        let plan = match (old.is_map(), wanted.is_map(), wanted.is_list()) {
            (true, true, _) => self.plan_map(children, old, wanted),
            (false, _, true) => plan_list(old, wanted),
            _ => return None,
        };
        let starts_its_line = children.first().is_some_and(|first| lines::is_first_on_its_line(self.text, first.start));
        let keeps_some = plan.is_kept.contains(&true);
        let can_be_spliced = match (in_flow, starts_its_line) {
            (true, _) => keeps_some || old == wanted,
            (false, true) => !wanted.is_empty_collection(),
            (false, false) => keeps_some && !plan.added.contains_key(&None),
        };
        can_be_spliced.then_some(())?;
        for (index, old, new) in &plan.pairs {
            self.value(&children[*index], in_flow, old, new);
        }
        for (child, (_, range)) in children.iter().filter_map(|child| Some((child, child.key.as_ref()?))) {
            if let Some(key) = new_key(child, old, wanted) {
                self.edits.replace(range.clone(), self.manner.key(key));
            }
        }
        if in_flow {
            self.flow_members(children, &plan)
        } else {
            self.block_members(children, &plan)
        }
        Some(())
    }

    fn plan_map<'w>(&self, children: &[Child], old: &Node, wanted: &'w Node) -> Plan<'w> {
        let (mut plan, mut placed, mut inherited) = (Plan::default(), FxHashMap::default(), vec![]);
        for (index, child) in children.iter().enumerate() {
            let written = child.key.as_ref().map_or("", |(key, _)| key);
            let key = new_key(child, old, wanted).unwrap_or(written);
            if let Some((old, new)) = old.get(written).zip(wanted.get(key)) {
                plan.pairs.push((index, old.clone(), new));
                placed.insert(key, index);
            }
            let merged = (written == "<<").then(|| self.merged_maps(&child.value, wanted)).flatten();
            plan.is_kept.push(placed.contains_key(key) || merged.is_some());
            inherited.extend(merged.unwrap_or_default());
        }
        let is_new = |key: &str, value| {
            !placed.contains_key(key) && inherited.iter().find_map(|map| map.get(key)) != Some(value)
        };
        let new = wanted.entries().iter().filter(|(key, value)| is_new(key, value));
        let last = plan.is_kept.iter().rposition(|&is_kept| is_kept);
        for (key, value) in new {
            plan.added.entry(last).or_default().push((Some(key), value));
        }
        plan
    }

    /// What a `<<` will bring in, unless that is gone or has a key that is not wanted.
    fn merged_maps(&self, layout: &Layout, wanted: &Node) -> Option<Vec<&Node>> {
        let aliases =
            layout.children().iter().map(|child| &child.value).chain(layout.children().is_empty().then_some(layout));
        let map = |alias: &Layout| match alias.shape {
            Shape::Alias(anchor) => self.anchors.get(&anchor).filter(|map| map.is_map()),
            _ => None,
        };
        let maps: Vec<_> = aliases.map(map).collect::<Option<_>>()?;
        maps.iter().flat_map(|map| map.entries()).all(|(key, _)| wanted.get(key).is_some()).then_some(maps)
    }
}

/// The key that the value of `child` has moved to.
fn new_key<'w>(child: &Child, old: &Node, wanted: &'w Node) -> Option<&'w str> {
    let (written, _) = child.key.as_ref().filter(|(key, _)| wanted.get(key).is_none())?;
    let span = old.get(written)?.span;
    wanted
        .entries()
        .iter()
        .find(|(key, value)| value.span == span && old.get(key).is_none())
        .map(|(key, _)| key.as_str())
}

fn plan_list<'w>(old: &Node, wanted: &'w Node) -> Plan<'w> {
    let positions: FxHashMap<_, _> = old.items().iter().enumerate().map(|(index, item)| (item.span, index)).collect();
    let (mut plan, mut last) = (Plan { is_kept: vec![false; old.items().len()], ..Plan::default() }, None);
    for item in wanted.items() {
        match positions.get(&item.span).copied().filter(|&index| Some(index) > last) {
            Some(index) => {
                (plan.is_kept[index], last) = (true, Some(index));
                plan.pairs.push((index, old.items()[index].clone(), item));
            }
            None => plan.added.entry(last).or_default().push((None, item)),
        }
    }
    plan
}

/// The places in `written`, the text of `old`, that make it `new`. A word is found by how often it has come before.
fn changed_words(written: &str, old: &str, new: &str) -> Option<Vec<(Range<usize>, String)>> {
    let (old_words, new_words) = (old.tokenize_words(), new.tokenize_words());
    let (mut changes, mut read, mut searched, mut found) = (vec![], 0, 0, 0);
    for run in sequence_diff::runs(&old_words, &new_words, Effort::Exact) {
        let (from, to) = (old_words[run.old].concat(), new_words[run.new].concat());
        if !run.is_equal {
            if from.is_empty() || from.contains('\n') || to.contains('\n') {
                return None;
            }
            let earlier = old[searched..read].matches(&from).count();
            let start = found + written[found..].match_indices(&from).nth(earlier)?.0;
            (searched, found) = (read + from.len(), start + from.len());
            changes.push((start..found, to));
        }
        read += from.len();
    }
    Some(changes)
}
