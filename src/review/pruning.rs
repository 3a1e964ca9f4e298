//! Which of the resources that have left a cluster's files its controllers will delete, and which they leave behind.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::diff::lifecycle::{self, Kept};
use crate::gitops::{Cluster, Member, Role};
use crate::k8s::ObjectKey;
use crate::resource::Resource;

/// One cluster, before and after a change.
pub struct Pruning<'a> {
    old: &'a Cluster,
    /// The position of the build that held each resource.
    holders: FxHashMap<*const Resource, usize>,
    releases: FxHashMap<(&'a str, &'a str), &'a Resource>,
    /// The builds that are still there, as they are now.
    new: FxHashMap<(Role, String, String), &'a Member>,
    new_releases: FxHashSet<ObjectKey>,
}

fn releases(cluster: &Cluster) -> impl Iterator<Item = &Resource> {
    cluster.members.iter().flat_map(|member| member.resources()).map(|own| &**own).filter(|own| own.is_helm_release())
}

impl<'a> Pruning<'a> {
    pub fn new(old: &'a Cluster, new: &'a Cluster) -> Self {
        let held =
            |(at, member): (usize, &'a Arc<Member>)| member.resources().iter().map(move |own| (Arc::as_ptr(own), at));
        Self {
            old,
            holders: old.members.iter().enumerate().flat_map(held).collect(),
            releases: releases(old).map(|own| ((own.id().name.as_str(), own.id().stored_namespace()), own)).collect(),
            new: new.members.iter().map(|member| (member.task.identity(), &**member)).collect(),
            new_releases: releases(new).map(|own| own.id().key(None)).collect(),
        }
    }

    /// Why this resource of the old side would stay, if its build no longer had it.
    pub fn kept(&self, resource: &Resource) -> Option<Kept> {
        let at = *self.holders.get(&std::ptr::from_ref(resource))?;
        let Some(release) = lifecycle::release_of(resource).and_then(|name| self.releases.get(&name)) else {
            return self.kept_from(at, resource);
        };
        if lifecycle::is_kept_by_helm(resource) {
            Some("its chart marks it to be kept")
        } else if resource.deployed.is_unowned {
            Some("Helm deletes nothing that came from a chart's `crds` folder")
        } else if self.new_releases.contains(&release.id().key(None)) {
            None
        } else {
            self.kept_from(at, release).map(|_| "its HelmRelease stays too")
        }
    }

    /// `at` is the position of its build. Nothing is known of how a start is applied, so that counts as pruning.
    fn kept_from(&self, at: usize, resource: &Resource) -> Option<Kept> {
        let member = &self.old.members[at];
        let declaration = member.task.declaration.as_deref()?;
        let is_generator = member.task.role.is_generator();
        match self.new.get(&member.task.identity()).and_then(|now| now.task.declaration.as_deref()) {
            Some(now) if is_generator => {
                let policy = now.body().text_at(&["spec", "syncPolicy", "applicationsSync"]);
                matches!(policy, "create-only" | "create-update").then_some("its ApplicationSet deletes nothing")
            }
            Some(now) => lifecycle::kept_when_removed(resource, now),
            None if self.old.parents[at].is_some_and(|parent| self.kept_from(parent, declaration).is_some()) => {
                Some("what deploys it stays too")
            }
            None if is_generator => None,
            None => lifecycle::kept_when_deleted(resource, declaration),
        }
    }
}
