//! The resources of a build so far, with what steps need to know about the overlay they run for.

use rustc_hash::FxHashSet;

use super::aim::Aim;
use super::helm::{ChartState, UsedChart};
use crate::base::diagnostic::{Diagnostic, Lack};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::k8s::CustomSchema;
use crate::resource::{Author, Breadth, Cause, ResourceSet};

/// A build that is under way. Each step changes it.
#[derive(Clone, Default)]
pub struct Draft {
    pub set: ResourceSet,
    pub warnings: Vec<Diagnostic>,
    pub notes: Vec<String>,
    pub charts: Vec<UsedChart>,
    pub schema: Option<CustomSchema>,
    /// `None` inside a base, where kustomize's rules hold.
    pub overlay_run: Option<OverlayRun>,
}

/// One overlay of a command line or site, with all that it includes.
#[derive(Clone, Default)]
pub struct OverlayRun {
    pub overlay: usize,
    pub aim: Option<Aim>,
    /// The steps that earlier overlays ran.
    pub shared_steps: FxHashSet<Span>,
    pub own_steps: Vec<Span>,
    pub matches: usize,
    pub aimed_matches: usize,
    /// A warning for each step that matched nothing, and whether that step was re-aimed.
    pub misses: Vec<(Diagnostic, bool)>,
}

impl Draft {
    pub fn cause(&self, step: Span, breadth: Breadth) -> Cause {
        Cause { step, author: self.overlay_run.as_ref().map_or(Author::BASE, |run| Author::new(run.overlay, breadth)) }
    }

    /// Why one of its charts was not rendered, if one was not.
    pub fn absent_chart(&self) -> Option<(&str, Lack)> {
        self.charts.iter().find_map(|chart| match chart.state {
            ChartState::NotRendered(lack) => Some((&*chart.name, lack?)),
            _ => None,
        })
    }

    /// A step that looks for a resource may have failed only for want of what a chart would have made.
    pub fn put_down_to_absent_chart(&self, fault: Diagnostic) -> Diagnostic {
        use RuleName::{Aim, Generator, NoMatch, NoTarget, ReplacementFailed, Vars};
        match self.absent_chart() {
            Some((name, lack))
                if [Aim, Generator, NoMatch, NoTarget, ReplacementFailed, Vars]
                    .into_iter()
                    .any(|rule| fault.is(rule)) =>
            {
                let message = format!("it needs the chart {name}, which was not rendered");
                Diagnostic::error(RuleName::Helm, fault.span, message).lacking(lack)
            }
            _ => fault,
        }
    }

    pub fn aim(&self) -> Option<&Aim> {
        self.overlay_run.as_ref()?.aim.as_ref()
    }

    /// Notes that `step` runs, and says whether an earlier overlay ran it too.
    pub fn begin(&mut self, step: Span) -> bool {
        self.overlay_run.as_mut().is_some_and(|run| {
            run.own_steps.push(step);
            run.shared_steps.contains(&step)
        })
    }

    /// Whether an earlier overlay's `step` changed this resource; and if so, whether the change still stands.
    pub fn earlier_change(&self, at: usize, step: Span) -> Option<bool> {
        let run = self.overlay_run.as_ref().filter(|run| run.shared_steps.contains(&step))?;
        let resource = self.set.get(at);
        let by_others =
            |cause: Cause| cause.step == step && cause.author.overlay().is_some_and(|other| other != run.overlay);
        let mut writes = resource.log().iter().filter(|write| by_others(write.cause)).peekable();
        writes.peek()?;
        Some(writes.all(|write| write.stands_in(resource.body())))
    }

    /// Whether running `step` on this resource again would only repeat what is there.
    pub fn still_stands(&self, at: usize, step: Span) -> bool {
        self.earlier_change(at, step) == Some(true)
    }

    pub fn count_match(&mut self, aimed: bool) {
        if let Some(run) = &mut self.overlay_run {
            run.matches += 1;
            run.aimed_matches += usize::from(aimed);
        }
    }

    pub fn count_miss(&mut self, warning: Diagnostic, aimed: bool) {
        match &mut self.overlay_run {
            Some(run) => run.misses.push((warning, aimed)),
            None => self.warnings.push(warning),
        }
    }
}
