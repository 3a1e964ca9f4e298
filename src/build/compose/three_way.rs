//! Merges two versions of a value against the one that both started from.

use super::list_alignment::{Addition, Overwrites, is_same_item, positions_of_originals};
use crate::base::source::Span;
use crate::k8s::{MergeKey, Shape};
use crate::resource::item_step;
use crate::yaml::{FieldPath, Node, Step};

/// A field that the two versions disagree about. An absent side removed it.
pub struct Clash {
    pub path: FieldPath,
    pub base: Option<Node>,
    pub sides: [Option<Node>; 2],
}

type Outcome<T = ()> = Result<T, Box<Clash>>;

pub fn merge(base: &Node, ours: &mut Node, theirs: &Node, shape: Shape<'_>, overwrites: &Overwrites<'_>) -> Outcome {
    Merger { overwrites, path: FieldPath::default(), stops_at_clash: true }.value(Some(base), ours, theirs, shape)
}

/// For versions that are only a base to later ones. A field in dispute gets a value that is neither's.
pub fn merge_past_clashes(base: &Node, ours: &mut Node, theirs: &Node, shape: Shape<'_>, overwrites: &Overwrites<'_>) {
    _ = Merger { overwrites, path: FieldPath::default(), stops_at_clash: false }.value(Some(base), ours, theirs, shape);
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

struct Merger<'a> {
    overwrites: &'a Overwrites<'a>,
    path: FieldPath,
    stops_at_clash: bool,
}

impl Merger<'_> {
    fn clash(&self, base: Option<&Node>, ours: Option<&Node>, theirs: Option<&Node>) -> Outcome {
        if !self.stops_at_clash {
            return Ok(());
        }
        Err(Box::new(Clash { path: self.path.clone(), base: base.cloned(), sides: [ours.cloned(), theirs.cloned()] }))
    }

    /// One side removed `base`, so the other must have left it as it was.
    fn removal(&mut self, step: Step, base: &Node, ours: Option<&Node>, theirs: Option<&Node>) -> Outcome {
        if ours.or(theirs).is_some_and(|kept| kept != base && !is_untouched(kept, base)) {
            self.path.push(step);
            self.clash(Some(base), ours, theirs)?;
            self.path.pop();
        }
        Ok(())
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
        }
        let keys = shape.merge_keys();
        let is_edited_in_place = base.is_some_and(|base| base.span == ours.span && base.span == theirs.span);
        let is_keyed_and_new = keys.is_some() && base.is_none_or(Node::is_null);
        // Whoever made the list, a keyed item of one version is the same item in the others.
        let is_keyed_and_kept = keys.as_ref().is_some_and(|keys| !keys.is_empty()) && base.is_some_and(Node::is_list);
        if ours.is_list() && theirs.is_list() && (is_edited_in_place || is_keyed_and_new || is_keyed_and_kept) {
            let lists = [base.map_or(&[][..], Node::items), ours.items(), theirs.items()];
            ours.value = Node::list(self.list(lists, keys.as_deref(), shape.item())?, ours.span).value;
            return Ok(());
        }
        self.whole(base, ours, theirs)
    }

    /// For values that do not merge by parts. `lost_writes` tells whether a side that has the old value wrote it.
    fn whole(&mut self, base: Option<&Node>, ours: &mut Node, theirs: &Node) -> Outcome {
        if base == Some(ours) {
            *ours = theirs.clone();
        } else if ours != theirs && base != Some(theirs) {
            self.clash(base, Some(ours), Some(theirs))?;
            *ours = Node::string("(in dispute)", Span::NONE);
        }
        Ok(())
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
        [base, ours, theirs]: [&[Node]; 3],
        keys: Option<&[MergeKey<'_>]>,
        shape: Shape<'_>,
    ) -> Outcome<Vec<Node>> {
        let [our_origins, their_origins] = [ours, theirs].map(|side| self.overwrites.align(base, side, keys));
        let [in_ours, in_theirs] =
            [&our_origins, &their_origins].map(|origins| positions_of_originals(origins, base.len()));
        let mut kept: Vec<_> = ours.iter().cloned().map(Some).collect();
        for (index, was) in base.iter().enumerate() {
            let (step, other) = (item_step(was, index), in_theirs[index].map(|at| &theirs[at]));
            match (in_ours[index].map(|at| &mut kept[at]), other) {
                (Some(Some(own)), Some(other)) => self.item(step, was, own, other, shape)?,
                (own, _) => self.removal(step, was, own.and_then(Option::take).as_ref(), other)?,
            }
        }
        let mut our_additions: Vec<_> = (0..ours.len()).filter(|&at| our_origins[at].is_none()).collect();
        let mut added_before: Vec<Vec<Node>> = vec![vec![]; ours.len() + 1];
        for Addition { index, place } in Addition::all(&their_origins, &in_ours, ours.len(), keys.is_some()) {
            let other = &theirs[index];
            let twin = our_additions.iter().position(|&at| is_same_item(&ours[at], other, keys));
            match twin.and_then(|twin| kept[our_additions.remove(twin)].as_mut()) {
                Some(own) => self.below(item_step(other, index), None, own, other, shape)?,
                None => added_before[place].push(other.clone()),
            }
        }
        let kept = kept.into_iter().chain([None]);
        Ok(added_before.into_iter().zip(kept).flat_map(|(before, item)| before.into_iter().chain(item)).collect())
    }

    /// An item without a key that was written over another is a different thing, and no edit of that one fits it.
    fn item(&mut self, step: Step, was: &Node, ours: &mut Node, theirs: &Node, shape: Shape<'_>) -> Outcome {
        let is_replaced = matches!(step, Step::Index(_)) && (ours.span != was.span || theirs.span != was.span);
        if !is_replaced || is_untouched(theirs, was) {
            return self.below(step, Some(was), ours, theirs, shape);
        }
        self.path.push(step);
        self.whole(Some(was), ours, theirs)?;
        self.path.pop();
        Ok(())
    }
}
