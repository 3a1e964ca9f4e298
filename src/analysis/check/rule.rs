//! What a rule says about itself. Its row in the manual, its key in `render.yaml` and its waiver follow from that.

use super::{Context, Findings, RULES};
use crate::base::diagnostic::Severity;
use crate::base::rule_name::RuleName;

/// One thing that `check` looks for.
pub struct Rule {
    /// Users write this in waivers and settings, so it can never change.
    pub name: &'static str,
    /// What a finding counts as.
    pub severity: Severity,
    /// What it finds and why that matters, in Markdown.
    pub description: &'static str,
    pub(super) run: fn(&Context<'_>, &mut Findings),
    pub(super) traits: &'static [Trait],
}

/// How the findings of a rule are treated, where that differs from most.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trait {
    /// The value is unusable, which leaves later rules nothing to say of it.
    Conclusive,
    /// A finding holds even where git does not hold the value.
    DespiteUnknowns,
    /// Its errors stop the main command. Those of other rules are warnings there, so that a new rule breaks no pipeline.
    StopsMainCommand,
    /// A change to one build of a cluster can cause a finding in another.
    AcrossBuilds,
    /// A finding is about its line, so it is one finding whatever name each build gives the resource.
    AboutTheLine,
    /// An overlay may set it right, so in a base that another build includes it is only a warning.
    OverlayMayMend,
    /// It is about parts that overlays fit together, so a base that another build includes is judged only there.
    JudgedInOverlay,
}

impl Rule {
    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

impl Trait {
    /// Whether the findings under this name have the trait. Those of a build have none.
    pub fn is_of(self, name: &str) -> bool {
        RULES.iter().any(|rule| rule.name == name && rule.has(self))
    }
}

/// The names to which `rules` in `render.yaml` can give a level.
pub fn adjustable_rules() -> Vec<&'static str> {
    RULES.iter().map(|rule| rule.name).chain(RuleName::ADJUSTABLE.iter().map(|rule| rule.as_str())).collect()
}
