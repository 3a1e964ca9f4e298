//! A patch's `target`, or a replacement's `select`: which resources a step applies to.

use super::kustomize_view::KustomizeView;
use super::{Resource, ResourceSet};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::regex::{self, Regex};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::k8s::LabelSelector;
use crate::yaml::Text;
use std::sync::Arc;

/// An anchored regular expression. Empty text matches anything.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub text: Text,
    /// Only for text that needs more than comparing with its `|`-separated names.
    regex: Option<Arc<Regex>>,
}

impl Pattern {
    pub fn new(text: &str, span: Span) -> Result<Self> {
        let is_plain =
            text == "^$" || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_:/.|".contains(&byte));
        let regex = (!is_plain).then(|| regex::compile(&format!("^(?:{text})$"))).transpose().map_err(|error| {
            Diagnostic::error(RuleName::InvalidField, span, format!("\"{text}\" is not a regular expression: {error}"))
                .hint("names are matched as anchored regular expressions; write `.*` for any text")
        })?;
        Ok(Self { text: text.into(), regex: regex.map(Arc::new) })
    }

    pub fn matches(&self, found: &str) -> bool {
        let same = |name: &str| {
            let mut found = found.chars();
            name.chars().all(|wanted| found.next().is_some_and(|c| wanted == c || wanted == '.'))
                && found.next().is_none()
        };
        match &self.regex {
            Some(regex) => regex.is_match(found),
            None if self.text == "^$" => found.is_empty(),
            None => self.text.is_empty() || self.text.split('|').any(same),
        }
    }

    /// The only text that this matches.
    pub fn exact(&self) -> Option<&str> {
        (self.regex.is_none() && !self.text.is_empty() && !self.text.contains(['.', '|', '^'])).then_some(&self.text)
    }

    /// Whether it is written as one resource's name.
    pub fn is_literal_name(&self) -> bool {
        !self.text.is_empty()
            && self.text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b':' | b'-'))
    }
}

/// The tests that a resource must pass for a step to apply to it.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub group: Pattern,
    pub version: Pattern,
    pub kind: Pattern,
    pub name: Pattern,
    pub namespace: Pattern,
    pub labels: LabelSelector,
    pub annotations: LabelSelector,
    /// Tested after matches are counted, so it is left to the caller.
    pub fields: LabelSelector,
    pub span: Span,
}

impl Selector {
    /// At least the resources that this can match.
    pub fn candidates(&self, set: &ResourceSet) -> Vec<usize> {
        match (self.name.exact(), self.labels.required_pairs().next()) {
            (None, Some((key, value))) => set.with_label(key, value),
            (name, _) => set.candidates(name, self.kind.exact()),
        }
    }

    /// The targets of a patch, which may go by their first name or their current one.
    pub fn select(&self, set: &ResourceSet) -> Vec<usize> {
        let mut found = match self.namespace.exact() {
            Some(namespace) if self.name.exact().is_some() || self.labels.is_empty() => {
                set.named_and_placed(self.name.exact(), namespace)
            }
            _ => self.candidates(set),
        };
        found.retain(|&at| {
            let resource = set.get(at);
            let (id, (_, first_name, first_namespace)) = (resource.id(), resource.first_identity());
            self.matches_type(resource, &id.kind)
                && (self.namespace.matches(id.effective_namespace()) || self.namespace.matches(first_namespace))
                && (self.name.matches(&id.name) || self.name.matches(first_name))
                && self.matches_metadata(resource)
        });
        found
    }

    /// Whether any one identity of `resource` matches, as a replacement requires.
    pub fn matches_an_identity(&self, resource: &Resource) -> bool {
        let id = resource.id();
        let earlier = resource.naming.earlier.iter().map(|id| (&id.kind, &id.name, &id.namespace));
        earlier.chain([(&id.kind, &id.name, &id.namespace)]).any(|(kind, name, namespace)| {
            self.matches_type(resource, kind) && self.name.matches(name) && self.namespace.matches(namespace)
        })
    }

    fn matches_type(&self, resource: &Resource, kind: &str) -> bool {
        self.kind.matches(kind)
            && self.group.matches(&resource.id().group)
            && self.version.matches(&resource.id().version)
    }

    pub fn matches_metadata(&self, resource: &Resource) -> bool {
        let passes =
            |tests: &LabelSelector, key| tests.is_empty() || tests.match_map(resource.body().dig(&["metadata", key]));
        passes(&self.labels, "labels") && passes(&self.annotations, "annotations")
    }

    /// Whether `@` replaces its name.
    pub fn can_be_aimed(&self) -> bool {
        !self.name.is_literal_name()
    }

    pub fn names_an_identity(&self) -> bool {
        [&self.group, &self.version, &self.kind, &self.name, &self.namespace].iter().any(|part| !part.text.is_empty())
    }

    /// What was asked for, to follow "no".
    pub fn describe(&self) -> String {
        let mut text = if self.kind.text.is_empty() { "resource".to_owned() } else { self.kind.text.to_string() };
        let parts = [("named", &self.name), ("in namespace", &self.namespace), ("of version", &self.version)];
        for (words, part) in parts.into_iter().chain([("in group", &self.group)]) {
            if !part.text.is_empty() && part.text != "^$" {
                text += &format!(" {words} \"{}\"", part.text);
            }
        }
        if !(self.labels.is_empty() && self.annotations.is_empty()) {
            text += " with these labels and annotations";
        }
        text
    }
}

impl ResourceSet {
    /// A hint with the resources that come closest to a kind and name that matched nothing.
    pub fn nearest(&self, kind: &str, name: &str) -> String {
        // A hint must not cost a comparison with every resource of a fleet.
        const MOST_COMPARED: usize = 500;
        let pool = [self.candidates(Some(name), None), self.candidates(None, Some(kind)), self.positions()];
        let pool =
            pool.iter().find(|pool| !pool.is_empty()).map_or(&[][..], |pool| &pool[..pool.len().min(MOST_COMPARED)]);
        let describe = |&at: &usize| {
            let id = self.get(at).id();
            if id.name == name && id.kind == kind {
                format!("{} ({})", id.in_full(), id.api_version())
            } else {
                id.to_string()
            }
        };
        let known: Vec<_> = pool.iter().map(describe).collect();
        match suggest::nearest(&format!("{kind}/{name}"), known.iter().map(String::as_str), 3) {
            nearest if nearest.is_empty() => "there are no resources at this point".to_owned(),
            nearest => format!("the nearest candidates are {}", nearest.join(", ")),
        }
    }
}
