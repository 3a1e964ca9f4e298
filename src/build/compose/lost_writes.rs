//! The promise of a diamond, checked on its result: a write that no branch has overridden is still there.
//!
//! A merge of values cannot see every loss. A branch may write the value that a field has already,
//! or add a field and remove it again.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::copies::BRANCH_ADVICE;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::resource::{Resource, Write, holds_all_of};
use crate::yaml::{Node, Step};

pub fn check(merged: &Resource, copies: &[Arc<Resource>]) -> Result<()> {
    let identity = |write: &'_ Write| (write.span, write.path.clone());
    let mut overridden = FxHashSet::default();
    let lost: Vec<_> =
        merged.log().iter().filter(|write| stands(write, merged.body(), &write.path) != Some(true)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let lines: FxHashSet<_> = lost.iter().map(|write| write.span).collect();
    for copy in copies {
        let candidates = copy.log().iter().filter(|write| lines.contains(&write.span));
        overridden
            .extend(candidates.filter(|write| stands(write, copy.body(), &write.path) != Some(true)).map(identity));
    }
    for write in lost.into_iter().filter(|write| !overridden.contains(&identity(write))) {
        let is_rival = |other: &&Write| {
            let is_above = write.path.starts_with(&other.path);
            // An item that cannot be found was renamed, unless someone removed it.
            let explains_loss = other.new.is_none() || stands(write, merged.body(), &write.path).is_some();
            (is_above || other.path.starts_with(&write.path))
                && explains_loss
                && stands(other, merged.body(), &other.path) == Some(true)
        };
        if let Some(rival) = merged.log().iter().rfind(is_rival) {
            return Err(conflict(merged, write, rival));
        }
    }
    Ok(())
}

/// Whether `write` shows at `path` below `node`. `None` if a list on the way has no such item.
fn stands(write: &Write, node: &Node, path: &[Step]) -> Option<bool> {
    let Some((step, rest)) = path.split_first() else {
        // A list that was written over another is meant to be all that there is.
        let is_complete =
            |new: &Node| !write.old.as_ref().is_some_and(Node::is_list) || new.items().len() == node.items().len();
        return Some(write.new.as_ref().is_some_and(|new| holds_all_of(node, new) && is_complete(new)));
    };
    if let Step::Key(_) = step {
        return match node.reach(&path[..1]) {
            Some(child) => stands(write, &child, rest),
            None => Some(write.new.is_none()),
        };
    }
    // Positions shift, and several items may share a name, so any item that fits will do.
    let mut items = node.items().iter().filter(|item| matches!(step, Step::Index(_)) || step.selects(item));
    match (&write.old, &write.new, rest) {
        (Some(old), None, []) if matches!(step, Step::Index(_)) => {
            Some(!items.any(|item| item.span == old.span && item == old))
        }
        (_, None, []) => Some(items.next().is_none()),
        _ => items.map(|item| stands(write, item, rest)).max().unwrap_or(rest.is_empty().then_some(false)),
    }
}

fn conflict(resource: &Resource, lost: &Write, rival: &Write) -> Diagnostic {
    let describe = |write: &Write| {
        let field = if write.path == lost.path { "it".to_owned() } else { write.path.to_string() };
        match &write.new {
            Some(value) => format!("sets {field} to {}", resource.show(&write.path, value)),
            None => format!("removes {field}"),
        }
    };
    let (id, path) = (resource.id(), &lost.path);
    let message = format!("{id}: two branches disagree about {path}; this one {}", describe(lost));
    Diagnostic::error(RuleName::Conflict, lost.span, message)
        .related(rival.span, format!("the other {}", describe(rival)))
        .hint(BRANCH_ADVICE)
        .about(id, path)
}
