//! A cluster as one of a project's builds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Project;
use super::build::Outcome;
use super::composition::Composition;
use super::settings::Settings;
use crate::base::diagnostic::{self, Diagnostic, Lack, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::build::rendering::Rendering;
use crate::gitops::{Cluster, MemberCache, Repositories, Request, WantedCharts};
use crate::vfs::inputs::Changes;
use crate::vfs::origin;

/// A cluster whose members have been made, and the part of it that was asked for.
pub struct FollowedCluster {
    pub cluster: Cluster,
    pub repositories: Arc<Repositories>,
    /// Where it was followed from. The cluster's own `start` may turn out to lie above that.
    pub(super) first: PathBuf,
    /// What asked for it. It is empty for one that a search found.
    pub composition: Composition,
    /// The names of the builds that matter, if not all do.
    pub focus: Option<FxHashSet<String>>,
}

/// What following a cluster may use, besides the project.
#[derive(Clone, Copy)]
pub struct FollowOptions<'a> {
    /// Builds of another revision whose files are the same in this one.
    pub reusable: Option<&'a MemberCache>,
    /// `None` if all are.
    pub wanted_charts: Option<&'a WantedCharts>,
    pub progress: &'a (dyn Fn() + Sync),
}

impl Default for FollowOptions<'_> {
    fn default() -> Self {
        Self { reusable: None, wanted_charts: None, progress: &|| {} }
    }
}

impl Project {
    pub(crate) fn cluster(&self, composition: &Composition, following: FollowOptions<'_>) -> Result<FollowedCluster> {
        composition.ensure_consistent()?;
        let (loader, written) = (self.loader(), composition.cluster.clone().unwrap_or_default());
        let from = self.start_of(composition);
        if composition.site.is_none() {
            loader.admit_with_repository(written.text().as_ref());
        }
        let found = loader.resolve(&from, Path::new(written.text()));
        let (start, _) = found.map_err(|error| loader.missing(&from, written.text(), written.span, &error))?;
        let mut build = self.with_options(&composition.options)?.cluster_at(&start, composition, following)?;
        if let Some(name) = &composition.app {
            build.focus = Some(FxHashSet::from_iter([build.member_named(name)?.to_owned()]));
        }
        Ok(build)
    }

    pub(super) fn cluster_at(
        &self,
        start: &Path,
        composition: &Composition,
        following: FollowOptions<'_>,
    ) -> Result<FollowedCluster> {
        let outside_git = if start.starts_with(self.root()) { self.root() } else { start };
        let top = origin::top_above(start).unwrap_or(outside_git).to_owned();
        let key = (top.clone(), composition.options.or(&self.settings()?.options).switches());
        let make = || Arc::new(Repositories::new(self.composer.without_streams(), top));
        let (repositories, composition) = (self.shared.repositories.get_or_make(key, make), composition.clone());
        let mut followed = FollowedCluster {
            cluster: Cluster::default(),
            repositories,
            first: start.to_owned(),
            composition,
            focus: None,
        };
        followed.cluster = self.follow(&followed, following)?;
        Ok(followed)
    }

    /// The members of `cluster`, made anew.
    pub(super) fn follow(&self, cluster: &FollowedCluster, following: FollowOptions<'_>) -> Result<Cluster> {
        let (FollowedCluster { repositories, first, composition, .. }, Settings { destinations, .. }) =
            (cluster, self.settings()?);
        let FollowOptions { reusable, wanted_charts, progress } = following;
        let cluster = Cluster::follow(&Request {
            repositories,
            start: first,
            variables: &composition.variables,
            destinations: composition.destinations.as_deref().unwrap_or(destinations),
            site: composition.site_name().unwrap_or_default(),
            reusable,
            wanted_charts,
            progress,
        });
        self.loader().inputs().add_part(cluster.inputs());
        Ok(cluster)
    }
}

