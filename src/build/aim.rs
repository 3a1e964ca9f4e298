//! The `RESOURCE` of `OVERLAY@RESOURCE`, and what it does to the targets of patches and replacements.

use crate::resource::{Breadth, Pattern, ResourceSet, Selector};

/// The name that an overlay is aimed at, and the kinds for which that counts.
#[derive(Clone)]
pub struct Aim {
    pub name: Pattern,
    /// The kinds of the targets that it re-aims.
    pub kinds: Vec<Pattern>,
}

/// The resources that one step is for.
pub struct Choice {
    /// The step's target, with the aim's name in it if it `is_aimed`.
    pub selector: Selector,
    pub positions: Vec<usize>,
    pub is_aimed: bool,
}

impl Aim {
    fn concerns(&self, kind: &str) -> bool {
        self.kinds.iter().any(|aimed| kind.is_empty() || aimed.matches(kind))
    }

    /// Whether it points away from a step for this one name.
    pub fn spares(&self, kind: &str, name: &str) -> bool {
        self.concerns(kind) && !self.name.matches(name)
    }

    /// A former name counts only while no resource of that kind bears it.
    pub fn prefer_current_names(&self, set: &ResourceSet, positions: &mut Vec<usize>) {
        positions.retain(|&at| {
            let (id, resource) = (set.get(at).id(), set.get(at));
            let is_taken = |name| {
                let bearers = set.candidates(Some(name), None).into_iter().map(|other| set.get(other).id());
                bearers.into_iter().any(|other| other.name == name && other.kind == id.kind)
            };
            let mut former_names = resource.naming.earlier.iter().map(|earlier| earlier.name.as_str());
            self.name.matches(&id.name) || former_names.any(|name| self.name.matches(name) && !is_taken(name))
        });
    }
}

impl Choice {
    /// `None` if the aim points away from this step. `select` finds what a selector matches.
    pub fn of(
        target: &Selector,
        aim: Option<&Aim>,
        set: &ResourceSet,
        select: impl FnOnce(&Selector) -> Vec<usize>,
    ) -> Option<Self> {
        let mut selector = target.clone();
        let is_aimed = aim.is_some() && target.can_be_aimed();
        let aim = aim.filter(|aim| is_aimed || aim.concerns(&target.kind.text));
        match aim {
            Some(aim) if is_aimed => selector.name = aim.name.clone(),
            Some(aim) if !aim.name.matches(&target.name.text) => return None,
            _ => {}
        }
        let mut positions = select(&selector);
        if let Some(aim) = aim {
            aim.prefer_current_names(set, &mut positions);
        }
        Some(Self { selector, positions, is_aimed })
    }

    pub fn breadth(&self) -> Breadth {
        match (self.selector.name.is_literal_name(), self.is_aimed) {
            (true, _) => Breadth::Literal,
            (false, true) => Breadth::AimedPattern,
            (false, false) => Breadth::Broad,
        }
    }
}
