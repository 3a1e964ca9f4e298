//! The making of one member. It records what is read and looked up, and knows no controller.

use std::sync::Arc;

use super::destinations::Destinations;
use super::index::{Index, Key};
use super::inherited_secrets;
use super::member::{Member, WantedCharts};
use super::repositories::{Repositories, SourceTree};
use super::task::Task;
use crate::base::diagnostic::Diagnostic;
use crate::build::declared::{BuildFacts, Unmade};
use crate::build::helm::{ChartState, UsedChart};
use crate::build::plain_files::PlainFiles;
use crate::build::rendering::Rendering;
use crate::kustomization::Pairs;
use crate::resource::Resource;
use crate::resource::deployed::Owner;
use crate::vfs::inputs::{Input, Inputs};
use crate::vfs::loader::Directory;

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

/// The result of one part of a build.
pub type Attempt<T> = Result<T, Stop>;

pub fn not_built<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Stop::NotBuilt(crate::base::credentials::redact(&reason.into()).into_owned()))
}

/// A member that is being made, and what its controller can look at meanwhile.
pub struct Work<'a> {
    pub repositories: &'a Repositories,
    /// Stand-ins for the variables that git does not hold.
    pub variables: &'a Pairs,
    pub destinations: &'a Destinations,
    /// `None` if all are.
    pub wanted_charts: Option<&'a WantedCharts>,
    pub member: Member,
    index: &'a Index,
}

impl<'a> Work<'a> {
    pub fn new(
        task: &Task,
        repositories: &'a Repositories,
        (variables, destinations): (&'a Pairs, &'a Destinations),
        wanted_charts: Option<&'a WantedCharts>,
        index: &'a Index,
    ) -> Self {
        let (inputs, unread) = <(Arc<Inputs>, Arc<Inputs>)>::default();
        inputs.add_part(unread.clone());
        let member = Member {
            task: task.clone(),
            path: None,
            rendering: None,
            problems: vec![],
            not_built: None,
            excused: None,
            may_lack_destinations: false,
            stand_ins: if task.is_generated { Vec::from_iter(task.declaration.clone()) } else { vec![] },
            charts: vec![],
            is_from_elsewhere: false,
            inputs,
            unread,
            parameters: vec![],
            facts: BuildFacts::default(),
            generated: vec![],
            destination: task.home.clone(),
            lookups: vec![],
        };
        Self { repositories, variables, destinations, wanted_charts, member, index }
    }

    /// Notes why an attempt stopped, so that the rest of the build can go on.
    pub fn settle<T>(&mut self, attempt: Attempt<T>) -> Option<T> {
        if let Err(Stop::Fault(fault)) = &attempt {
            if self.repositories.composer().options().excuses(fault) {
                self.member.inputs.used().into_iter().for_each(|file| self.member.unread.add(Input::Used(file)));
                self.member.excused.get_or_insert(fault.clone());
            }
            self.depend_on_the_rest();
        }
        match attempt.map_err(|stop| self.excuse(stop)) {
            Ok(value) => return Some(value),
            Err(Stop::NotBuilt(reason)) => self.member.not_built = self.member.not_built.take().or(Some(reason)),
            Err(Stop::Fault(fault)) => self.member.problems.push(fault.or_at(self.member.task.span())),
        }
        None
    }

    /// A kustomization that stops would have read more, and a change to that is a change to this build. None of it
    /// counts as used, so that a search still judges on its own what can be built.
    fn depend_on_the_rest(&self) {
        let Some(path) = self.member.path.clone().filter(|_| self.member.rendering.is_none()) else { return };
        let rest = Arc::default();
        self.repositories.composer().recording_into(&rest).trace(Directory::local(path));
        for file in rest.found() {
            self.member.inputs.add(Input::File(file));
        }
    }

    /// What only this run lacks is no fault of the build.
    pub fn excuse(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Fault(fault) if self.repositories.composer().options().excuses(&fault) => {
                Stop::NotBuilt(fault.as_reason())
            }
            stop => stop,
        }
    }

    /// Takes over the records of a kustomization's charts. One that was not rendered leaves a gap in the build.
    pub fn take_charts_of(&mut self, rendering: &mut Rendering) {
        if rendering.charts.is_empty() {
            return;
        }
        self.member.unread.add_part(Rendering { inputs: self.member.inputs.clone(), ..rendering.clone() }.unread());
        if let Some(reason) = rendering.charts.iter().find_map(UsedChart::reason) {
            self.settle::<()>(not_built(reason));
        }
        self.member.charts.append(&mut rendering.charts);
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

    pub fn finish(self) -> Member {
        let mut member = self.member;
        if let Some(declaration) = &member.task.declaration {
            let made = member.rendering.iter_mut().flat_map(|built| &mut built.resources).chain(&mut member.generated);
            let sources = self.repositories.composer().loader().sources();
            inherited_secrets::mark((declaration, &member.parameters), made, sources);
        }
        // A HelmRelease stays in the build, and speaks for what its chart may make.
        let is_put_off = |chart: &UsedChart| chart.state == ChartState::PutOff && !chart.is_helm_release();
        if member.reason().is_some() || member.charts.iter().any(is_put_off) {
            member.facts.unmade.get_or_insert(Unmade::Unknown);
        }
        let owner = Arc::new(Owner {
            build: member.task.name.clone(),
            destination: member.destination.clone(),
            applier: member.task.applier(),
            declaration: member.task.declaration.clone(),
        });
        // What the parent could not fill in reaches the output through patches, values and names.
        let inherits_unknowns = member.task.declaration.as_ref().is_some_and(|own| own.deployed.has_unknowns)
            || member.parameters.iter().any(|values| values.any(&|value| value.text().contains("${")));
        for resource in member.rendering.iter_mut().flat_map(|built| &mut built.resources).chain(&mut member.generated)
        {
            let resource = Arc::make_mut(resource);
            resource.deployed.owner = Some(owner.clone());
            resource.deployed.has_unknowns |= inherits_unknowns && resource.names_a_variable();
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
        self.look_up(Key::new(&home, kind, namespace, name)).pop().filter(|_| !name.is_empty())
    }

    /// A group of resources of that cluster, which the index keeps under this kind.
    pub fn find_all(&mut self, kind: &str, namespace: &str) -> Vec<Arc<Resource>> {
        let home = self.member.task.home.clone();
        self.look_up(Key::new(&home, kind, namespace, ""))
    }

    /// A resource of the cluster that this build goes to.
    pub fn find_at_destination(&mut self, kind: &str, namespace: &str, name: &str) -> Option<Arc<Resource>> {
        let destination = self.member.destination.clone();
        self.look_up(Key::new(&destination, kind, namespace, name)).pop()
    }

    fn look_up(&mut self, key: Key) -> Vec<Arc<Resource>> {
        let found: Vec<_> = self.index.get(&key).cloned().collect();
        self.member.lookups.push((key, found.clone()));
        found
    }

    /// The tree, with all that is read through it recorded as an input of this build.
    pub fn open(&self, tree: &SourceTree) -> SourceTree {
        tree.recording_into(&self.member.inputs)
    }
}
