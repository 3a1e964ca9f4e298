//! One build of a cluster, and the work of making it.

use std::path::PathBuf;
use std::sync::Arc;

use super::index::{Index, Key};
use super::repositories::{Repositories, Tree};
use super::{Request, argo, flux, inherited_secrets, start};
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::build::plain_files::PlainFiles;
use crate::build::rendering::Rendering;
use crate::kustomization::Pairs;
use crate::resource::Resource;
use crate::resource::deployed::{Applier, Owner};
use crate::vfs::inputs::Inputs;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The starting directory or file, which someone applies by hand.
    Start,
    Flux,
    FluxInstance,
    Application,
    ApplicationSet,
}

impl Role {
    /// For a resource that leads to other builds.
    pub fn of(resource: &Resource) -> Option<Self> {
        match (resource.id().kind.as_str(), resource.id().group.as_str()) {
            _ if resource.is_flux_kustomization() => Some(Self::Flux),
            ("FluxInstance", "fluxcd.controlplane.io") => Some(Self::FluxInstance),
            ("Application", "argoproj.io") => Some(Self::Application),
            ("ApplicationSet", "argoproj.io") => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    /// Whether it only makes declarations of builds, and no rendering.
    pub fn is_generator(self) -> bool {
        matches!(self, Self::FluxInstance | Self::ApplicationSet)
    }
}

/// A build that has been asked for.
#[derive(Clone)]
pub struct Task {
    pub role: Role,
    pub name: String,
    /// `None` for the start.
    pub declaration: Option<Arc<Resource>>,
    /// Whether a generator made the declaration, which is then in no rendering.
    pub is_generated: bool,
    /// The cluster that holds the declaration; see [`Owner::destination`].
    pub home: String,
}

impl Task {
    pub fn of(declaration: &Arc<Resource>, home: &str, is_generated: bool) -> Option<Self> {
        let (role, id) = (Role::of(declaration)?, declaration.id());
        let is_argo = matches!(role, Role::Application | Role::ApplicationSet);
        let namespace = if is_argo && id.namespace.is_empty() { "argocd" } else { id.stored_namespace() };
        let name = format!("{namespace}/{}", id.name);
        Some(Self { role, name, declaration: Some(declaration.clone()), is_generated, home: home.to_owned() })
    }

    fn applier(&self) -> Applier {
        let Some(declaration) = self.declaration.as_ref().map(|declaration| declaration.body()) else {
            return Applier::Person;
        };
        let spec = declaration.get("spec").unwrap_or(declaration);
        match self.role {
            Role::Application | Role::ApplicationSet => Applier::ArgoCd,
            _ => Applier::Flux { spec: spec.span, decrypts: spec.get("decryption").is_some() },
        }
    }

    pub fn span(&self) -> Span {
        self.declaration.as_ref().map_or(Span::NONE, |declaration| declaration.span())
    }
}

pub struct Member {
    pub task: Task,
    /// The directory that it deploys, if that is in a repository that we have.
    pub path: Option<PathBuf>,
    pub rendering: Option<Rendering>,
    /// Why the rendering, or a part of it, could not be made.
    pub problems: Vec<Diagnostic>,
    /// Why it, or one of its sources, was not tried.
    pub not_built: Option<String>,
    /// What `diff` compares besides the rendering: a generated declaration, and values for a chart that was not run.
    pub stand_ins: Vec<Arc<Resource>>,
    pub inputs: Arc<Inputs>,
    /// Files that the controller will use, and whose effect the rendering lacks.
    pub unread: Arc<Inputs>,
    pub(super) generated: Vec<Arc<Resource>>,
    pub(super) destination: String,
    /// What it looked for in the cluster, and what it found.
    pub(super) lookups: Vec<(Key, Option<Arc<Resource>>)>,
}

impl Member {
    pub fn resources(&self) -> &[Arc<Resource>] {
        self.rendering.as_ref().map_or(&[], |rendering| &rendering.resources)
    }

    /// Why it is not built, or not in full.
    pub fn reason(&self) -> Option<String> {
        self.problems.first().map(|problem| problem.message.clone()).or(self.not_built.clone())
    }

    /// Nothing then tells which controller the cluster has.
    pub fn is_failed_start(&self) -> bool {
        self.task.role == Role::Start && self.rendering.is_none()
    }

    /// A generator is a build of its own only when it could not give the builds that it stands for.
    pub fn is_listed(&self) -> bool {
        !self.task.role.is_generator() || self.reason().is_some()
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Task> {
        let built = self.resources().iter().filter_map(|resource| Task::of(resource, &self.destination, false));
        built.chain(self.generated.iter().filter_map(|resource| Task::of(resource, &self.task.home, true)))
    }

    /// Whether it would find the same things again.
    pub(super) fn agrees_with(&self, index: &Index) -> bool {
        self.lookups
            .iter()
            .all(|(key, found)| index.get(key).map(|now| now.body()) == found.as_ref().map(|then| then.body()))
    }

    /// The builds whose resources it has read.
    pub fn suppliers(&self) -> impl Iterator<Item = &str> {
        self.lookups.iter().filter_map(|(_, found)| Some(found.as_ref()?.deployed.owner.as_ref()?.build.as_str()))
    }
}

/// Why a build goes no further.
pub enum Stop {
    Fault(Diagnostic),
    /// Nothing is wrong with it, but it needs what we do not have.
    NotBuilt(String),
}

impl From<Diagnostic> for Stop {
    fn from(fault: Diagnostic) -> Self {
        Self::Fault(fault)
    }
}

pub type Attempt<T> = Result<T, Stop>;

pub fn not_built<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Stop::NotBuilt(crate::base::credentials::redact(&reason.into()).into_owned()))
}

pub struct Work<'a> {
    pub repositories: &'a Repositories,
    /// Stand-ins for the variables that git does not hold.
    pub variables: &'a Pairs,
    pub member: Member,
    index: &'a Index,
}

