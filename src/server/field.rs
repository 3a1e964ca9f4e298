//! A field of the resource that is being judged.

use super::judge::Judge;
use crate::k8s::api::Releases;
use crate::k8s::quantity::Quantity;
use crate::yaml::{Cursor, FieldPath, Step, Trail};

/// A cursor through which a rule can refuse what it finds. `demands` has the methods that do.
pub type Field<'a> = Cursor<'a, Judged<'a>>;

/// The judge keeps the steps, so a field is cheap to copy, and a path is put together only for a refusal.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub(super) judge: &'a Judge<'a>,
    pub(super) place: usize,
}

impl Trail for Judged<'_> {
    fn then(&self, step: Step) -> Self {
        Self { judge: self.judge, place: self.judge.place(self.place, step) }
    }

    fn path(&self) -> FieldPath {
        self.judge.path_to(self.place)
    }
}

impl<'a> Field<'a> {
    pub fn judge(self) -> &'a Judge<'a> {
        self.trail.judge
    }

    /// Runs `rule` on each item.
    pub fn each(self, rule: impl FnMut(Self)) -> Self {
        self.items().for_each(rule);
        self
    }

    /// Runs `rule` if the field is there.
    pub fn then(self, rule: impl FnOnce(Self)) -> Self {
        if self.exists() {
            rule(self);
        }
        self
    }

    /// For a number in which zero means "not set".
    pub fn unless_zero(self) -> Self {
        self.only_if(self.number() != Some(0))
    }

    /// For a field that the server drops unread before this minor release, in which its feature is first on.
    pub fn since(self, minor: u8) -> Self {
        self.only_if(self.releases().are_all_since(minor))
    }

    pub fn releases(self) -> Releases {
        self.judge().releases
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::of(self.node()?)
    }

    /// Its value as a message may show it.
    pub fn shown(self) -> String {
        self.node().map_or("empty".to_owned(), |value| self.judge().resource.show(&self.path(), value))
    }
}
