//! Finds the writes of one overlay that overwrite a different value of another.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::resource::{Author, Resource, Write, item_step};
use crate::yaml::{FieldPath, Node, Step, parse};

/// Checks the writes from position `from` of the log on. `names` are the overlays as the user gave them.
pub fn check(resource: &Resource, from: usize, names: &[String]) -> Result<()> {
    for (index, write) in resource.log().iter().enumerate().skip(from) {
        let (Some(old), Some(new), Some(overlay)) = (&write.old, &write.new, write.cause.author.overlay()) else {
            continue;
        };
        let mut search =
            Search { earlier: &resource.log()[..index], author: write.cause.author, path: write.path.clone() };
        let old = if write.is_inside_text { search.with_authors(old.clone()) } else { old.clone() };
        let Some((theirs, ours)) = search.compare(&old, new) else { continue };
        let (id, path) = (resource.id(), &search.path);
        let author = first_foreign(&theirs, write.cause.author).unwrap_or(&theirs);
        let (first, second) = (Author::of(author).overlay().map_or("", |other| &names[other]), &names[overlay]);
        let message = format!(
            "{id}: overlays {first} and {second} disagree about {path}; {second} sets it to {}",
            resource.show(path, &ours)
        );
        let span = if write.is_inside_text || search.path.len() > write.path.len() && new.as_scalar().is_some() {
            write.span
        } else {
            ours.span
        };
        return Err(Diagnostic::error(RuleName::Conflict, span, message)
            .related(author.span, format!("{first} sets it to {}", resource.show(path, &theirs)))
            .hint("drop one, aim the later one with OVERLAY@RESOURCE, or pass --allow-override to let it win")
            .about(id, path));
    }
    Ok(())
}

/// A value in `node` that `author` may not overwrite.
fn first_foreign(node: &Node, author: Author) -> Option<&Node> {
    let other = Author::of(node);
    let is_foreign =
        other.overlay().is_some() && other.overlay() != author.overlay() && !author.is_narrower_than(other);
    if is_foreign { Some(node) } else { node.children().find_map(|child| first_foreign(child, author)) }
}

struct Search<'a> {
    earlier: &'a [Write],
    author: Author,
    path: FieldPath,
}

impl Search<'_> {
    /// Text keeps no authors, so for YAML inside a string they are read back from the log.
    fn with_authors(&self, mut value: Node) -> Node {
        for write in self.earlier.iter().filter(|write| write.new.is_some()) {
            let inner = if self.path.starts_with(&write.path) {
                Some(&[][..])
            } else {
                write.path.strip_prefix(&self.path[..])
            };
            if let Some(written) = inner.and_then(|inner| value.at_mut(inner)) {
                write.cause.author.sign(written);
                written.for_each_mut(&mut |node| node.span = write.span);
            }
        }
        value
    }

    /// The old and the new value of the first field in conflict, whose path is left in `self.path`.
    fn compare(&mut self, old: &Node, new: &Node) -> Option<(Node, Node)> {
        let foreign = first_foreign(old, self.author).filter(|_| old != new)?;
        if let Some((inner_old, inner_new)) =
            old.as_string().and_then(parse::embedded).zip(new.as_string().and_then(parse::embedded))
        {
            let (mut inner_old, mut inner_new) = (self.with_authors(inner_old), inner_new);
            for (inner, outer) in [(&mut inner_old, old), (&mut inner_new, new)] {
                inner.for_each_mut(&mut |node| node.secret = outer.secret);
            }
            if inner_old.is_map() && inner_new.is_map() {
                return self.compare(&inner_old, &inner_new);
            }
        }
        let by_parts =
            (old.is_map() && new.is_map()) || (old.is_list() && new.is_list() && !std::ptr::eq(foreign, old));
        if !by_parts {
            return Some((old.clone(), new.clone()));
        }
        let items = old.items().iter().enumerate().map(|(index, item)| (item_step(item, index), item));
        for (step, part) in items.chain(old.entries().iter().map(|(key, value)| (Step::Key(key.clone()), value))) {
            let counterpart = new
                .items()
                .iter()
                .find(|item| *item == part)
                .or_else(|| new.child(&step).filter(|_| !matches!(step, Step::Index(_))));
            match counterpart {
                Some(counterpart) => {
                    self.path.push(step);
                    if let Some(conflict) = self.compare(part, counterpart) {
                        return Some(conflict);
                    }
                    self.path.pop();
                }
                // A list written whole loses another overlay's item without anyone having asked for that.
                None if old.is_list() && first_foreign(part, self.author).is_some() => {
                    return Some((old.clone(), new.clone()));
                }
                None => {}
            }
        }
        None
    }
}
