//! Secret text that has gone where no mark can follow it: into a key, a name, or the settings of another build.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use serde_json::Value;

pub const MASK: &str = "(hidden)";
/// Shorter text is part of too many words to be looked for inside them.
pub const SHORTEST_PART: usize = 6;

/// The texts that no report of this run may show.
#[derive(Default)]
pub struct Secrets(RwLock<Known>);

#[derive(Default)]
struct Known {
    texts: BTreeSet<String>,
    finder: Option<Arc<AhoCorasick>>,
}

impl Secrets {
    /// Adds `text` as it is written, quoted and encoded.
    pub fn add(&self, text: &str) {
        let quoted = Value::from(text).to_string();
        let encoded = (text.len() >= SHORTEST_PART).then(|| base64::prelude::BASE64_STANDARD.encode(text));
        let forms = [text.to_owned(), quoted[1..quoted.len() - 1].to_owned()].into_iter().chain(encoded);
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for form in forms.filter(|form| !form.trim().is_empty()) {
            if known.texts.insert(form) {
                known.finder = None;
            }
        }
    }

    fn finder(&self) -> Option<Arc<AhoCorasick>> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if known.texts.is_empty() || known.finder.is_some() {
            return known.finder.clone();
        }
        drop(known);
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&known.texts);
        known.finder = Some(Arc::new(finder.expect("the limits on input are far below those of the automaton")));
        known.finder.clone()
    }

    /// A short secret is masked only where it is a whole word.
    fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(finder) = self.finder().filter(|finder| finder.is_match(text)) else { return text.into() };
        let mut masked = String::new();
        finder.replace_all_with(text, &mut masked, |found, secret, masked| {
            let is_word = !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric);
            masked.push_str(if is_word || secret.len() >= SHORTEST_PART { MASK } else { secret });
            true
        });
        masked.into()
    }
}

/// A report, or a part of one. Each implementation names every field, so that a new one is not forgotten.
/// Paths of files are left as they are: they are the user's own, and a tool has to find them.
pub trait Conceal {
    fn conceal(&mut self, secrets: &Secrets);

    fn concealed(mut self, secrets: &Secrets) -> Self
    where
        Self: Sized,
    {
        // Nearly every run has none, and the values of a large diff would be copied for nothing.
        if secrets.finder().is_some() {
            self.conceal(secrets);
        }
        self
    }
}

impl Conceal for String {
    fn conceal(&mut self, secrets: &Secrets) {
        if let Cow::Owned(masked) = secrets.masked(self) {
            *self = masked;
        }
    }
}

impl<T: Conceal> Conceal for Option<T> {
    fn conceal(&mut self, secrets: &Secrets) {
        for inner in self.iter_mut() {
            inner.conceal(secrets);
        }
    }
}

impl<T: Conceal> Conceal for Vec<T> {
    fn conceal(&mut self, secrets: &Secrets) {
        for item in self.iter_mut() {
            item.conceal(secrets);
        }
    }
}

impl<A: Conceal, B: Conceal> Conceal for (A, B) {
    fn conceal(&mut self, secrets: &Secrets) {
        self.0.conceal(secrets);
        self.1.conceal(secrets);
    }
}

impl<T: Conceal + Ord> Conceal for BTreeSet<T> {
    fn conceal(&mut self, secrets: &Secrets) {
        *self = std::mem::take(self).into_iter().map(|item| item.concealed(secrets)).collect();
    }
}

impl Conceal for Value {
    fn conceal(&mut self, secrets: &Secrets) {
        match self {
            Self::String(text) => text.conceal(secrets),
            Self::Array(items) => items.conceal(secrets),
            Self::Object(entries) => {
                *entries = std::mem::take(entries).into_iter().map(|entry| entry.concealed(secrets)).collect();
            }
            _ => {}
        }
    }
}

/// Implements [`Conceal`] for a struct, from the fields that may hold secret text and those that cannot.
macro_rules! conceal_fields {
    ($name:ty { $($hidden:ident),* ; $($public:ident),* }) => {
        impl $crate::base::secrets::Conceal for $name {
            fn conceal(&mut self, secrets: &$crate::base::secrets::Secrets) {
                let Self { $($hidden,)* $($public: _,)* } = self;
                $($crate::base::secrets::Conceal::conceal($hidden, secrets);)*
            }
        }
    };
}
pub(crate) use conceal_fields;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        let secrets = Secrets::default();
        for text in ["pin", "a\"quote"].iter() {
            secrets.add(text);
        }
        assert_eq!(secrets.masked(r#"data.pin of a spinner, xa\"quotex"#), "data.(hidden) of a spinner, x(hidden)x");
    }
}
