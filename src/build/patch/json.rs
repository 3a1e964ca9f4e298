//! JSON patch (RFC 6902), applied to our own tree so that untouched values keep their spans.

use super::pointer::{DeadEnd, Pointer, Use};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::resource::{Cause, Resource, labelled};
use crate::yaml::{FieldPath, Node, Step};

/// One entry of a JSON patch.
pub struct Operation {
    action: Action,
    pub path: Pointer,
    pub span: Span,
}

#[derive(Clone)]
enum Action {
    Add(Node),
    Remove,
    Replace(Node),
    Move(Pointer),
    Copy(Pointer),
    Test(Node),
}

const NAMES: [&str; 6] = ["add", "remove", "replace", "move", "copy", "test"];

fn malformed(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::InvalidPatch, span, message)
}

impl Operation {
    pub fn read(entry: &Node) -> Result<Self> {
        let span = entry.span;
        let name = entry.get("op").ok_or_else(|| {
            malformed(span, "a JSON patch operation needs `op`")
                .hint("write it like `{op: replace, path: /spec/replicas, value: 2}`")
        })?;
        let pointer = |key: &str| {
            let node = entry.get(key).ok_or_else(|| malformed(span, format!("`{}` needs `{key}`", name.text())))?;
            let pointer = node.as_string().and_then(Pointer::parse);
            pointer.ok_or_else(|| malformed(node.span, format!("`{key}` must be a path that starts with /")))
        };
        let value = || entry.get("value").cloned().unwrap_or_else(|| Node::null(span));
        let action = match name.text() {
            "add" => Action::Add(value()),
            "remove" => Action::Remove,
            "replace" => Action::Replace(value()),
            "move" => Action::Move(pointer("from")?),
            "copy" => Action::Copy(pointer("from")?),
            "test" => Action::Test(value()),
            other => {
                return Err(
                    malformed(name.span, format!("unknown operation \"{other}\"")).hint(suggest::one_of(other, &NAMES))
                );
            }
        };
        Ok(Self { action, path: pointer("path")?, span })
    }

    pub fn is_test(&self) -> bool {
        matches!(self.action, Action::Test(_))
    }

    /// Whether it may have more to do on a second run, though what it did the first time still stands.
    pub fn sweeps(&self) -> bool {
        matches!(self.action, Action::Remove) && self.path.has_wildcard()
    }

    pub fn apply(&self, resource: &mut Resource, cause: Cause) -> Result<()> {
        let Some((holder, document, path)) = self.path.enter_text(resource.body()) else {
            return self.apply_to_fields(resource, cause);
        };
        if matches!(self.action, Action::Move(_) | Action::Copy(_)) {
            return Err(self.failure(resource, "`move` and `copy` cannot write into the YAML that a string holds"));
        }
        let inner = Self { action: self.action.clone(), path, span: self.span };
        resource.edit_text(&holder, document, cause, |document| {
            inner.start_missing_list(document)?;
            inner.apply_to_fields(document, cause)
        })
    }

    /// A settings file leaves out an empty list, and each of several overlays may be the first to add to it.
    fn start_missing_list(&self, document: &mut Resource) -> Result<()> {
        let list = if matches!(self.action, Action::Add(_)) { self.path.list_to_append_to() } else { None };
        for path in list.and_then(|list| list.resolve(document.body(), Use::Overwrite).ok()).unwrap_or_default() {
            if document.body().at(&path).is_none_or(Node::is_null) {
                document.put(&path, Node::list(vec![], self.span))?;
            }
        }
        Ok(())
    }

    fn apply_to_fields(&self, resource: &mut Resource, cause: Cause) -> Result<()> {
        match &self.action {
            Action::Add(value) => self.write(resource, value, Use::Insert, cause),
            Action::Replace(value) => self.write(resource, value, Use::Overwrite, cause),
            Action::Remove => {
                for path in self.resolve(&self.path, resource, Use::Remove)?.iter().rev() {
                    let removed = resource.remove(path, self.span, cause);
                    removed.ok_or_else(|| self.failure(resource, "a JSON patch cannot remove the whole resource"))?;
                }
                Ok(())
            }
            Action::Move(from) | Action::Copy(from) => {
                let [source] = &self.resolve(from, resource, Use::Read)?[..] else {
                    return Err(self.failure(resource, &format!("{} must name exactly one value", from.text)));
                };
                let mut value = Node { span: self.span, ..resource.body().closest(source).clone() };
                if resource.conceals(source, &value) {
                    value.for_each_mut(&mut |node| node.secret = true);
                }
                if matches!(self.action, Action::Move(_)) {
                    resource.remove(source, self.span, cause);
                }
                self.write(resource, &value, Use::Insert, cause)
            }
            Action::Test(expected) => self.test(resource, expected),
        }
    }

    fn write(&self, resource: &mut Resource, value: &Node, intent: Use, cause: Cause) -> Result<()> {
        for path in self.resolve(&self.path, resource, intent)?.iter().rev() {
            match path.split_last() {
                Some((Step::Index(index), list)) if intent == Use::Insert => {
                    resource.insert(list, *index, value.clone(), cause)?
                }
                _ => resource.set(path, value.clone(), cause)?,
            }
        }
        Ok(())
    }

    fn test(&self, resource: &Resource, expected: &Node) -> Result<()> {
        for path in self.resolve(&self.path, resource, Use::Overwrite)? {
            let found = resource.body().at(&path);
            if found.map_or(!expected.is_null(), |found| found != expected) {
                let shown = found.map_or("absent".to_owned(), |found| resource.show(&path, found));
                let failure = self.failure(resource, &format!("the test failed: {} is {shown}", self.path.text));
                return Err(failure.related(resource.body().closest(&path).span, "the value is here"));
            }
        }
        Ok(())
    }

    fn resolve(&self, pointer: &Pointer, resource: &Resource, intent: Use) -> Result<Vec<FieldPath>> {
        pointer.resolve(resource.body(), intent).map_err(|DeadEnd { reached, token }| {
            let holder = resource.body().closest(&reached);
            let place = if reached.is_empty() {
                "the resource".to_owned()
            } else {
                labelled(resource.body(), &reached).to_string()
            };
            let (cause, hint) = match (holder.as_list(), holder.as_map()) {
                (Some(items), _) => (
                    format!("{place} has no item {token}"),
                    format!("its length is {}; name an item by its position from 0, or as [name=...]", items.len()),
                ),
                (_, Some(map)) => (
                    format!("{place} has no \"{token}\""),
                    suggest::did_you_mean(&token, map.entries().iter().map(|(key, _)| key.as_str())).unwrap_or_else(
                        || {
                            "a strategic-merge patch adds missing parents, and removes with `null` whatever is there"
                                .to_owned()
                        },
                    ),
                ),
                _ => (format!("{place} is {}", holder.type_name()), "replace that value as a whole".to_owned()),
            };
            self.failure(resource, &format!("cannot reach {}: {cause}", pointer.text)).hint(hint)
        })
    }

    fn failure(&self, resource: &Resource, cause: &str) -> Diagnostic {
        Diagnostic::error(RuleName::PatchFailed, self.span, format!("{}: {cause}", resource.id()))
            .about(resource.id(), "")
    }
}
