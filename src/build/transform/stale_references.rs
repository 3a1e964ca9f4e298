//! Warns of a name that was left behind by a rename. kustomize leaves it too, so the bytes stay.

use super::referents::affixes;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::k8s::named_things::{self, NamedThing};
use crate::k8s::{Id, api, references};
use crate::resource::{Resource, ResourceSet, labelled};
use crate::yaml::{FieldPath, Text};

/// By kind, name and namespace. The namespace is empty where none is written.
type Key<'a> = (&'a str, &'a str, &'a str);

struct Renames<'a> {
    former: FxHashMap<Key<'a>, &'a Resource>,
    /// The same, with the prefixes and suffixes that tell the copies of one base apart.
    by_affixes: FxHashMap<(Key<'a>, [&'a [Text]; 2]), &'a Resource>,
    /// Those that are in some namespace, by kind and former name.
    placed: FxHashMap<(&'a str, &'a str), &'a Resource>,
    current: FxHashSet<Key<'a>>,
}

/// `unfollowed` are the known references that matched no referent: a holder, a path and a kind each.
pub fn find(set: &ResourceSet, unfollowed: Vec<(usize, FieldPath, Text)>) -> Vec<Diagnostic> {
    let Some(renames) = Renames::of(set) else { return vec![] };
    let mut warnings = vec![];
    for (at, path, kind) in &unfollowed {
        let holder = set.get(*at);
        let renamed = renames.across_a_missing_namespace(holder, kind, holder.body().closest(path).text());
        if let Some(renamed) = renamed.filter(|renamed| references::can_mean(holder.body(), path, renamed.id())) {
            let hint = "only one of the two names a namespace; give both the same one, and the name will follow";
            warnings.push(warning(holder, path, renamed).hint(hint));
        }
    }
    let may_name_any_kind = |id: &Id| !api::is_built_in_group(&id.group) || id.kind == "HorizontalPodAutoscaler";
    for holder in set.iter().filter(|resource| may_name_any_kind(resource.id())) {
        for NamedThing { path, kind, group, name, namespace } in named_things::in_spec(holder.body()) {
            let namespace = if namespace.is_empty() { &holder.id().namespace } else { namespace };
            let is_in_group = |renamed: &&Resource| group.is_none_or(|group| group == renamed.id().group);
            if let Some(renamed) = renames.in_namespace(holder, kind, name, namespace).filter(is_in_group) {
                let hint = "write the new name, or declare this field under `nameReference` in a `configurations` file";
                warnings.push(warning(holder, &path, renamed).hint(hint));
            }
        }
    }
    warnings
}

fn warning(holder: &Resource, path: &FieldPath, renamed: &Resource) -> Diagnostic {
    let field = labelled(holder.body(), path);
    let message = format!("{}: {field} keeps the old name of what is now {}", holder.id(), renamed.id());
    Diagnostic::warning(RuleName::StaleReference, holder.span_of(path), message)
        .related(renamed.span_of(&FieldPath::of(&["metadata", "name"])), "renamed here")
        .about(holder.id(), field)
}

impl<'a> Renames<'a> {
    /// `None` if no name has changed.
    fn of(set: &'a ResourceSet) -> Option<Self> {
        let mut renames = Self {
            former: FxHashMap::default(),
            by_affixes: FxHashMap::default(),
            placed: FxHashMap::default(),
            current: FxHashSet::default(),
        };
        for resource in set.iter() {
            let id = resource.id();
            for earlier in resource.naming.earlier.iter().filter(|earlier| earlier.name != id.name) {
                let key = (&*id.kind, &*earlier.name, &*id.namespace);
                renames.former.entry(key).or_insert(resource);
                renames.by_affixes.insert((key, affixes(resource)), resource);
                if !id.namespace.is_empty() {
                    renames.placed.entry((&id.kind, &earlier.name)).or_insert(resource);
                }
            }
        }
        if renames.former.is_empty() {
            return None;
        }
        renames.current =
            set.iter().map(|resource| resource.id()).map(|id| (&*id.kind, &*id.name, &*id.namespace)).collect();
        Some(renames)
    }

    fn is_taken(&self, kind: &str, name: &str, namespace: &str) -> bool {
        [namespace, ""].iter().any(|namespace| self.current.contains(&(kind, name, namespace)))
    }

    fn in_namespace(
        &self,
        holder: &'a Resource,
        kind: &'a str,
        name: &'a str,
        namespace: &'a str,
    ) -> Option<&'a Resource> {
        let find = |key| self.by_affixes.get(&(key, affixes(holder))).or(self.former.get(&key));
        let renamed = [namespace, ""].into_iter().find_map(|namespace| find((kind, name, namespace)));
        if self.is_taken(kind, name, namespace) { None } else { renamed.copied() }
    }

    /// Whoever applies the build may well put both in one namespace, but kustomize reads none as `default`.
    fn across_a_missing_namespace(&self, holder: &Resource, kind: &'a str, name: &'a str) -> Option<&'a Resource> {
        let namespace = holder.id().namespace.as_str();
        let renamed =
            if namespace.is_empty() { self.placed.get(&(kind, name)) } else { self.former.get(&(kind, name, "")) }?;
        (!self.is_taken(kind, name, namespace) && !self.is_taken(kind, name, &renamed.id().namespace))
            .then_some(renamed)
    }
}
