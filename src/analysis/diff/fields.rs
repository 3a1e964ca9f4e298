//! The differences between two versions of one resource, field by field.

use serde_json::Value;

use super::causes::{Causes, Edits};
use super::embedded::{self, file_in};
use super::{Change, ChangeKind};
use crate::base::source::Span;
use crate::build::patch::identity;
use crate::build::rendering::Rendering;
use crate::k8s::Shape;
use crate::resource::{MASK, Resource, item_step};
use crate::server::custom::Schemas;
use crate::yaml::{Alignment, FieldPath, Node, Step, json};

/// Each pair has the old side first. Either resource may be absent.
pub fn compare(
    sides: [Option<&Resource>; 2],
    renderings: [&Rendering; 2],
    (schemas, causes): (&Schemas, &Causes<'_>),
    changes: &mut Vec<Change>,
) {
    let [old, new] = sides;
    let Some(resource) = new.or(old) else { return };
    if old.map(Resource::body) == new.map(Resource::body) {
        return;
    }
    let edits = causes.behind(resource);
    let mut comparer =
        FieldComparer { resource, old, renderings, edits, path: FieldPath::default(), is_inside_text: false, changes };
    let declared = old.and(new).and_then(|edited| schemas.schema(edited.id()).ok()).map(|kind| kind.root);
    let shape = Shape::of(resource.id(), None).or_declared(declared.as_ref());
    comparer.values(old.map(Resource::body), new.map(Resource::body), shape);
}

struct FieldComparer<'a> {
    resource: &'a Resource,
    old: Option<&'a Resource>,
    renderings: [&'a Rendering; 2],
    /// To the release that has made the resource.
    edits: Option<Edits<'a>>,
    path: FieldPath,
    /// Values inside a string do not know their own lines.
    is_inside_text: bool,
    changes: &'a mut Vec<Change>,
}

impl FieldComparer<'_> {
    /// `written` is the new value, or the old one if that is gone.
    fn record(&mut self, change: ChangeKind, written: &Node, old: Value, new: Value) {
        let is_gone = change == ChangeKind::Removed;
        let holder = match self.old {
            Some(old) if is_gone => old,
            _ => self.resource,
        };
        let own = if self.is_inside_text { holder.span_of(&self.path) } else { written.span };
        let span = if change == ChangeKind::Changed { self.changed_variable(own).unwrap_or(own) } else { own };
        let span = self
            .edits
            .as_ref()
            .map_or(span, |edits| edits.line_of(holder, &self.path, &Node { span, ..written.clone() }));
        let sources = &self.renderings[usize::from(!is_gone)].sources;
        let place = sources.locate(span);
        let field = (!self.path.is_empty()).then(|| self.path.to_string());
        self.changes.push(Change {
            field,
            path: self.path.clone(),
            template: holder.marks.provenance.chart.as_ref().and_then(|_| sources.template_of(holder.span())),
            ..Change::of(self.resource, change, [old, new], place)
        });
    }

    /// Where the line that uses a variable is the same, the edit is in the line that sets it.
    fn changed_variable(&self, own: Span) -> Option<Span> {
        let old =
            self.old.filter(|old| !self.resource.deployed.variables.is_empty() && old.span_of(&self.path) == own)?;
        let earlier: Vec<_> = old.variables_at(&self.path).collect();
        self.resource.variables_at(&self.path).find(|used| !earlier.contains(used)).map(|(_, span)| span)
    }

    fn below(&mut self, step: Step, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn shown(&self, value: &Node) -> Value {
        // The other side may be all that says what a value is for.
        let masked = self.old.map_or_else(|| value.clone(), |old| old.masked(&self.path, value));
        json::to_value(&self.resource.masked(&self.path, &masked))
    }

    fn values(&mut self, old: Option<&Node>, new: Option<&Node>, shape: Shape<'_>) {
        match (old, new) {
            _ if old == new => {}
            (Some(old), Some(new)) => self.different(old, new, shape),
            (Some(old), None) => self.record(ChangeKind::Removed, old, self.shown(old), Value::Null),
            (None, Some(new)) => self.record(ChangeKind::Added, new, Value::Null, self.shown(new)),
            (None, None) => {}
        }
    }

    fn different(&mut self, old: &Node, new: &Node, shape: Shape<'_>) {
        if old.is_map() && new.is_map() {
            let mut keys: Vec<_> = old.entries().iter().chain(new.entries()).map(|(key, _)| key).collect();
            keys.sort_unstable();
            keys.dedup();
            for key in keys {
                self.below(Step::Key(key.clone()), |comparer| {
                    comparer.values(old.get(key), new.get(key), shape.field(key))
                });
            }
        } else if let Some((old, new)) = old.as_list().zip(new.as_list()) {
            self.lists(old, new, shape);
        } else if self.resource.conceals(&self.path, old) || self.resource.conceals(&self.path, new) {
            // Committed output does not say which values came out of a Secret, so one side speaks for both.
            self.record(ChangeKind::Changed, new, MASK.into(), MASK.into());
        } else if let Some((old_file, new_file)) = file_in(old).zip(file_in(new)).filter(|(old, new)| old != new) {
            let outer = std::mem::replace(&mut self.is_inside_text, true);
            self.different(&old_file, &new_file, Shape::Unknown);
            self.is_inside_text = outer;
            if !(embedded::has_same_remarks(old.text(), new.text()) && embedded::is_written_alike(&old_file, &new_file))
            {
                self.record(ChangeKind::Changed, new, self.shown(old), self.shown(new));
            }
        } else {
            self.record(ChangeKind::Changed, new, self.shown(old), self.shown(new));
        }
    }

    fn lists(&mut self, old: &[Node], new: &[Node], shape: Shape<'_>) {
        let is_named = |item: &Node| !matches!(item_step(item, 0), Step::Index(_));
        let mut alignment = Alignment::new(old, new);
        alignment.pair_by(|item| Some(json::compact(item)));
        match shape.merge_keys() {
            Some(keys) => alignment.pair_by(|item| identity(item, &keys)),
            None => {
                alignment.pair_by(|item| is_named(item).then(|| item_step(item, 0)));
                alignment.pair_by_place(|item| !is_named(item));
            }
        }
        let in_order = longest_rising_run(&alignment.partners);
        for (index, item) in old.iter().enumerate().filter(|(index, _)| !alignment.taken[*index]) {
            self.below(item_step(item, index), |comparer| comparer.values(Some(item), None, shape.item()));
        }
        for (index, (item, partner)) in new.iter().zip(alignment.partners).enumerate() {
            self.below(item_step(item, index), |comparer| {
                if let Some(before) = partner
                    && !in_order[index]
                {
                    comparer.record(ChangeKind::Moved, item, before.into(), index.into());
                }
                comparer.values(partner.map(|before| &old[before]), Some(item), shape.item());
            });
        }
    }
}

/// Marks as many items as can be said to have kept their order, so that the fewest count as moved.
fn longest_rising_run(positions: &[Option<usize>]) -> Vec<bool> {
    // `ends[n]` is the last item of the best run of length n + 1.
    let (mut ends, mut previous) = (Vec::<usize>::new(), vec![None; positions.len()]);
    for (at, position) in positions.iter().enumerate().filter(|(_, position)| position.is_some()) {
        let length = ends.partition_point(|&end| positions[end] < *position);
        previous[at] = length.checked_sub(1).map(|shorter| ends[shorter]);
        if length == ends.len() { ends.push(at) } else { ends[length] = at }
    }
    let mut in_run = vec![false; positions.len()];
    for at in std::iter::successors(ends.last().copied(), |&at| previous[at]) {
        in_run[at] = true;
    }
    in_run
}