impl FollowedCluster {
    fn member_named(&self, wanted: &str) -> Result<&str> {
        let builds = self.cluster.members.iter().filter(|member| member.is_listed());
        let mut names: Vec<_> = builds.map(|member| member.task.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let short = |name: &'_ str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let is_in_full = names.contains(&wanted);
        let is_meant = |name: &&str| if is_in_full { *name == wanted } else { short(name) == wanted };
        let matching: Vec<_> = names.iter().copied().filter(is_meant).collect();
        let refuse = |problem: &str| {
            Diagnostic::error(RuleName::UnknownName, Span::NONE, format!("{problem} named \"{wanted}\""))
        };
        match matching[..] {
            [only] => Ok(only),
            [] => {
                let shortened: Vec<_> = names.iter().map(|name| short(name)).collect();
                let near =
                    suggest::did_you_mean(wanted, names.iter().copied().chain(shortened.iter().map(String::as_str)));
                let fault = self.cluster.members.iter().flat_map(|member| &member.problems).next();
                let error =
                    refuse("the cluster has no build").hint(near.unwrap_or("`render builds` lists them".to_owned()));
                Err(match fault {
                    Some(fault) => error.related(fault.span, &fault.message),
                    None => error,
                })
            }
            _ => Err(refuse("the cluster has several builds").hint(format!("write one of {}", matching.join(", ")))),
        }
    }

    pub fn is_in_focus(&self, name: &str) -> bool {
        self.focus.as_ref().is_none_or(|focus| focus.contains(name))
    }

    /// Narrows it to the builds that `changes` can alter: by their own files, or through what declares or supplies them.
    pub fn focus_on(&mut self, changes: &Changes<'_>) {
        let (members, mut edited, mut focus) = (&self.cluster.members, FxHashSet::default(), FxHashSet::default());
        // A supplier may come after the build that reads it, so this goes on until nothing is added.
        loop {
            let known = edited.len();
            for (member, parent) in members.iter().zip(&self.cluster.parents) {
                let mut others = parent.map(|at| members[at].task.name.as_str()).into_iter().chain(member.suppliers());
                if others.any(|other| edited.contains(other)) || changes.edit(&member.inputs) {
                    edited.insert(member.task.name.as_str());
                } else if changes.affect(&member.inputs) {
                    focus.insert(member.task.name.clone());
                }
            }
            if edited.len() == known {
                break;
            }
        }
        focus.extend(edited.into_iter().map(str::to_owned));
        self.focus = Some(focus);
    }

    /// All of the cluster that could be built, or with `only_in_focus` that part of it.
    pub fn outcome(&self, project: &Project, only_in_focus: bool) -> Outcome {
        let mut rendering = Rendering { inputs: self.cluster.inputs(), ..Rendering::of(vec![], project.loader()) };
        rendering.is_cluster = !only_in_focus || self.focus.is_none();
        rendering.is_rooted = self.cluster.is_rooted;
        let mut problems = self.cluster.problems.clone();
        for member in self.cluster.members.iter().filter(|member| !only_in_focus || self.is_in_focus(&member.task.name))
        {
            if let Some(built) = &member.rendering {
                rendering.resources.extend_from_slice(&built.resources);
                rendering.warnings.extend_from_slice(&built.warnings);
            }
            problems.extend_from_slice(&member.problems);
            rendering.charts.extend_from_slice(&member.charts);
            rendering.declared.push(Arc::new(member.declared()));
            rendering.partial_sets.extend(member.may_lack_destinations.then(|| member.task.name.clone()));
            rendering.not_built.extend(member.reason().map(|reason| (member.task.name.clone(), reason)));
        }
        let mut has_said = false;
        problems.retain(|problem| problem.lack() != Some(Lack::Helm) || !std::mem::replace(&mut has_said, true));
        rendering.warnings = diagnostic::distinct(rendering.warnings);
        Outcome { rendering: Some(rendering), problems }
    }
}
