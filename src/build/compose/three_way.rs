//! Merges two copies of one resource against the last state that they shared.

use super::list_alignment::align;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::patch::identity;
use crate::k8s::Shape;
use crate::resource::{Resource, item_step};
use crate::yaml::{FieldPath, Node, Step};

/// The body that both copies had last, and how many of `theirs`' writes had been made by then.
pub fn common_state<'a>(ours: &Resource, theirs: &'a Resource) -> (&'a Node, usize) {
    let is_shared = |kustomization: Span| ours.checkpoints.iter().any(|own| own.kustomization == kustomization);
    let last = theirs.checkpoints.iter().rfind(|checkpoint| is_shared(checkpoint.kustomization));
    last.map_or((theirs.original(), 0), |checkpoint| (&checkpoint.body, checkpoint.log_length))
}

/// A field that the two copies disagree about. An absent side removed it.
struct Clash {
    path: FieldPath,
    base: Option<Node>,
    sides: [Option<Node>; 2],
}

pub fn merge(ours: &mut Resource, theirs: &Resource, shape: Shape<'_>) -> Result<()> {
    let (base, shared_writes) = common_state(ours, theirs);
    let mut merger = Merger { path: FieldPath::default() };
    let merged = ours.edit(|body, log| {
        merger.value(Some(base), body, theirs.body(), shape)?;
        log.extend_from_slice(&theirs.log()[shared_writes..]);
        Ok(())
    });
    merged.map_err(|clash: Box<Clash>| conflict(&clash, [ours, theirs]))?;
    ours.checkpoints
        .extend(theirs.checkpoints.iter().filter(|checkpoint| checkpoint.log_length > shared_writes).cloned());
    ours.naming.needs_hash &= theirs.naming.needs_hash;
    let unknown: Vec<_> =
        theirs.naming.earlier.iter().filter(|id| !ours.naming.earlier.contains(id)).cloned().collect();
    ours.naming.earlier.extend(unknown);
    ours.marks.var_names.extend_from_slice(&theirs.marks.var_names);
    ours.marks.tidied &= theirs.marks.tidied;
    Ok(())
}

fn conflict(Clash { path, base, sides }: &Clash, copies: [&Resource; 2]) -> Diagnostic {
    let [(first_span, first), (second_span, second)] = [0, 1].map(|side| {
        let copy = copies[side];
        let latest = |fits: &dyn Fn(&crate::resource::Write) -> bool| {
            copy.log().iter().rfind(|write| fits(write)).map(|write| write.span)
        };
        match &sides[side] {
            Some(value) if sides[1 - side].is_some() => {
                let inside = || latest(&|write| write.path.starts_with(path));
                let is_rewritten = base.as_ref().is_none_or(|base| base.span != value.span);
                (
                    if is_rewritten { value.span } else { inside().unwrap_or(value.span) },
                    format!("sets it to {}", copy.show(path, value)),
                )
            }
            Some(value) => {
                (latest(&|write| write.path.starts_with(path)).unwrap_or(value.span), "writes to it".to_owned())
            }
            None => {
                let removed = base.as_ref().map(|base| base.span);
                let removal =
                    latest(&|write| write.old.as_ref().map(|old| old.span) == removed || path.starts_with(&write.path));
                (removal.unwrap_or(copy.span()), "removes it".to_owned())
            }
        }
    });
    let id = copies[0].id();
    Diagnostic::error(
        RuleName::Conflict,
        second_span,
        format!("{id}: two branches disagree about {path}; this one {second}"),
    )
    .related(first_span, format!("the other {first}"))
    .hint("keep the change in one of them, or build one on top of the other")
    .about(id, path)
}

/// Whether nothing was written to `side` since it was `base`, not even the same value again.
fn is_untouched(side: &Node, base: &Node) -> bool {
    side.shares(base)
        || (side.span == base.span
            && side.as_scalar() == base.as_scalar()
            && side.items().len() == base.items().len()
            && side.entries().len() == base.entries().len()
            && side.items().iter().zip(base.items()).all(|(side, base)| is_untouched(side, base))
            && base.entries().iter().all(|(key, base)| side.get(key).is_some_and(|side| is_untouched(side, base))))
}

type Outcome = std::result::Result<(), Box<Clash>>;

struct Merger {
    path: FieldPath,
}

impl Merger {
    fn clash(&self, base: Option<&Node>, ours: Option<&Node>, theirs: Option<&Node>) -> Outcome {
        Err(Box::new(Clash { path: self.path.clone(), base: base.cloned(), sides: [ours.cloned(), theirs.cloned()] }))
    }

    /// One side removed `base`, so the other must have left it alone.
    fn removal(&mut self, step: Step, base: &Node, ours: Option<&Node>, theirs: Option<&Node>) -> Outcome {
        if ours.or(theirs).is_none_or(|kept| is_untouched(kept, base)) {
            return Ok(());
        }
        self.path.push(step);
        self.clash(Some(base), ours, theirs)
    }

    fn below(&mut self, step: Step, base: Option<&Node>, ours: &mut Node, theirs: &Node, shape: Shape<'_>) -> Outcome {
        self.path.push(step);
        self.value(base, ours, theirs, shape)?;
        self.path.pop();
        Ok(())
    }

