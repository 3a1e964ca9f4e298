//! What rules ask of a field. But for `required`, each passes a field that is not set.

use std::hash::Hash;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::field::Field;
use super::refusal::{Basis, Problem};
use crate::base::suggest;
use crate::k8s::syntax::Syntax;
use crate::resource::labelled;
use crate::yaml::Step;

impl Field<'_> {
    /// The message is the field's name and then `problem`, as in "spec.port is required". `fix` is the hint.
    pub fn refuse(self, problem: impl Into<Problem>, fix: impl Into<String>) {
        self.judge().refuse(self.path(), problem, fix.into(), None);
    }

    /// The same, where `other` takes part.
    pub fn refuse_for(self, other: Self, problem: impl Into<Problem>, fix: impl Into<String>) {
        self.judge().refuse(self.path(), problem, fix.into(), Some(other.path()));
    }

    pub fn refuse_value(self, fix: impl Into<String>) {
        self.refuse(Problem::Value(self.shown()), fix);
    }

    /// For a value that is wrong whatever the other fields hold.
    fn refuse_alone(self, fix: String) {
        self.judge().on_basis(Basis::Value, || self.refuse_value(fix));
    }

    /// Refuses the value unless it `is_right`.
    pub fn expect(self, is_right: bool, fix: &str) -> Self {
        if self.is_set() && !is_right {
            self.refuse_value(fix);
        }
        self
    }

    pub fn required(self) -> Self {
        if self.is_empty() {
            self.refuse(Problem::Missing, if self.exists() { "give it a value that is not empty" } else { "add it" });
        }
        self
    }

    pub fn requires(self, keys: &[&str]) -> Self {
        for key in keys.iter() {
            self.get(key).required();
        }
        self
    }

    /// For a field that the value of `other` calls for.
    pub fn required_by(self, other: Self) -> Self {
        if self.is_empty() {
            self.refuse_for(other, format!("is required when {}", other.condition()), "add it");
        }
        self
    }

    /// For a field that the value of `other` rules out.
    pub fn forbidden_by(self, other: Self) {
        if self.is_set() {
            self.refuse_for(other, format!("is not allowed when {}", other.condition()), "remove it");
        }
    }

    /// `place` ends the sentence "It is not allowed …", as "in this template" does.
    pub fn forbidden(self, place: &str) {
        if self.is_set() {
            self.refuse(format!("is not allowed {place}"), "remove it");
        }
    }

    /// Required if `is_wanted`, and otherwise forbidden, because of `other`.
    pub fn set_exactly_if(self, is_wanted: bool, other: Self) -> Self {
        if is_wanted {
            self.required_by(other);
        } else {
            self.forbidden_by(other);
        }
        self
    }

    fn condition(self) -> String {
        let name = match self.path().last() {
            Some(Step::Key(key)) => key.to_string(),
            _ => labelled(self.judge().resource.body(), &self.path()).to_string(),
        };
        match self.node() {
            _ if self.is_empty() => format!("{name} is not set"),
            Some(value) if value.as_scalar().is_some() => format!("{name} is {}", self.shown()),
            _ => format!("{name} is set"),
        }
    }

    pub fn is(self, syntax: &Syntax) -> Self {
        if self.is_set() && !(syntax.accepts)(self.text()) {
            self.refuse_alone(format!("use {}", syntax.description));
        }
        self
    }

    pub fn all_are(self, syntax: &Syntax) -> Self {
        self.each(|item| _ = item.is(syntax))
    }

    /// For the value under `key` in a map whose keys are the user's.
    pub fn has_key(self, key: &str, syntax: &Syntax) -> Self {
        if !(syntax.accepts)(key) {
            self.refuse("has a key that is not allowed", format!("use {}", syntax.description));
        }
        self
    }

    pub fn one_of(self, choices: &[&str]) -> Self {
        if self.is_set() && !choices.contains(&self.text()) {
            self.refuse_alone(suggest::one_of(self.text(), choices));
        }
        self
    }

    pub fn within(self, range: RangeInclusive<i64>) -> Self {
        if self.number().is_some_and(|number| !range.contains(&number)) {
            self.refuse_alone(format!("use a number from {} to {}", range.start(), range.end()));
        }
        self
    }

    pub fn at_least(self, least: i64) -> Self {
        if self.number().is_some_and(|number| number < least) {
            self.refuse_alone(format!("use {least} or more"));
        }
        self
    }

    pub fn not_negative(self, keys: &[&str]) -> Self {
        for key in keys.iter() {
            self.get(key).at_least(0);
        }
        self
    }

    pub fn at_most_items(self, most: usize) -> Self {
        if self.count() > most {
            self.refuse(format!("has {} entries", self.count()), format!("keep it to {most}"));
        }
        self
    }

    pub fn at_most_bytes(self, most: usize) -> Self {
        if self.text().len() > most {
            self.refuse(format!("is {} bytes long", self.text().len()), format!("keep it to {most}"));
        }
        self
    }

    /// Gives the first of `keys` that is there.
    pub fn at_most_one_of(self, keys: &[&str]) -> Option<Self> {
        let is_there = |key: &&&str| self.node().and_then(|node| node.get(key)).is_some_and(|value| !value.is_null());
        let mut present = keys.iter().filter(is_there).map(|key| self.key(key).even_if_empty());
        let first = present.next()?;
        for other in present {
            other.forbidden_by(first);
        }
        Some(first)
    }

    pub fn exactly_one_of(self, keys: &[&str]) -> Self {
        let is_misspelt = || keys.iter().any(|key| self.judge().is_settled(&self.path().key(key)));
        if self.at_most_one_of(keys).is_none() && !is_misspelt() {
            self.refuse(format!("needs one of {}", keys.join(", ")), "add one");
        }
        self
    }

    /// No two items may have the same text under `key`. With no key, the items themselves are compared.
    pub fn unique_by(self, key: &str) -> Self {
        if self.count() > 1 {
            let fields = self.items().map(|item| if key.is_empty() { item } else { item.get(key) });
            Self::distinct(fields.filter(|field| !field.is_empty()).map(|field| (field.text(), field)));
        }
        self
    }

    /// Refuses each field whose identity an earlier one has.
    pub fn distinct<K: Hash + Eq>(fields: impl Iterator<Item = (K, Self)>) {
        let mut seen = FxHashSet::default();
        for (identity, field) in fields {
            if !seen.insert(identity) {
                field.refuse("repeats an earlier one", "remove or change one of them");
            }
        }
    }
}
