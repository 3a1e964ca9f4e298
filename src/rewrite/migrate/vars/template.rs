//! A string with vars in it, as fixed texts with slots between them.

use super::Kept;
use super::survey::{Survey, Usage, Value};
use crate::build::transform::vars::{self, Token};
use crate::yaml::{Node, Text, scalar};

/// The parts of one such string.
pub struct Template<'s> {
    /// One more than there are slots.
    pub texts: Vec<String>,
    pub slots: Vec<Slot<'s>>,
    /// Whether `$$` has become `$` in the texts, which a var that stays would go on doing itself.
    pub is_unescaped: bool,
}

/// The place of one var in a string, with the value that it has today.
pub struct Slot<'s> {
    pub name: Text,
    pub source: &'s Value,
    pub value: String,
}

impl Slot<'_> {
    pub fn placeholder(&self) -> String {
        placeholder(&self.name)
    }
}

/// What stands in a file for a value that a replacement fills in.
pub fn placeholder(name: &str) -> String {
    let mut word = String::new();
    for (c, previous) in name.chars().zip(format!(" {name}").chars()) {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            word.push('_');
        }
        word.push(if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' });
    }
    if scalar::looks_typed(&word) { word + "_VALUE" } else { word }
}

impl<'s> Template<'s> {
    pub fn of(text: &Node, usage: &Usage, survey: &'s Survey<'_>, kept: &Kept) -> Self {
        let is_unescaped = survey.values.keys().all(|name| !kept.contains_key(name));
        let (mut texts, mut slots, mut run) = (vec![], vec![], String::new());
        for token in vars::tokens(text.text()) {
            match token {
                Token::Text(text) => run += text,
                Token::Escape => run += if is_unescaped { "$" } else { "$$" },
                Token::Reference(name) => match survey.values.get(name) {
                    Some(source) if source.node.as_scalar().is_some() && !kept.contains_key(name) => {
                        slots.push(Slot { name: name.into(), source, value: vars::as_part(&source.node) });
                        texts.push(std::mem::take(&mut run));
                    }
                    _ => run += &format!("$({name})"),
                },
            }
        }
        texts.push(run);
        let template = Self { texts, slots, is_unescaped };
        // A field that two `varReference` entries name is expanded twice.
        let resolved = vars::as_part(&usage.resolved);
        if is_unescaped && *text == usage.settled && template.filled(&template.values()) != resolved {
            return Self { texts: vec![resolved], slots: vec![], is_unescaped };
        }
        template
    }

    /// The slot that is all there is.
    pub fn lone_slot(&self) -> Option<&Slot<'s>> {
        if self.texts == ["", ""] { self.slots.first() } else { None }
    }

    pub fn values(&self) -> Vec<String> {
        self.slots.iter().map(|slot| slot.value.clone()).collect()
    }

    pub fn filled(&self, contents: &[String]) -> String {
        let [before, _] = self.around(contents, self.slots.len());
        before
    }

    /// All that comes before a slot, and all that comes after it.
    pub fn around(&self, contents: &[String], slot: usize) -> [String; 2] {
        let before = (0..slot).flat_map(|at| [&*self.texts[at], &contents[at]]).chain([&*self.texts[slot]]);
        let after =
            (slot + 1..self.texts.len()).flat_map(|at| [&*self.texts[at], contents.get(at).map_or("", String::as_str)]);
        [before.collect(), after.collect()]
    }

    /// What each slot holds in `text`, if that has this form.
    pub fn contents_in(&self, text: &str) -> Option<Vec<String>> {
        let (mut rest, mut contents) = (text.strip_prefix(&self.texts[0])?, vec![]);
        for (at, (slot, next)) in self.slots.iter().zip(&self.texts[1..]).enumerate() {
            let likely = [slot.placeholder(), format!("$({})", slot.name), slot.value.clone()];
            let fits = |content: &&String| rest.strip_prefix(*content).is_some_and(|after| after.starts_with(next));
            let length = match at + 1 == self.slots.len() {
                true => rest.strip_suffix(next)?.len(),
                false => likely.iter().find(fits).map(String::len).or_else(|| rest.find(next))?,
            };
            contents.push(rest[..length].to_owned());
            rest = &rest[length + next.len()..];
        }
        rest.is_empty().then_some(contents)
    }
}
