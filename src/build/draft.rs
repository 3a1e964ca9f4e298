//! The resources of a build so far, with what steps need to know about the overlay they run for.

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::k8s::CustomSchema;
use crate::resource::{Author, Breadth, Cause, Pattern, ResourceSet};
use rustc_hash::FxHashSet;

#[derive(Clone, Default)]
pub struct Draft {
    pub set: ResourceSet,
    pub warnings: Vec<Diagnostic>,
    pub schema: Option<CustomSchema>,
    /// `None` inside a base, where kustomize's rules hold.
    pub party: Option<Party>,
}

/// One overlay of a command line or site, with all that it includes.
#[derive(Clone, Default)]
pub struct Party {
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

/// The `RESOURCE` of `OVERLAY@RESOURCE`.
#[derive(Clone)]
pub struct Aim {
    pub name: Pattern,
    /// The kinds of the patches that it re-aims.
    pub kinds: Vec<Pattern>,
}

impl Draft {
    pub fn cause(&self, step: Span, breadth: Breadth) -> Cause {
        Cause { step, author: self.party.as_ref().map_or(Author::BASE, |party| Author::new(party.overlay, breadth)) }
    }

    pub fn aim(&self) -> Option<&Aim> {
        self.party.as_ref()?.aim.as_ref()
    }

    /// Notes that `step` runs, and says whether an earlier overlay ran it too.
    pub fn begin(&mut self, step: Span) -> bool {
        self.party.as_mut().is_some_and(|party| {
            party.own_steps.push(step);
            party.shared_steps.contains(&step)
        })
    }

    /// Whether an earlier overlay's `step` changed this resource; and if so, whether the change still stands.
    pub fn earlier_change(&self, at: usize, step: Span) -> Option<bool> {
        let party = self.party.as_ref().filter(|party| party.shared_steps.contains(&step))?;
        let resource = self.set.get(at);
        let by_others =
            |cause: Cause| cause.step == step && cause.author.overlay().is_some_and(|other| other != party.overlay);
        let mut writes = resource.log().iter().filter(|write| by_others(write.cause)).peekable();
        writes.peek()?;
        Some(writes.all(|write| write.stands_in(resource.body())))
    }

    /// Whether running `step` on this resource again would only repeat what is there.
    pub fn still_stands(&self, at: usize, step: Span) -> bool {
        self.earlier_change(at, step) == Some(true)
    }

    pub fn count_match(&mut self, aimed: bool) {
        if let Some(party) = &mut self.party {
            party.matches += 1;
            party.aimed_matches += usize::from(aimed);
        }
    }

    pub fn count_miss(&mut self, warning: Diagnostic, aimed: bool) {
        match &mut self.party {
            Some(party) => party.misses.push((warning, aimed)),
            None => self.warnings.push(warning),
        }
    }
}
