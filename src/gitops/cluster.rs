//! Follows a starting directory to every build that it leads to.
//!
//! A build may need what another one holds, such as a ConfigMap of variables, wherever that is in the
//! order. So the cluster is gone through again until every lookup has had its final answer, and a build
//! is made anew only if its declaration or one of its answers has changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::controllers;
use super::destinations::Destinations;
use super::index::Index;
use super::member::{Member, WantedCharts};
use super::repositories::Repositories;
use super::task::{Role, Task};
use super::work::Work;
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::{limits, parallel};
use crate::k8s::flux::{BOOTSTRAP, INSTANCE_RELEASE};
use crate::kustomization::Pairs;
use crate::resource::{Cause, Resource};
use crate::vfs::inputs::Inputs;
use crate::yaml::FieldPath;

/// Answers that still change after this many rounds depend on themselves.
const MOST_ROUNDS: usize = 8;
/// A root whose variables grow with each pass is left as it is after this many rounds.
const MOST_REWRITES: usize = 5;

/// Which cluster to follow, and with what.
pub struct Request<'a> {
    pub repositories: &'a Repositories,
    pub start: &'a Path,
    /// Stand-ins for the variables that git does not hold.
    pub variables: &'a Pairs,
    pub destinations: &'a Destinations,
    /// The site whose settings those two are. It is empty outside one.
    pub site: &'a str,
    /// Builds of another revision whose files are the same in this one.
    pub reusable: Option<&'a MemberCache>,
    /// `None` if all are.
    pub wanted_charts: Option<&'a WantedCharts>,
    /// Called for each build that is made.
    pub progress: &'a (dyn Fn() + Sync),
}

/// Every build that one start leads to.
#[derive(Default)]
pub struct Cluster {
    pub start: PathBuf,
    /// The top of the repository that holds the start.
    pub top: PathBuf,
    /// Each comes after the one that declares it.
    pub members: Vec<Arc<Member>>,
    /// For each member, the position of the one that declares it.
    pub parents: Vec<Option<usize>>,
    /// Whether it starts where Flux does. If not, it may be a part of a cluster, or have had things added by hand.
    pub is_rooted: bool,
    /// Circles, and limits that were met.
    pub problems: Vec<Diagnostic>,
}

/// Builds by site, role and name, each in every version that has been made.
#[derive(Default)]
pub struct MemberCache(FxHashMap<(String, Role, String), Vec<Arc<Member>>>);

impl Cluster {
    pub fn follow(request: &Request<'_>) -> Self {
        let mut cluster = Self::settled(request);
        let loader = request.repositories.composer().loader().recording_into(&Arc::default());
        let installs_flux = |resource: &Arc<Resource>| match resource.id().kind.as_str() {
            "FluxInstance" => true,
            "GitRepository" | "OCIRepository" => resource.id().name == BOOTSTRAP,
            "HelmRelease" => resource.id().name == INSTANCE_RELEASE,
            _ => false,
        };
        cluster.is_rooted = cluster.bootstrap_path().is_some()
            || loader.exists(&request.start.join(BOOTSTRAP))
            || cluster.members.iter().flat_map(|member| member.resources()).any(installs_flux);
        cluster
    }

    fn settled(request: &Request<'_>) -> Self {
        let mut cache = MemberCache::default();
        let name = request.repositories.display_path(request.start);
        let mut first = Task { role: Role::Start, name, declaration: None, is_generated: false, home: String::new() };
        let mut index = Index::default();
        let mut cluster = Self::default();
        for round in 0..MOST_ROUNDS {
            cluster = Self::round(request, &first, index, &mut cache);
            index = Index::default();
            for resource in cluster.members.iter().flat_map(|member| member.resources()) {
                index.add(resource);
            }
            if let Some(manager) = cluster.manager_of_start() {
                first = manager.task.clone();
            } else if let Some(rewritten) = cluster.root_as_applied().filter(|_| round < MOST_REWRITES) {
                first = rewritten;
            } else if cluster.members.iter().all(|member| member.agrees_with(&index)) {
                return cluster;
            }
        }
        let unsettled = cluster.members.iter().find(|member| !member.agrees_with(&index)).map(|member| {
            let message = format!("{} reads values that depend on its own output", member.task.name);
            Diagnostic::error(RuleName::Cycle, member.task.span(), message).in_build(&member.task.name)
        });
        cluster.problems.extend(unsettled);
        cluster
    }

    /// `index` holds what the round before has found.
    fn round(request: &Request<'_>, first: &Task, mut index: Index, cache: &mut MemberCache) -> Self {
        let mut cluster =
            Self { start: request.start.to_owned(), top: request.repositories.top.clone(), ..Self::default() };
        let mut seen = FxHashSet::from_iter([first.identity()]);
        let mut level = vec![(first.clone(), None)];
        while !level.is_empty() {
            let members = parallel::map(&level, true, |(task, _)| {
                request
                    .reusable
                    .into_iter()
                    .chain([&*cache])
                    .find_map(|known| known.reuse(request.site, task, &index))
                    .unwrap_or_else(|| {
                        (request.progress)();
                        Arc::new(controllers::make(
                            Work::new(
                                task,
                                request.repositories,
                                (request.variables, request.destinations),
                                request.wanted_charts,
                                &index,
                            ),
                            request.start,
                        ))
                    })
            });
            let known = cluster.members.len();
            cluster.parents.extend(level.drain(..).map(|(_, parent)| parent));
            cluster.members.extend(members);
            for at in known..cluster.members.len() {
                let member = cluster.members[at].clone();
                cache.remember(request.site, &member);
                for resource in member.resources().iter() {
                    index.add(resource);
                }
                for child in member.children() {
                    let is_new = seen.insert(child.identity());
                    if let Some(problem) = cluster.objection(at, &child, is_new, seen.len()) {
                        let is_final = problem.is(RuleName::Limit);
                        cluster.problems.push(problem.in_build(&member.task.name));
                        if is_final {
                            return cluster;
                        }
                    } else if is_new {
                        level.push((child, Some(at)));
                    }
                }
            }
        }
        cluster
    }

