//! Finds the renamed resource that a reference means, by kustomize's rules but through an index.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::k8s::Gvk;
use crate::resource::kustomize_view::{KustomizeView, NO_NAMESPACE};
use crate::resource::{Positions, Resource, ResourceSet};
use crate::yaml::Text;

/// A reference, as its holder wrote it.
pub struct Query<'a> {
    pub holder: &'a Resource,
    /// The namespaces besides its own whose ServiceAccounts the holder may name.
    pub other_namespaces: &'a [&'a str],
    pub target: &'a Gvk,
    pub name: &'a str,
    /// Only for a reference that is a map.
    pub namespace: Option<&'a str>,
}

/// A way to narrow down the resources that once had one kind and name.
#[derive(Hash)]
enum Facet<'a> {
    Anywhere,
    Namespace(&'a str),
    FirstNamespace(&'a str),
    /// Exactly these prefixes (side 0) or suffixes (side 1).
    Affixes(usize, &'a [Text]),
    /// These, and more that were added before them.
    OuterAffixes(usize, &'a [Text]),
}

/// The renamed resources of a set, indexed by the names that they had.
pub struct Referents<'a> {
    set: &'a ResourceSet,
    index: FxHashMap<u64, Positions>,
    /// Each namespace that a resource started in, alone and with the one that it is in now.
    moves: FxHashSet<(&'a str, Option<&'a str>)>,
}

pub fn affixes(resource: &Resource) -> [&[Text]; 2] {
    [&resource.naming.prefixes, &resource.naming.suffixes]
}

/// Whether both went through the same outer kustomizations, going by what those added to names.
fn same_outer_affixes(a: &Resource, b: &Resource, none_fits_all: bool) -> bool {
    affixes(a).into_iter().zip(affixes(b)).all(|(a, b)| {
        if a.is_empty() || b.is_empty() {
            none_fits_all || a.len() == b.len()
        } else {
            a.ends_with(b) || b.ends_with(a)
        }
    })
}

impl<'a> Referents<'a> {
    pub fn new(set: &'a ResourceSet) -> Self {
        let mut referents = Self { set, index: FxHashMap::default(), moves: FxHashSet::default() };
        for at in set.positions() {
            let resource = set.get(at);
            let (now, first) = (resource.id().effective_namespace(), resource.first_identity().2);
            referents.moves.extend([(first, None), (first, Some(now))]);
            let mut facets = vec![Facet::Anywhere, Facet::Namespace(now), Facet::FirstNamespace(first)];
            for (side, added) in affixes(resource).into_iter().enumerate() {
                facets.push(Facet::Affixes(side, added));
                facets.extend((1..added.len()).map(|inner| Facet::OuterAffixes(side, &added[inner..])));
            }
            for (earlier, facet) in
                resource.naming.earlier.iter().flat_map(|id| facets.iter().map(move |facet| (id, facet)))
            {
                let known = referents
                    .index
                    .entry(FxBuildHasher.hash_one((earlier.kind.as_str(), earlier.name.as_str(), facet)))
                    .or_default();
                if known.last() != Some(&at) {
                    known.push(at);
                }
            }
        }
        referents
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    fn bucket(&self, query: &Query<'_>, facet: Facet<'_>) -> &[usize] {
        self.index
            .get(&FxBuildHasher.hash_one((query.target.kind.as_str(), query.name, &facet)))
            .map_or(&[], Positions::as_slice)
    }

    pub fn was_a_name(&self, query: &Query<'_>) -> bool {
        !self.bucket(query, Facet::Anywhere).is_empty()
    }

    /// The best candidates: none, the one, or several that cannot be told apart.
    pub fn find(&self, query: &Query<'_>) -> Vec<&'a Resource> {
        let holder = query.holder.id();
        let own = [holder.effective_namespace(), NO_NAMESPACE];
        let visible: Vec<_> = own.into_iter().chain(query.other_namespaces.iter().copied()).collect();
        // A namespace in the reference means the one that resources started in, if any did.
        let means_first = query.namespace.is_some_and(|named| match holder.is_cluster_scoped() {
            true => self.moves.contains(&(named, None)),
            false => visible.iter().any(|now| self.moves.contains(&(named, Some(now)))),
        });
        let fits = |&at: &usize| {
            let (resource, id) = (self.set.get(at), self.set.get(at).id());
            let namespace = if means_first { resource.first_identity().2 } else { id.effective_namespace() };
            let reachable = holder.is_cluster_scoped()
                || own.contains(&id.effective_namespace())
                || (id.kind == "ServiceAccount" && query.other_namespaces.contains(&id.namespace.as_str()));
            reachable
                && query.namespace.is_none_or(|named| named == namespace)
                && resource.naming.earlier.iter().any(|earlier| earlier.name == query.name)
                && resource
                    .naming
                    .earlier
                    .iter()
                    .any(|earlier| query.target.admits(&id.group, &id.version, &earlier.kind))
        };
        let everything =
            if query.target.kind.is_empty() { self.set.candidates(Some(query.name), None) } else { vec![] };
        let mut pools =
            vec![vec![if query.target.kind.is_empty() { &everything } else { self.bucket(query, Facet::Anywhere) }]];
        if pools[0][0].len() > 1 && everything.is_empty() {
            let named = query
                .namespace
                .map(|named| if means_first { Facet::FirstNamespace(named) } else { Facet::Namespace(named) });
            pools.extend(named.map(|facet| vec![self.bucket(query, facet)]));
            if !holder.is_cluster_scoped() {
                pools.push(visible.iter().map(|namespace| self.bucket(query, Facet::Namespace(namespace))).collect());
            }
        }
        let mut fitting = smallest(&pools).filter(fits);
        let Some(first) = fitting.next() else { return vec![] };
        if fitting.all(|other| other == first) {
            return vec![self.set.get(first)];
        }
        drop(fitting);
        for (side, added) in affixes(query.holder)
            .into_iter()
            .enumerate()
            .filter(|(_, added)| !added.is_empty() && everything.is_empty())
        {
            let shorter = (0..=added.len()).map(|inner| self.bucket(query, Facet::Affixes(side, &added[inner..])));
            pools.push(shorter.chain([self.bucket(query, Facet::OuterAffixes(side, added))]).collect());
        }
        let mut found: Vec<_> = smallest(&pools).filter(fits).collect();
        found.sort_unstable();
        found.dedup();
        let mut found: Vec<_> = found.into_iter().map(|at| self.set.get(at)).collect();
        found.retain(|candidate| same_outer_affixes(candidate, query.holder, true));
        if found.len() > 1 {
            found.retain(|candidate| same_outer_affixes(candidate, query.holder, false));
        }
        found
    }
}

/// Every pool holds all the candidates, so the one with the fewest others is the one to search.
fn smallest<'p>(pools: &'p [Vec<&[usize]>]) -> impl Iterator<Item = usize> + 'p {
    let pool = pools.iter().min_by_key(|pool| pool.iter().map(|bucket| bucket.len()).sum::<usize>());
    pool.into_iter().flatten().flat_map(|bucket| bucket.iter().copied())
}
