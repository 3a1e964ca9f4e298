//! The builds that a search found, with each cluster taken apart.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Progress, check};
use crate::analysis::unseen::{SpotKind, Unseen};
use crate::base::diagnostic::Diagnostic;
use crate::base::finding::Finding;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::build::helm::UsedChart;
use crate::build::rendering::Rendering;
use crate::gitops::{Member, Role};
use crate::project::Project;
use crate::project::build::{Build, Outcome, Recipe};
use crate::project::clusters::FollowedCluster;
use crate::project::subject::Subject;
use crate::resource::Resource;
use crate::vfs::inputs::Inputs;
use crate::vfs::loader::Directory;

/// What a build is made by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BuildKind {
    /// Bases and overlays.
    Site,
    /// A kustomization on its own.
    Kustomization,
    /// Plain files.
    Directory,
    /// A chart that nothing deploys.
    Chart,
    /// A Flux Kustomization.
    Flux,
    /// A ResourceSet of the Flux Operator.
    ResourceSet,
    /// An Argo CD Application, or an ApplicationSet that could not be followed.
    Argocd,
}

/// One build.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedBuild {
    /// `NAMESPACE/NAME` for Flux and Argo CD, a site's name, or else the path.
    pub name: String,
    /// What it is made by.
    pub kind: BuildKind,
    /// Its directory, if that is on this machine. For a site, that of its `render.yaml`.
    pub path: Option<String>,
    /// The start of the cluster that deploys it.
    pub cluster: Option<String>,
    /// Why it could not be built, or not in full.
    pub not_built: Option<String>,
}

impl ListedBuild {
    /// `build` is the one that it is a part of.
    pub(super) fn finding(&self, build: &Build, diagnostic: Diagnostic) -> Finding {
        build.finding(&if self.cluster.is_some() { diagnostic.in_build(&self.name) } else { diagnostic })
    }
}

/// The outcome of a search for builds.
#[derive(Default)]
pub struct BuildList {
    /// In the order in which they were found.
    pub builds: Vec<ListedBuild>,
    /// Why the list may be incomplete.
    pub findings: Vec<Finding>,
    /// What was not looked at.
    pub unseen: Unseen,
}

conceal_fields!(ListedBuild { name, not_built; kind, path, cluster });
conceal_fields!(BuildList { builds, findings, unseen; });

/// A build with what it gives. A cluster has one for each member.
pub struct Part {
    pub listed: ListedBuild,
    pub rendering: Option<Rendering>,
    pub problems: Vec<Diagnostic>,
    pub charts: Vec<UsedChart>,
    /// What it depends on, as far as that is known.
    pub inputs: Arc<Inputs>,
    /// Files that it uses, and whose effect the rendering lacks.
    pub unread: Arc<Inputs>,
    pub member: Option<Arc<Member>>,
}

impl Part {
    /// Its rendering with its charts. It is empty if there is none.
    pub fn whole(&self) -> Rendering {
        Rendering { charts: self.charts.clone(), ..self.rendering.clone().unwrap_or_default() }
    }

    /// Why it has failed, or what it lacks.
    pub fn stopping_fault(&self) -> Option<&Diagnostic> {
        let excused = self.member.as_ref().filter(|_| self.rendering.is_none()).and_then(|own| own.excused.as_ref());
        self.problems.iter().find(|problem| problem.stops_build()).or(excused)
    }

    pub fn has_failed(&self) -> bool {
        self.problems.iter().any(Diagnostic::is_error)
    }

    /// The download that a server would not give, if a review has excused that.
    pub fn failed_download(&self) -> Option<&Diagnostic> {
        let excused = self.member.iter().flat_map(|member| &member.excused);
        self.problems.iter().filter(|problem| problem.is_excused()).chain(excused).find(|one| one.is_failed_download())
    }

    /// See [`Member::is_listed`].
    pub fn is_listed(&self) -> bool {
        self.member.as_ref().is_none_or(|member| member.is_listed())
    }

    /// Of its declaration, if it has one.
    pub fn span(&self) -> Span {
        self.member.as_ref().map_or(Span::NONE, |member| member.task.span())
    }

    /// The same at every revision. A start and a build outside a cluster have none, since a rename changes their names.
    fn identity(&self) -> Option<(Role, String, String)> {
        Some(self.member.as_ref()?.task.identity()).filter(|(role, ..)| *role != Role::Start)
    }
}

/// For each of the `new` parts of a build, the position of its other side among the `old` ones.
pub fn counterparts(old: &[Part], new: &[Part]) -> Vec<Option<usize>> {
    let mut unpaired: FxHashMap<_, _> = old.iter().enumerate().map(|(at, part)| (part.identity(), at)).collect();
    new.iter().map(|part| unpaired.remove(&part.identity())).collect()
}

pub fn resources_of(parts: &[Part]) -> Vec<Arc<Resource>> {
    parts.iter().flat_map(|part| &part.rendering).flat_map(|rendering| &rendering.resources).cloned().collect()
}

