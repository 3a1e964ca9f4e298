//! Finds the writes of one overlay that overwrite a different value of another.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::build::patch::identity;
use crate::k8s::Shape;
use crate::resource::{Author, Resource, Write, item_step};
use crate::yaml::{FieldPath, Node, Step, parse};
use rustc_hash::{FxHashMap, FxHashSet};

/// Lists whose items are told apart by name wherever they stand, in a custom resource too.
const POD_LISTS: [&str; 6] = ["containers", "env", "initContainers", "ports", "volumeMounts", "volumes"];

/// Checks the writes from position `from` of the log on. `names` are the overlays as the user gave them.
pub fn check(resource: &Resource, from: usize, shape: Shape<'_>, names: &[String]) -> Result<()> {
    check_overwrites(resource, from, names)?;
    let additions = resource.log()[from..].iter().filter(|write| write.old.is_none() && !write.is_inside_text);
    let mut seen = FxHashSet::default();
    for write in additions {
        if let Some((Step::Where(_), list)) = write.path.split_last()
            && seen.insert(list)
        {
            check_twins(resource, list, write.cause.author, shape, names)?;
        }
    }
    Ok(())
}

/// A JSON patch adds an item whether or not the list has one with that key.
fn check_twins(resource: &Resource, list: &[Step], author: Author, shape: Shape<'_>, names: &[String]) -> Result<()> {
    let keys = shape.at(list).merge_keys();
    let is_part_of_a_pod = matches!(list.last(), Some(Step::Key(key)) if POD_LISTS.contains(&key.as_str()));
    if keys.is_none() && !is_part_of_a_pod {
        return Ok(());
    }
    let (mut by_key, mut by_name) = (FxHashMap::default(), FxHashMap::default());
    for (index, item) in resource.body().at(list).map_or(&[][..], Node::items).iter().enumerate() {
        let step = item_step(item, index);
        let by_key = keys.as_ref().and_then(|keys| by_key.insert(identity(item, keys)?, item));
        // Two ports may share a number, if they have no names and their protocols differ.
        let is_named = item.get("name").is_some();
        let by_name = is_named.then(|| by_name.insert(step.clone(), item)).flatten();
        let builds_on_it = item.text_at(&["value"]).contains(&format!("$({})", item.text_at(&["name"])));
        let Some(twin) = by_key.or(by_name).filter(|twin| *twin != item && !builds_on_it) else { continue };
        for (ours, theirs) in [(item, twin), (twin, item)] {
            if let Some(foreign) = first_of_another(theirs, author)
                && Author::of(ours).overlay() == author.overlay()
            {
                let path = FieldPath::from(list).join(step);
                return Err(Conflict { resource, path: &path, names }.between(
                    (foreign, theirs),
                    (author, ours),
                    ours.span,
                ));
            }
        }
    }
    Ok(())
}

struct Conflict<'a> {
    resource: &'a Resource,
    path: &'a FieldPath,
    names: &'a [String],
}

impl Conflict<'_> {
    /// `signed` is the part of `theirs` that names its overlay, and `span` the line that wrote `ours`.
    fn between(&self, (signed, theirs): (&Node, &Node), (author, ours): (Author, &Node), span: Span) -> Diagnostic {
        let Self { resource, path, names } = *self;
        let [first, second] = [Author::of(signed), author].map(|author| author.overlay().map_or("", |at| &names[at]));
        let (id, value) = (resource.id(), resource.show(path, ours));
        let message = format!("{id}: overlays {first} and {second} disagree about {path}; {second} sets it to {value}");
        Diagnostic::error(RuleName::Conflict, span, message)
            .related(signed.span, format!("{first} sets it to {}", resource.show(path, theirs)))
            .hint("drop one, aim the later one with OVERLAY@RESOURCE, or pass --allow-override to let it win")
            .about(id, path)
    }
}

fn check_overwrites(resource: &Resource, from: usize, names: &[String]) -> Result<()> {
    for (index, write) in resource.log().iter().enumerate().skip(from) {
        let (Some(old), Some(new), Some(_)) = (&write.old, &write.new, write.cause.author.overlay()) else {
            continue;
        };
        let mut search =
            Search { earlier: &resource.log()[..index], author: write.cause.author, path: write.path.clone() };
        let old = if write.is_inside_text { search.with_authors(old.clone()) } else { old.clone() };
        let Some((theirs, ours)) = search.compare(&old, new) else { continue };
        let author = write.cause.author;
        let signed = first_foreign(&theirs, author).or(first_of_another(&theirs, author)).unwrap_or(&theirs);
        let is_inside_a_string =
            write.is_inside_text || (search.path.len() > write.path.len() && new.as_scalar().is_some());
        let span = if is_inside_a_string { write.span } else { ours.span };
        return Err(Conflict { resource, path: &search.path, names }.between((signed, &theirs), (author, &ours), span));
    }
    Ok(())
}

/// A value in `node` that another overlay wrote.
fn first_of_another(node: &Node, author: Author) -> Option<&Node> {
    let is_anothers = Author::of(node).overlay().is_some_and(|other| Some(other) != author.overlay());
    if is_anothers { Some(node) } else { node.children().find_map(|child| first_of_another(child, author)) }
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
        let foreign = first_of_another(old, self.author)?;
        if old == new {
            return None;
        }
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
            return first_foreign(old, self.author).map(|_| (old.clone(), new.clone()));
        }
        let items = old.items().iter().enumerate().map(|(index, item)| (item_step(item, index), item));
        for (step, part) in items.chain(old.entries().iter().map(|(key, value)| (Step::Key(key.clone()), value))) {
            let counterpart = new
                .items()
                .iter()
                .find(|item| *item == part)
                .or_else(|| if matches!(step, Step::Index(_)) { None } else { new.child(&step) });
            match counterpart {
                Some(counterpart) => {
                    self.path.push(step);
                    if let Some(conflict) = self.compare(part, counterpart) {
                        return Some(conflict);
                    }
                    self.path.pop();
                }
                // A map or list written whole loses another overlay's part of it without anyone having asked
                // for that, however narrowly it was aimed.
                None if first_of_another(part, self.author).is_some() => {
                    return Some((old.clone(), new.clone()));
                }
                None => {}
            }
        }
        None
    }
}