    /// The member at this position, and then each one above it.
    pub fn lineage(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(at), |&at| self.parents[at])
    }

    /// Why `child` of the member at `parent` is not followed. `count` is how many builds have been asked for.
    fn objection(&self, parent: usize, child: &Task, is_new: bool, count: usize) -> Option<Diagnostic> {
        let above: Vec<_> = self.lineage(parent).map(|at| &self.members[at]).collect();
        let circle = |length: usize| {
            let names: Vec<_> = above[..length].iter().rev().map(|member| member.task.name.as_str()).collect();
            let message =
                format!("these builds deploy each other in a circle: {} -> {}", names.join(" -> "), child.name);
            Diagnostic::error(RuleName::Cycle, child.span(), message).hint("declare each of them once, above the other")
        };
        let deploys_same_path = |member: &&&Arc<Member>| member.path.is_some() && member.path == above[0].path;
        if !is_new {
            // A build may manage itself, and the first one may be declared anywhere below it.
            let repeated = above.iter().position(|member| member.task.identity() == child.identity())?;
            (repeated > 0 && repeated + 1 < above.len() && self.manager_of_start().is_none())
                .then(|| circle(repeated + 1))
        } else if count > limits::CLUSTER_BUILDS {
            Some(limits::exceeded(
                child.span(),
                format!("the cluster is past the limit of {} builds", limits::CLUSTER_BUILDS),
            ))
        } else if above.len() > limits::CLUSTER_DEPTH {
            Some(limits::exceeded(
                child.span(),
                format!("builds are nested past the limit of {} levels", limits::CLUSTER_DEPTH),
            ))
        } else {
            // Under a prefix, a directory that deploys itself has a new name in each turn.
            (above.iter().filter(deploys_same_path).count() > 3).then(|| circle(above.len()))
        }
    }

    /// The build that deploys the starting files themselves. Its settings, not ours, say what they become.
    fn manager_of_start(&self) -> Option<&Arc<Member>> {
        let start = self.members.first().filter(|first| first.task.role == Role::Start)?;
        let files = start.inputs.used();
        let has_deployers =
            |member: &&Arc<Member>| member.resources().iter().any(|resource| Role::of(resource).is_some());
        let declared: FxHashSet<_> = start.children().map(|child| child.span()).collect();
        self.members[1..].iter().filter(has_deployers).find(|member| {
            member.path.as_ref() == Some(&self.start)
                || (member.children().any(|child| declared.contains(&child.span()))
                    && files.is_subset(&member.inputs.used()))
        })
    }

    /// A root that applies itself fills in its own `substitute`, and has that from its second pass on.
    fn root_as_applied(&self) -> Option<Task> {
        let root = self.members.first().filter(|first| first.task.role == Role::Flux)?;
        let (mut declaration, path) =
            (root.task.declaration.clone()?, FieldPath::of(&["spec", "postBuild", "substitute"]));
        let applied = root.resources().iter().find(|resource| resource.id() == declaration.id())?;
        let variables = applied.body().at(&path).filter(|now| declaration.body().at(&path) != Some(now))?;
        let rewritten = Arc::make_mut(&mut declaration);
        rewritten.set(&path, variables.clone(), Cause::base(variables.span)).ok()?;
        rewritten.deployed.has_unknowns |= applied.is_unknown(variables);
        Some(Task { declaration: Some(declaration), ..root.task.clone() })
    }

    /// The directory that Flux was bootstrapped with, which may lie above the start.
    pub fn bootstrap_path(&self) -> Option<&Path> {
        self.members.first().filter(|first| first.task.role == Role::Flux)?.path.as_deref()
    }

    pub fn inputs(&self) -> Arc<Inputs> {
        let inputs = Arc::<Inputs>::default();
        for member in self.members.iter() {
            inputs.add_part(member.inputs.clone());
        }
        inputs
    }
}

impl MemberCache {
    pub fn remember(&mut self, site: &str, member: &Arc<Member>) {
        let versions = self.0.entry((site.to_owned(), member.task.role, member.task.name.clone())).or_default();
        if !versions.iter().any(|known| Arc::ptr_eq(known, member)) {
            versions.push(member.clone());
        }
    }

    fn reuse(&self, site: &str, task: &Task, index: &Index) -> Option<Arc<Member>> {
        let written = |task: &Task| {
            task.declaration
                .as_ref()
                .map(|own| (own.body().clone(), own.deployed.has_unknowns, own.deployed.is_assumed))
        };
        let fits = |known: &&Arc<Member>| {
            (&known.task.home, known.task.is_generated) == (&task.home, task.is_generated)
                && written(&known.task) == written(task)
                && known.agrees_with(index)
        };
        self.0.get(&(site.to_owned(), task.role, task.name.clone()))?.iter().find(fits).cloned()
    }
}
