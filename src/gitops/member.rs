//! One build of a cluster, once it has been made or tried.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::index::{Index, Key};
use super::task::{Role, Task};
use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::build::declared::{BuildFacts, DeclaredBuild};
use crate::build::helm::{ChartState, UsedChart};
use crate::build::rendering::Rendering;
use crate::resource::Resource;
use crate::vfs::inputs::Inputs;
use crate::yaml::Node;

/// The charts that a review has found to matter, by name. The others are put off.
pub type WantedCharts = FxHashSet<Arc<str>>;

/// A Flux Kustomization, a ResourceSet, an Application, a generator of those, or the start, with what came of it.
pub struct Member {
    pub task: Task,
    /// The directory that it deploys, if that is in a repository that we have.
    pub path: Option<PathBuf>,
    pub rendering: Option<Rendering>,
    /// Why the rendering, or a part of it, could not be made.
    pub problems: Vec<Diagnostic>,
    /// Why it, or one of its sources, was not tried.
    pub not_built: Option<String>,
    /// The fault behind that, if only this run has it.
    pub excused: Option<Diagnostic>,
    /// For an ApplicationSet: Argo CD may know clusters that we do not, and make more Applications.
    pub may_lack_destinations: bool,
    /// What `diff` compares besides the rendering: a generated declaration.
    pub stand_ins: Vec<Arc<Resource>>,
    pub charts: Vec<UsedChart>,
    /// Whether its files were fetched, where they might have been this repository's.
    pub is_from_elsewhere: bool,
    pub inputs: Arc<Inputs>,
    /// Files that the controller will use, and whose effect the rendering lacks.
    pub unread: Arc<Inputs>,
    /// What its templates were filled with, besides what the declaration holds.
    pub(super) parameters: Vec<Node>,
    pub(super) facts: BuildFacts,
    pub(super) generated: Vec<Arc<Resource>>,
    pub(super) destination: String,
    /// What it looked for in the cluster, and what it found.
    pub(super) lookups: Vec<(Key, Vec<Arc<Resource>>)>,
}

impl Member {
    pub fn resources(&self) -> &[Arc<Resource>] {
        self.rendering.as_ref().map_or(&[], |rendering| &rendering.resources)
    }

    /// Why it is not built, or not in full.
    pub fn reason(&self) -> Option<String> {
        self.problems.first().map(|problem| problem.message.clone()).or(self.not_built.clone())
    }

    /// Why it may deploy more than we see, though nothing is wrong with it.
    pub fn blind_spot(&self) -> Option<&str> {
        let partial = self.may_lack_destinations.then_some("it may have clusters that `destinations` does not list");
        self.not_built.as_deref().or(partial)
    }

    /// Whether this is the start, and did not build. Only its files can then tell which controller the cluster has.
    pub fn is_failed_start(&self) -> bool {
        self.task.role == Role::Start && self.rendering.is_none()
    }

    /// Whether it fails in a way that Argo CD's `kustomize.buildOptions` could mend.
    pub fn may_need_build_options(&self) -> bool {
        let is_mendable = |fault: &Diagnostic| fault.is(RuleName::OutsideRoot) || fault.is(RuleName::Plugin);
        self.task.role == Role::Application && self.problems.iter().any(is_mendable)
    }

    /// A generator is a build of its own only when it could not give the builds that it stands for.
    pub fn is_listed(&self) -> bool {
        !self.task.role.is_generator() || self.reason().is_some()
    }

    /// What the rules need to know of it.
    pub fn declared(&self) -> DeclaredBuild {
        let Task { name, declaration, is_generated, home, .. } = self.task.clone();
        let (destination, resources) = (self.destination.clone(), self.resources().to_vec());
        DeclaredBuild { name, declaration, is_generated, home, destination, resources, facts: self.facts.clone() }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Task> {
        let built = self.resources().iter().filter_map(|resource| Task::of(resource, &self.destination, false));
        built.chain(self.generated.iter().filter_map(|resource| Task::of(resource, &self.task.home, true)))
    }

    /// Whether it would find the same things again.
    pub(super) fn agrees_with(&self, index: &Index) -> bool {
        self.lookups
            .iter()
            .all(|(key, found)| index.get(key).map(|now| now.body()).eq(found.iter().map(|then| then.body())))
    }

    /// Whether it has found the same things in its cluster as `other`, which is its other side.
    pub fn has_same_answers(&self, other: &Self) -> bool {
        let [own, other] =
            [self, other].map(|side| side.lookups.iter().flat_map(|(_, found)| found).map(|one| one.body()));
        own.eq(other)
    }

    /// Whether it would have to be made anew for these to be rendered.
    pub fn has_put_off(&self, wanted: &WantedCharts) -> bool {
        self.charts.iter().any(|chart| chart.state == ChartState::PutOff && wanted.contains(&chart.name))
    }

    /// The names that it has looked for in the cluster, in vain.
    pub fn missed_names(&self) -> impl Iterator<Item = &str> {
        self.lookups
            .iter()
            .filter(|(_, found)| found.is_empty())
            .map(|(key, _)| key.name())
            .filter(|name| !name.is_empty())
    }

    /// The builds whose resources it has read.
    pub fn suppliers(&self) -> impl Iterator<Item = &str> {
        let found = self.lookups.iter().flat_map(|(_, found)| found);
        found.filter_map(|resource| Some(resource.deployed.owner.as_ref()?.build.as_str()))
    }
}