pub fn parts(build: &Build) -> Vec<Part> {
    if let Some(cluster) = build.cluster() {
        return cluster.cluster.members.iter().map(|member| part_of_cluster(build, cluster, member)).collect();
    }
    let Outcome { rendering, problems } = build.render();
    let (kind, path) = match &build.recipe {
        Recipe::Composition(_) => (BuildKind::Site, build.project.loader().display_path(build.project.root())),
        Recipe::Kustomization { .. } => (BuildKind::Kustomization, build.name()),
        Recipe::Chart { .. } => (BuildKind::Chart, build.name()),
        _ => (BuildKind::Directory, build.name()),
    };
    let charts = rendering.as_ref().map(|rendering| rendering.charts.clone()).unwrap_or_default();
    let not_built = why_not_built(&problems, &charts);
    if rendering.is_none() && problems.is_empty() {
        return vec![];
    }
    vec![Part {
        listed: ListedBuild { name: name_of(build), kind, path: Some(path), cluster: None, not_built },
        inputs: if problems.is_empty() { build.summary().inputs.clone() } else { build.trace() },
        unread: build.summary().unread.clone(),
        rendering,
        problems,
        charts,
        member: None,
    }]
}

/// Also for what the command line spells out in several parts.
pub fn name_of(build: &Build) -> String {
    match (build.name(), &build.recipe) {
        (name, _) if !name.is_empty() => name,
        (_, Recipe::Composition(_)) => "bases".to_owned(),
        _ => "files".to_owned(),
    }
}

/// For a build outside a cluster.
fn why_not_built(problems: &[Diagnostic], charts: &[UsedChart]) -> Option<String> {
    let reason =
        |problem: &Diagnostic| if problem.lack().is_some() { problem.as_reason() } else { problem.message.clone() };
    problems.first().map(reason).or_else(|| charts.iter().find_map(UsedChart::reason))
}

/// What the `outcome` of `build` lacks. It counts the builds that `builds` lists as not built, unless the user
/// named just this one and sees its error.
pub fn unseen(build: &Build, Outcome { rendering, problems }: &Outcome) -> Unseen {
    let mut unseen =
        rendering.as_ref().map_or_else(|| Unseen::of_run(build.project.loader().sources()), Rendering::unseen);
    if build.cluster().is_some() {
        return unseen.in_cluster(&build.name());
    }
    let was_named = build.was_named || matches!(build.recipe, Recipe::Files(_) | Recipe::Input(_));
    let is_evident = was_named && problems.iter().any(Diagnostic::is_error);
    let charts = rendering.as_ref().map_or(&[][..], |own| &own.charts);
    if let Some(reason) = why_not_built(problems, charts).filter(|_| !is_evident) {
        unseen.add_spot(SpotKind::Build, name_of(build), reason);
    }
    unseen
}

fn part_of_cluster(build: &Build, cluster: &FollowedCluster, member: &Arc<Member>) -> Part {
    let loader = build.project.loader();
    let kind = match member.task.role {
        Role::Flux | Role::FluxInstance => BuildKind::Flux,
        Role::ResourceSet => BuildKind::ResourceSet,
        Role::Application | Role::ApplicationSet => BuildKind::Argocd,
        Role::Start if loader.kustomization_names(&Directory::local(cluster.cluster.start.clone())).is_empty() => {
            BuildKind::Directory
        }
        Role::Start => BuildKind::Kustomization,
    };
    let path = member.path.as_ref().map(|path| loader.display_path(path));
    let listed = ListedBuild {
        name: member.task.name.clone(),
        kind,
        path,
        cluster: Some(build.name()),
        not_built: member.reason(),
    };
    Part {
        listed,
        rendering: member.rendering.clone(),
        problems: member.problems.clone(),
        charts: member.charts.clone(),
        inputs: member.inputs.clone(),
        unread: member.unread.clone(),
        member: Some(member.clone()),
    }
}

/// What stopped the search itself, as against one build.
pub fn faults_of_search(build: &Build) -> Vec<Finding> {
    let of_cluster = build.cluster().into_iter().flat_map(|own| &own.cluster.problems);
    of_cluster.chain(build.unreadable().map(|(_, error)| error)).map(|problem| build.finding(problem)).collect()
}

pub fn list(project: &Project, subjects: &[Subject], progress: &Progress<'_>) -> BuildList {
    let (found, mut list) = (check::find(project, subjects, None, progress), BuildList::default());
    let listed = progress.each(&found.builds, |build| {
        let is_wanted = |part: &Part| part.is_listed() && build.is_in_focus(&part.listed.name);
        let wanted: Vec<_> = parts(build).into_iter().filter(is_wanted).collect();
        let mut unseen = Unseen::default();
        for part in &wanted {
            unseen.add(part.whole().unseen());
        }
        for member in build.cluster().iter().flat_map(|own| &own.cluster.members) {
            if member.may_lack_destinations && build.is_in_focus(&member.task.name) {
                unseen.add_spot(SpotKind::PartialSet, &member.task.name, "");
            }
        }
        let unseen = if build.cluster().is_some() { unseen.in_cluster(&build.name()) } else { unseen };
        (unseen, wanted.into_iter().map(|part| part.listed).collect::<Vec<_>>())
    });
    for (unseen, builds) in listed {
        list.builds.extend(builds);
        list.unseen.add(unseen);
    }
    list.findings = found.builds.iter().flat_map(faults_of_search).collect();
    list.unseen.add_excluded(&found.excluded);
    list.unseen.add(Unseen::of_run(project.loader().sources()));
    project.shown(list)
}
