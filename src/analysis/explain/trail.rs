//! Follows a field back through the log. A list item without a key is known only by its position, which moves.

use crate::base::source::Span;
use crate::resource::{Resource, Write};
use crate::yaml::{FieldPath, Node, Step};

/// Where a field was at each point of its history.
pub struct Trail {
    /// In the original document; `None` if its list item came later.
    pub first: Option<FieldPath>,
    /// The writes that may concern it, oldest first, each as a position in the log and the field's path then.
    pub writes: Vec<(usize, FieldPath)>,
}

/// What one write did to the item that is being followed.
enum Effect {
    None,
    /// It was made to another item of the same list.
    Bystander,
    Added,
}

/// An item on the way to the field.
struct Item {
    /// The position of its step in the path.
    depth: usize,
    span: Span,
}

impl Trail {
    pub fn of(resource: &Resource, path: &FieldPath) -> Self {
        let item_at = |depth: usize| Some(Item { depth, span: resource.body().at(&path[..=depth])?.span });
        let mut items: Vec<_> =
            (0..path.len()).filter(|&depth| matches!(path[depth], Step::Index(_))).filter_map(item_at).collect();
        let (mut path, mut writes, mut is_original) = (path.clone(), vec![], true);
        for (at, write) in resource.log().iter().enumerate().rev() {
            let effects: Vec<_> = items.iter_mut().map(|item| item.undo(write, &mut path)).collect();
            if !effects.iter().any(|effect| matches!(effect, Effect::Bystander)) {
                writes.push((at, path.clone()));
            }
            if effects.iter().any(|effect| matches!(effect, Effect::Added)) {
                is_original = false;
                break;
            }
        }
        for item in items.iter() {
            item.find_in(resource.original(), 0, &mut path);
        }
        writes.reverse();
        Self { first: is_original.then_some(path), writes }
    }
}

impl Item {
    /// Moves `path` to where this item was before `write`.
    fn undo(&mut self, write: &Write, path: &mut FieldPath) -> Effect {
        let (list, Step::Index(own)) = (&path[..self.depth], &path[self.depth]) else { return Effect::None };
        let own = *own;
        if list.starts_with(&write.path) {
            let inside = write.path.len();
            for new in write.new.iter() {
                self.find_in(new, inside, path);
            }
            self.span =
                write.old.as_ref().and_then(|old| old.at(&path[inside..=self.depth])).map_or(self.span, |old| old.span);
            return Effect::None;
        }
        let Some([Step::Index(written)]) = write.path.strip_prefix(list) else { return Effect::None };
        // The branches of a diamond each count positions in their own list, so the line decides.
        let is_own = write.new.as_ref().is_some_and(|new| new.span == self.span);
        let (before, effect) = match (&write.old, &write.new) {
            (None, _) if is_own => (*written, Effect::Added),
            (Some(old), _) if is_own => {
                self.span = old.span;
                (*written, Effect::None)
            }
            (None, _) if *written < own => (own - 1, Effect::Bystander),
            (_, None) if *written <= own => (own + 1, Effect::Bystander),
            _ => (own, Effect::Bystander),
        };
        path[self.depth] = Step::Index(before);
        effect
    }

    /// Corrects `path` if `holder`, which stands `inside` steps down it, has this item at another position.
    fn find_in(&self, holder: &Node, inside: usize, path: &mut FieldPath) -> Option<()> {
        if holder.at(&path[inside..=self.depth]).is_none_or(|item| item.span != self.span) {
            let items = holder.at(&path[inside..self.depth])?.items();
            path[self.depth] = Step::Index(items.iter().position(|item| item.span == self.span)?);
        }
        Some(())
    }
}