    fn value(&mut self, base: Option<&Node>, ours: &mut Node, theirs: &Node, shape: Shape<'_>) -> Outcome {
        if base.is_some_and(|base| is_untouched(theirs, base)) {
            return Ok(());
        } else if base.is_some_and(|base| is_untouched(ours, base)) {
            *ours = theirs.clone();
            return Ok(());
        } else if ours.is_map() && theirs.is_map() {
            return self.map(base, ours, theirs, shape);
        } else if ours == theirs {
            return Ok(());
        }
        let keys = shape.merge_keys();
        let edited_in_place = base.is_some_and(|base| base.span == ours.span && base.span == theirs.span);
        let is_new = base.is_none_or(Node::is_null);
        if ours.is_list() && theirs.is_list() && (edited_in_place || (is_new && keys.is_some())) {
            let merged =
                self.list(base.map_or(&[], Node::items), ours.items(), theirs.items(), keys.as_deref(), shape.item())?;
            ours.value = Node::list(merged, ours.span).value;
            return Ok(());
        }
        self.clash(base, Some(ours), Some(theirs))
    }

    fn map(&mut self, base: Option<&Node>, ours: &mut Node, theirs: &Node, shape: Shape<'_>) -> Outcome {
        let Some(ours) = ours.as_map_mut() else { return Ok(()) };
        for (key, was) in base.map_or(&[][..], Node::entries).iter().filter(|(key, _)| theirs.get(key).is_none()) {
            if !(was.is_blank() && ours.get(key).is_some_and(|own| !own.is_blank())) {
                self.removal(Step::Key(key.clone()), was, ours.remove(key).as_ref(), None)?;
            }
        }
        for (key, other) in theirs.entries() {
            // A strategic merge drops blank fields in passing, which is no removal.
            let was = base
                .and_then(|base| base.get(key))
                .filter(|was| !was.is_blank() || other.is_blank() || ours.get(key).is_some());
            match (ours.get_mut(key), was) {
                (Some(own), _) => self.below(Step::Key(key.clone()), was, own, other, shape.field(key))?,
                (None, Some(was)) => self.removal(Step::Key(key.clone()), was, None, Some(other))?,
                (None, None) => drop(ours.insert(key.clone(), other.clone())),
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        base: &[Node],
        ours: &[Node],
        theirs: &[Node],
        keys: Option<&[&str]>,
        shape: Shape<'_>,
    ) -> std::result::Result<Vec<Node>, Box<Clash>> {
        let (our_partners, their_partners) = (align(base, ours, keys), align(base, theirs, keys));
        let positions = |partners: &[Option<usize>]| {
            let mut positions = vec![None; base.len()];
            partners
                .iter()
                .enumerate()
                .filter_map(|(at, partner)| Some((at, (*partner)?)))
                .for_each(|(at, partner)| positions[partner] = Some(at));
            positions
        };
        let (in_ours, in_theirs) = (positions(&our_partners), positions(&their_partners));
        let mut kept: Vec<_> = ours.iter().cloned().map(Some).collect();
        for (index, was) in base.iter().enumerate() {
            let (step, other) = (item_step(was, index), in_theirs[index].map(|at| &theirs[at]));
            match (in_ours[index].map(|at| &mut kept[at]), other) {
                (Some(Some(own)), Some(other)) => self.below(step, Some(was), own, other, shape)?,
                (own, _) => self.removal(step, was, own.and_then(Option::take).as_ref(), other)?,
            }
        }
        // Their additions go where a second patch would have put them: after the item before them, or last.
        let tail = their_partners.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let appends = |index| index >= tail && (tail > 0 || keys.is_none());
        let mut added: Vec<Vec<Node>> = vec![vec![]; ours.len() + 1];
        let mut place = 0;
        let same = |own: &Node, other: &Node| match keys.map(|keys| (identity(own, keys), identity(other, keys))) {
            Some((Some(own), Some(other))) => own == other,
            _ => own == other || own.get("name").is_some_and(|name| Some(name) == other.get("name")),
        };
        for (index, other) in theirs.iter().enumerate() {
            if let Some(partner) = their_partners[index] {
                place = in_ours[partner].map_or(place, |at| at + 1);
                continue;
            }
            let mut ours_added =
                kept.iter_mut().zip(&our_partners).filter(|(_, partner)| partner.is_none()).flat_map(|(own, _)| own);
            // Equal scalars from different lines are two additions, as `--flag` twice with two values.
            match ours_added.find(|own| {
                same(own, other)
                    && (other.as_scalar().is_none()
                        || keys.is_some()
                        || own.span == other.span
                        || theirs.len() - tail == 1)
            }) {
                Some(own) => self.below(item_step(other, index), None, own, other, shape)?,
                None => added[if appends(index) { ours.len() } else { place }].push(other.clone()),
            }
        }
        let kept = kept.into_iter().chain([None]);
        Ok(added.into_iter().zip(kept).flat_map(|(before, item)| before.into_iter().chain(item)).collect())
    }
}
