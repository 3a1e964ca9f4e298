//! Makes references follow the resources that were renamed or moved.

use rustc_hash::FxHashMap;

use super::referents::{Query, Referents};
use super::stale_references;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::k8s::Gvk;
use crate::k8s::references::{self, Reference};
use crate::resource::kustomize_view::KustomizeView;
use crate::resource::{Cause, Resource, ResourceSet, labelled};
use crate::yaml::{FieldPath, Node, Step, Text};

/// `configured` are the references that `configurations` and `crds` add.
pub fn follow_renames(set: &mut ResourceSet, configured: &[Reference], warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let referents = Referents::new(set);
    if referents.is_empty() {
        return Ok(());
    }
    let mut by_kind = FxHashMap::<&str, Vec<(Reference, Declared)>>::default();
    for kind in set.iter().map(|holder| holder.id().kind.as_str()) {
        by_kind.entry(kind).or_insert_with(|| references_of(kind, configured));
    }
    let search_in = |at: usize| -> Result<_> {
        let holder = set.get(at);
        let subjects = if holder.id().kind == "RoleBinding" { holder.body().items_at(&["subjects"]) } else { &[] };
        let accounts = subjects.iter().filter(|subject| subject.text_at(&["kind"]) == "ServiceAccount");
        let other_namespaces: Vec<_> = accounts.filter_map(|subject| subject.get("namespace")?.as_scalar()).collect();
        let mut search =
            Search { referents: &referents, holder, other_namespaces, edits: FxHashMap::default(), unfollowed: vec![] };
        for (reference, declared) in &by_kind[holder.id().kind.as_str()] {
            search.reference(reference, *declared)?;
        }
        let mut found: Vec<_> = search.edits.into_iter().collect();
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok((at, found, search.unfollowed))
    };
    let (mut edits, mut unfollowed) = (vec![], vec![]);
    for searched in set.map_positions(search_in) {
        let (at, found, kept) = searched?;
        edits.extend(found.into_iter().map(|(path, value)| (at, path, value)));
        unfollowed.extend(kept.into_iter().map(|(path, kind)| (at, path, kind)));
    }
    for (at, path, value) in edits {
        let cause = Cause::base(value.span);
        set.edit(at, |holder| holder.set(&path, value, cause))?;
    }
    warnings.extend(stale_references::find(set, unfollowed));
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Declared {
    BuiltIn,
    ByUser,
}

fn references_of(kind: &str, configured: &[Reference]) -> Vec<(Reference, Declared)> {
    let known = references::held_by(kind);
    let built_in = known.iter().map(|reference| (reference.clone(), Declared::BuiltIn));
    let own = configured.iter().filter(|known| known.field.gvk.kind.is_empty() || known.field.gvk.kind == kind);
    let mut references: Vec<_> = built_in.chain(own.map(|reference| (reference.clone(), Declared::ByUser))).collect();
    references.sort_by_cached_key(|(reference, _)| reference.target.sort_key());
    references
}

/// A RoleBinding says whether it means the Role or the ClusterRole of a name.
fn binds_to(binding: &Node, role: &Gvk) -> bool {
    let agrees = |key, known: &Text| known.is_empty() || ["", known].contains(&binding.text_at(&["roleRef", key]));
    agrees("kind", &role.kind) && agrees("apiGroup", &role.group)
}

struct Search<'a> {
    referents: &'a Referents<'a>,
    holder: &'a Resource,
    other_namespaces: Vec<&'a str>,
    /// Where one field may name several kinds, the first that changes it wins.
    edits: FxHashMap<FieldPath, Node>,
    /// The references that kept a name which some resource of that kind has had.
    unfollowed: Vec<(FieldPath, Text)>,
}

impl Search<'_> {
    fn reference(&mut self, Reference { target, field }: &Reference, declared: Declared) -> Result<()> {
        let body = self.holder.body();
        if field.is_for(&["roleRef", "name"]) && !binds_to(body, target) {
            return Ok(());
        }
        for path in field.locate(self.holder.id(), body, false)?.paths {
            let value = body.closest(&path);
            match value.as_list() {
                Some(items) => items
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, item)| self.value(target, declared, path.join(Step::Index(index)), item))?,
                None => self.value(target, declared, path, value)?,
            }
        }
        Ok(())
    }

    fn value(&mut self, target: &Gvk, declared: Declared, path: FieldPath, value: &Node) -> Result<()> {
        let is_map = value.is_map();
        let Some(name) =
            (if is_map { value.get("name") } else { Some(value) }).filter(|name| name.as_scalar().is_some())
        else {
            let message = format!("{}: the reference at {path} has no `name`", self.holder.id());
            return Err(Diagnostic::error(RuleName::Reference, value.span, message).about(self.holder.id(), path));
        };
        let namespace = value.get("namespace").and_then(Node::as_scalar);
        let query = Query {
            holder: self.holder,
            other_namespaces: &self.other_namespaces,
            target,
            name: name.text(),
            namespace,
        };
        let mut found = self.referents.find(&query);
        if found.is_empty() && !is_map && !self.holder.id().is_cluster_scoped() && self.referents.was_a_name(&query) {
            self.unfollowed.push((path.clone(), target.kind.clone()));
        }
        found.retain(|referent| {
            declared == Declared::ByUser || references::can_mean(self.holder.body(), &path, referent.id())
        });
        let Some(referent) = found.first().map(|referent| referent.id()) else { return Ok(()) };
        let differs = |other: &&&Resource| {
            other.id().name != referent.name || (is_map && other.id().namespace != referent.namespace)
        };
        if let Some(other) = found.iter().find(differs) {
            let (holder, field) = (self.holder.id(), labelled(self.holder.body(), &path));
            let message = format!("{holder}: {field} could mean {} or {}", referent.in_full(), other.id().in_full());
            return Err(Diagnostic::error(RuleName::Reference, name.span, message)
                .hint("write the name that the right one has now")
                .about(holder, field));
        }
        // The line that renamed or moved the referent is the one that caused this write.
        let mut follow = |path: FieldPath, old: Option<&str>, key| {
            let new =
                found[0].body().dig(&["metadata", key]).filter(|new| !new.text().is_empty() && Some(new.text()) != old);
            if let Some(new) = new {
                self.edits.entry(path).or_insert_with(|| Node::string(new.text(), new.span));
            }
        };
        if is_map {
            follow(path.key("namespace"), namespace, "namespace");
        }
        follow(if is_map { path.key("name") } else { path }, Some(name.text()), "name");
        Ok(())
    }
}