impl<'a> Work<'a> {
    pub fn run(task: &Task, request: &'a Request<'a>, index: &'a Index) -> Member {
        let (inputs, unread) = <(Arc<Inputs>, Arc<Inputs>)>::default();
        inputs.add_part(unread.clone());
        let member = Member {
            task: task.clone(),
            path: None,
            rendering: None,
            problems: vec![],
            not_built: None,
            stand_ins: task.declaration.iter().filter(|_| task.is_generated).cloned().collect(),
            inputs,
            unread,
            generated: vec![],
            destination: task.home.clone(),
            lookups: vec![],
        };
        let mut work = Self { repositories: request.repositories, variables: request.variables, member, index };
        let attempt = match (&task.declaration, task.role) {
            (None, _) | (_, Role::Start) => start::build(&mut work, request.start),
            (Some(kustomization), Role::Flux) => flux::build(&mut work, kustomization),
            (Some(instance), Role::FluxInstance) => flux::instance::generate(&mut work, instance),
            (Some(application), Role::Application) => argo::build(&mut work, application),
            (Some(set), Role::ApplicationSet) => argo::sets::generate(&mut work, set),
        };
        work.settle(attempt);
        flux::release::render_all(&mut work);
        work.finish()
    }

    /// Notes why an attempt stopped, so that the rest of the build can go on.
    pub fn settle<T>(&mut self, attempt: Attempt<T>) -> Option<T> {
        match attempt {
            Ok(value) => return Some(value),
            Err(Stop::NotBuilt(reason)) => self.member.not_built = self.member.not_built.take().or(Some(reason)),
            Err(Stop::Fault(fault)) if fault.span == Span::NONE => {
                self.member.problems.push(fault.at(self.member.task.span()))
            }
            Err(Stop::Fault(fault)) => self.member.problems.push(fault),
        }
        None
    }

    /// The resources of `files`, with the fault of each broken document noted. It stops if there is nothing else.
    pub fn keep_what_was_read(&mut self, files: PlainFiles<'_>) -> Attempt<Rendering> {
        let (rendering, mut problems) = files.into_parts();
        let last = if rendering.is_empty() { problems.pop() } else { None };
        for problem in problems {
            self.settle::<()>(Err(problem.into()));
        }
        last.map_or(Ok(rendering), |problem| Err(problem.into()))
    }

    /// Does one part of the build, and gives what that part reads, now or later.
    pub fn in_part<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> (T, Arc<Inputs>) {
        let own = Arc::<Inputs>::default();
        self.member.inputs.add_part(own.clone());
        let whole = std::mem::replace(&mut self.member.inputs, own.clone());
        let result = part(self);
        self.member.inputs = whole;
        (result, own)
    }

    fn finish(self) -> Member {
        let mut member = self.member;
        if let Some(declaration) = &member.task.declaration {
            let made = member.rendering.iter_mut().flat_map(|built| &mut built.resources).chain(&mut member.generated);
            inherited_secrets::mark(declaration, made, self.repositories.composer().loader().sources());
        }
        let owner = Arc::new(Owner {
            build: member.task.name.clone(),
            destination: member.destination.clone(),
            applier: member.task.applier(),
        });
        // What the parent could not fill in reaches the output through patches, values and names.
        let inherits_unknowns = member.task.declaration.as_ref().is_some_and(|own| own.deployed.has_unknowns);
        for resource in member.rendering.iter_mut().flat_map(|built| &mut built.resources).chain(&mut member.generated)
        {
            let resource = Arc::make_mut(resource);
            resource.deployed.owner = Some(owner.clone());
            resource.deployed.has_unknowns |=
                inherits_unknowns && resource.body().any(&|node| node.text().contains("${"));
        }
        let warnings = member.rendering.iter_mut().flat_map(|built| &mut built.warnings);
        for diagnostic in warnings.chain(&mut member.problems) {
            *diagnostic = diagnostic.clone().in_build(&owner.build);
        }
        member
    }

    /// A resource of the cluster that holds the declaration.
    pub fn find(&mut self, kind: &str, namespace: &str, name: &str) -> Option<Arc<Resource>> {
        let home = self.member.task.home.clone();
        self.look_up(Key::new(&home, kind, namespace, name))
    }

    /// A resource of the cluster that this build goes to.
    pub fn find_at_destination(&mut self, kind: &str, namespace: &str, name: &str) -> Option<Arc<Resource>> {
        let destination = self.member.destination.clone();
        self.look_up(Key::new(&destination, kind, namespace, name))
    }

    fn look_up(&mut self, key: Key) -> Option<Arc<Resource>> {
        let found = self.index.get(&key).cloned();
        self.member.lookups.push((key, found.clone()));
        found
    }

    /// The tree, with all that is read through it recorded as an input of this build.
    pub fn open(&self, tree: &Tree) -> Tree {
        tree.recording_into(&self.member.inputs)
    }
}
