//! Runs `FinalReplacements`, after the outermost kustomization or the last overlay.
//!
//! An ordinary replacement copies a name as it is then, and a later prefix leaves the copy behind.

use super::field_path::{self, Place};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::regex::GroupPattern;
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::build::draft::Draft;
use crate::kustomization::final_replacements::{FinalReplacement, FinalSource, FinalTarget, GROUP, KIND};
use crate::resource::kustomize_view::KustomizeView;
use crate::resource::{Cause, Resource, ResourceSet, Selector};
use crate::yaml::{FieldPath, Node, Spanned, Step, Text, parse};

pub fn run(draft: &mut Draft) -> Result<()> {
    let mut declarations = draft.set.candidates(None, Some(KIND));
    declarations.retain(|&at| draft.set.get(at).id().group == GROUP && draft.set.get(at).id().kind == KIND);
    for declaration in declarations {
        for FinalReplacement { source, targets } in FinalReplacement::decode_all(draft.set.get(declaration).body())? {
            for target in &targets {
                let mut holders = of_the_same_copy(&target.select, declaration, &draft.set);
                holders.retain(|&at| target.select.fields.match_fields(draft.set.get(at).body()));
                for at in holders {
                    let Some(value) = value_for(at, &source, draft) else { continue };
                    for field in &target.field_paths {
                        let cause = Cause::base(field.span);
                        let value = Node { span: field.span, ..value.clone() };
                        fill(&mut draft.set, at, &field_path::split(field.text()), target, &value, cause)?;
                    }
                }
            }
        }
        draft.set.delete(declaration, draft.set.get(declaration).span());
    }
    Ok(())
}

/// A build may hold several copies of a base. Of what `select` matches, this keeps those that have been
/// renamed and moved most like the resource at `near`.
fn of_the_same_copy(select: &Selector, near: usize, set: &ResourceSet) -> Vec<usize> {
    let near = set.get(near);
    let has_moved = |resource: &Resource| resource.first_identity().2 != resource.id().effective_namespace();
    let likeness = |at: &usize| {
        let other = set.get(*at);
        [
            (&other.naming.prefixes, &other.naming.suffixes) == (&near.naming.prefixes, &near.naming.suffixes),
            other.id().namespace == near.id().namespace,
            has_moved(other) == has_moved(near),
        ]
    };
    let matching = |mut found: Vec<usize>| {
        found.retain(|&at| select.matches_an_identity(set.get(at)) && select.matches_metadata(set.get(at)));
        found
    };
    // Looking in its own namespace first spares a fleet the comparison of each copy with every other.
    let mut found = matching(set.named_and_placed(select.name.exact(), near.id().effective_namespace()));
    if !found.iter().any(|at| likeness(at) == [true; 3]) {
        found = matching(select.candidates(set));
    }
    let best = found.iter().map(likeness).max();
    found.retain(|at| Some(likeness(at)) == best);
    found
}

/// `None` if the source is not in the build, where the holder keeps what it has.
fn value_for(holder: usize, source: &FinalSource, draft: &mut Draft) -> Option<Node> {
    let (select, field, pattern): (_, &Spanned, _) = match source {
        FinalSource::Value(value) => return Some(value.node()),
        FinalSource::Field { select, field_path, pattern } => (select, field_path, pattern),
    };
    let resource = match of_the_same_copy(select, holder, &draft.set)[..] {
        [] => return None,
        [only] => draft.set.get(only),
        [first, second, ..] => {
            let [holder, first, second] = [holder, first, second].map(|at| draft.set.get(at).id().in_full());
            let message = format!("{holder} is left as it is: this could mean {first} or {second}");
            let hint = "give each copy a namespace or a prefix of its own";
            draft.warnings.push(Diagnostic::warning(RuleName::StaleReference, select.span, message).hint(hint));
            return None;
        }
    };
    let segments = field_path::split(field.text());
    let Place { path, inside } = field_path::places(resource.body(), &segments, false).into_iter().next()?;
    let found = resource.body().at(&path)?;
    let text: Text = match inside {
        [] => found.text().into(),
        _ => field_path::lookup(&parse::embedded(found.text())?, inside)?.1.text().into(),
    };
    let part =
        pattern.as_ref().map_or(Some(&*text), |pattern| Some(&text[pattern.groups_in(&text).into_iter().next()??]))?;
    let secret = resource.conceals(&path, found);
    (!part.is_empty()).then(|| Node { secret, ..Node::string(part, field.span) })
}

fn fill(
    set: &mut ResourceSet,
    at: usize,
    segments: &[Text],
    target: &FinalTarget,
    value: &Node,
    cause: Cause,
) -> Result<()> {
    let write = |resource: &mut Resource, writes: Vec<(FieldPath, Node)>| {
        writes.into_iter().try_for_each(|(path, new)| resource.set(&path, new, cause))
    };
    let body = set.get(at).body().clone();
    let places = field_path::places(&body, segments, target.create);
    for Place { path, inside } in places.iter().filter(|place| !place.inside.is_empty()) {
        let Some(document) = body.at(path).and_then(|holder| parse::embedded(holder.text())) else { continue };
        let writes = changes(&document, field_path::places(&document, inside, target.create), target, value)?;
        if !writes.is_empty() {
            set.edit(at, |resource| resource.edit_text(path, document, cause, |inner| write(inner, writes)))?;
        }
    }
    let mut writes = changes(&body, places, target, value)?;
    // A corrected name does not change who opened a port, or which line a finding is about.
    for (path, new) in &mut writes {
        if let Some(old) = body.at(path) {
            (new.span, new.author) = (old.span, old.author);
        }
    }
    if !writes.is_empty() {
        set.edit(at, |resource| {
            resource.remember_id();
            write(resource, writes)
        })?;
        set.ensure_distinct(&[at], cause.step)?;
    }
    Ok(())
}

fn changes(root: &Node, places: Vec<Place<'_>>, target: &FinalTarget, value: &Node) -> Result<Vec<(FieldPath, Node)>> {
    let mut writes = vec![];
    for Place { path, .. } in places.into_iter().filter(|place| place.inside.is_empty()) {
        match (root.at(&path).filter(|old| !old.is_null()), &target.pattern) {
            (Some(old), Some(pattern)) if old.as_string().is_some() => {
                let text = with_groups_replaced(old.text(), pattern, value)?;
                if text != old.text() {
                    writes.push((path, Node { secret: old.secret || value.secret, ..Node::string(text, value.span) }));
                }
            }
            (None, _) if target.create && !needs_a_new_item(root, &path) => writes.push((path, value.clone())),
            _ => {}
        }
    }
    Ok(writes)
}

fn needs_a_new_item(root: &Node, path: &[Step]) -> bool {
    path.iter().rposition(|step| !matches!(step, Step::Key(_))).is_some_and(|item| root.at(&path[..=item]).is_none())
}

fn with_groups_replaced(text: &str, pattern: &GroupPattern, value: &Node) -> Result<String> {
    let (mut replaced, mut end) = (String::new(), 0);
    for group in pattern.groups_in(text).into_iter().flatten() {
        replaced.extend([&text[end..group.start], value.text()]);
        end = group.end;
        if replaced.len() > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(value.span, "this replacement grows"));
        }
    }
    Ok(replaced + &text[end..])
}
