//! Works out which items of a changed list are which items of the list it started as.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::source::Span;
use crate::build::patch::identity;
use crate::k8s::MergeKey;
use crate::resource::Write;
use crate::yaml::{Alignment, Node};

/// Which values were written over which. Without the logs, that looks like a removal and an addition.
pub struct Overwrites<'a> {
    logs: [&'a [Write]; 2],
    /// From the line of each new value to the lines of those that it replaced.
    replaced: OnceCell<FxHashMap<Span, Vec<Span>>>,
}

impl<'a> Overwrites<'a> {
    pub fn new(logs: [&'a [Write]; 2]) -> Self {
        Self { logs, replaced: OnceCell::new() }
    }

    /// The first of `wanted` that `item` took the place of, directly or not.
    fn predecessor(&self, item: &Node, wanted: &FxHashSet<Span>) -> Option<Span> {
        let replaced = self.replaced.get_or_init(|| {
            let mut replaced = FxHashMap::<_, Vec<_>>::default();
            for (old, new) in
                self.logs.into_iter().flatten().filter_map(|write| write.old.as_ref().zip(write.new.as_ref()))
            {
                replaced.entry(new.span).or_default().push(old.span);
            }
            replaced
        });
        let (mut unvisited, mut seen) = (vec![item.span], FxHashSet::default());
        while let Some(span) = unvisited.pop() {
            if wanted.contains(&span) {
                return Some(span);
            } else if seen.insert(span) {
                unvisited.extend(replaced.get(&span).into_iter().flatten());
            }
        }
        None
    }

    /// For each item of `changed`, its position in `original`. `keys` are the list's merge keys, if any.
    pub fn align(&self, original: &[Node], changed: &[Node], keys: Option<&[MergeKey<'_>]>) -> Vec<Option<usize>> {
        let mut alignment = Alignment::new(original, changed);
        alignment.pair_by(|item| Some(item.span));
        alignment.pair_by(|item| identity(item, keys.unwrap_or(&[MergeKey { name: "name", default: "" }])));
        let gone: FxHashSet<_> =
            original.iter().zip(&alignment.taken).filter(|(_, taken)| !**taken).map(|(item, _)| item.span).collect();
        if keys.is_none() && !gone.is_empty() {
            alignment.pair_by(|item| self.predecessor(item, &gone));
        }
        alignment.partners
    }
}

/// The reverse of what [`Overwrites::align`] gives: for each original item, its position in the changed list.
pub fn positions_of_originals(origins: &[Option<usize>], original_length: usize) -> Vec<Option<usize>> {
    let mut positions = vec![None; original_length];
    for (at, origin) in origins.iter().enumerate() {
        if let Some(origin) = origin {
            positions[*origin] = Some(at);
        }
    }
    positions
}

/// Whether two branches added one thing. Equal items from different lines are two, unless they have
/// a key: `debug` may be the value of one flag here and of another there.
pub fn is_same_item(ours: &Node, theirs: &Node, keys: Option<&[MergeKey<'_>]>) -> bool {
    if let Some((own, other)) = keys.and_then(|keys| identity(ours, keys).zip(identity(theirs, keys))) {
        return own == other;
    }
    let has_same_name = ours.get("name").is_some_and(|name| Some(name) == theirs.get("name"));
    has_same_name || (ours.span == theirs.span && ours == theirs)
}

/// An item that the second of two branches added.
pub struct Addition {
    /// Its position in that branch's list.
    pub index: usize,
    /// The position in the first branch's list that it goes before.
    pub place: usize,
}

impl Addition {
    /// Each goes where a second patch would have put it: after the item before it, or last.
    pub fn all(
        origins: &[Option<usize>],
        in_first: &[Option<usize>],
        first_length: usize,
        is_keyed: bool,
    ) -> Vec<Self> {
        let after_last_kept = origins.iter().rposition(Option::is_some).map(|last| last + 1);
        // A strategic merge puts new items first, so in a keyed list that holds nothing else they stay there.
        let is_appended = |index| after_last_kept.map_or(!is_keyed, |tail| index >= tail);
        let (mut additions, mut place) = (vec![], 0);
        for (index, origin) in origins.iter().enumerate() {
            match origin {
                Some(origin) => place = in_first[*origin].map_or(place, |at| at + 1),
                None => additions.push(Self { index, place: if is_appended(index) { first_length } else { place } }),
            }
        }
        additions
    }
}
