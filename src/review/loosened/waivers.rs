//! Waivers that are new.

use rustc_hash::FxHashSet;

use super::warning;
use crate::base::finding::Finding;
use crate::project::build::Build;
use crate::resource::Resource;
use crate::review::revision::Pair;

/// The same in each build that has the resource, whatever its prefix or namespace is there.
fn identity<'a>(resource: &'a Resource, rule: &'a str) -> ((&'a str, &'a str, &'a str), &'a str) {
    (resource.first_identity(), rule)
}

fn waiving(build: &Build) -> impl Iterator<Item = &Resource> {
    build.summary().with_waivers.iter().map(|resource| &**resource)
}

pub fn findings(pairs: &[Pair<'_>]) -> Vec<Finding> {
    let identities = |build| waiving(build).flat_map(|one| one.waivers().map(move |(rule, _)| identity(one, rule)));
    // A build that was renamed brings its waivers along.
    let deleted = pairs.iter().filter(|(_, new)| new.is_none()).filter_map(|(old, _)| *old);
    let of_deleted: FxHashSet<_> = deleted.flat_map(identities).collect();
    let (mut reported, mut found) = (FxHashSet::default(), vec![]);
    for (old, new) in pairs.iter().filter_map(|(old, new)| Some((old, (*new)?))) {
        let mut earlier = None;
        for resource in waiving(new) {
            let earlier =
                earlier.get_or_insert_with(|| old.iter().copied().flat_map(identities).collect::<FxHashSet<_>>());
            for (rule, reason) in resource.waivers() {
                let own = identity(resource, rule);
                if !earlier.contains(&own) && !of_deleted.contains(&own) && reported.insert((own, reason.span)) {
                    let message = format!("{} now waives the rule {rule}", resource.id());
                    found.push(new.finding(&warning(reason.span, message).about(resource.id(), "")));
                }
            }
        }
    }
    found
}
