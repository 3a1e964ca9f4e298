//! Typed access to configuration, with an error at the line of whatever does not fit.

use std::cell::RefCell;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::go::glob::{Dialect, Glob};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Spanned, Text, parse};

/// Keys with their values as strings.
pub type Pairs = Vec<(Text, Node)>;

/// Whether an unknown field is an error, or only a warning.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    /// For a kustomization file.
    Strict,
    /// For most files that it names, where kustomize ignores unknown fields and reads numbers as text.
    Lenient { warnings: &'a RefCell<Vec<Diagnostic>> },
}

/// A map whose keys have been checked. As in kustomize, their case does not matter.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub reader: Reader<'a>,
    pub node: &'a Node,
}

pub fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::InvalidField, span, message)
}

/// A pattern that the user wrote at `span`.
pub fn glob(pattern: &str, dialect: Dialect, span: Span) -> Result<Glob> {
    Glob::new(pattern, dialect).map_err(|cause| invalid(span, format!("\"{pattern}\" is no valid pattern: {cause}")))
}

fn wrong_type(what: &str, wanted: &str, found: &Node) -> Diagnostic {
    invalid(found.span, format!("{what} must be {wanted}, not {}", found.type_name()))
}

/// The configuration file that `reference` names, with the booleans of YAML 1.1.
pub fn read_document(loader: &Loader, from: &Directory, reference: &Spanned) -> Result<Node> {
    let mut document = parse::document(&*loader.skimming().source(from, reference)?)?;
    document.read_as_yaml_1_1();
    Ok(document)
}

impl<'a> Reader<'a> {
    /// `what` names the map in messages.
    pub fn fields(self, node: &'a Node, what: &str, known: &[&str]) -> Result<Fields<'a>> {
        if !node.is_map() && !node.is_null() {
            return Err(wrong_type(what, "a map", node).hint(format!("its fields are: {}", known.join(", "))));
        }
        let mut seen: Vec<(&str, Span)> = vec![];
        for (key, value) in node.entries() {
            let Some(name) = known.iter().find(|name| name.eq_ignore_ascii_case(key)) else {
                let (message, hint) = (format!("unknown field \"{key}\" in {what}"), suggest::one_of(key, known));
                let Self::Lenient { warnings } = self else {
                    return Err(Diagnostic::error(RuleName::UnknownField, value.span, message).hint(hint));
                };
                let ignored = Diagnostic::warning(RuleName::UnknownField, value.span, message + " is ignored");
                warnings.borrow_mut().push(ignored.hint(hint));
                continue;
            };
            if let Some((_, first)) = seen.iter().find(|(earlier, _)| earlier == name) {
                let message = format!("the key \"{key}\" is repeated; case does not matter here");
                return Err(
                    Diagnostic::error(RuleName::RepeatedKey, value.span, message).related(*first, "first set here")
                );
            }
            seen.push((name, value.span));
        }
        Ok(Fields { reader: self, node })
    }

    fn as_string(self, what: &str, node: &Node) -> Result<Node> {
        match node.as_scalar() {
            Some(_) if node.as_string().is_some() => Ok(node.clone()),
            Some(_) if node.is_null() || matches!(self, Self::Lenient { .. }) => {
                Ok(Node::string(node.text(), node.span))
            }
            Some(_) => Err(wrong_type(what, "a string", node).hint("put it in quotes")),
            None => Err(wrong_type(what, "a string", node)),
        }
    }
}

impl<'a> Fields<'a> {
    pub fn span(self) -> Span {
        self.node.span
    }

    /// A null counts as absent.
    pub fn get(self, key: &str) -> Option<&'a Node> {
        let entry = self.node.entries().iter().find(|(found, _)| found.eq_ignore_ascii_case(key));
        entry.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// An empty string counts as absent.
    pub fn string(self, key: &str) -> Result<Option<Spanned>> {
        Ok(Some(self.text(key)?).filter(|text| text.given().is_some()))
    }

    /// Empty if the field is absent.
    pub fn text(self, key: &str) -> Result<Spanned> {
        let Some(node) = self.get(key) else { return Ok(Spanned::new("", self.span())) };
        Ok(Spanned::new(self.reader.as_string(&format!("`{key}`"), node)?.text(), node.span))
    }

    pub fn required(self, key: &str) -> Result<Spanned> {
        self.string(key)?.ok_or_else(|| self.lacks(key))
    }

    /// One of `choices`, or the first if the field is absent.
    pub fn choice(self, key: &str, choices: &[&'static str]) -> Result<&'static str> {
        let Some(value) = self.string(key)? else { return Ok(choices[0]) };
        choices.iter().copied().find(|choice| *choice == value.text()).ok_or_else(|| {
            invalid(value.span, format!("`{key}` cannot be \"{}\"", value.text()))
                .hint(suggest::one_of(value.text(), choices))
        })
    }

    pub fn flag(self, key: &str) -> Result<Spanned<bool>> {
        self.scalar(key, "true or false", Node::as_boolean)
    }

    pub fn integer(self, key: &str) -> Result<Spanned<i64>> {
        self.scalar(key, "a whole number", Node::as_integer)
    }

    fn scalar<T: Default>(self, key: &str, wanted: &str, read: fn(&Node) -> Option<T>) -> Result<Spanned<T>> {
        let Some(node) = self.get(key) else { return Ok(Spanned { value: T::default(), span: self.span() }) };
        let value = read(node).ok_or_else(|| wrong_type(&format!("`{key}`"), wanted, node))?;
        Ok(Spanned { value, span: node.span })
    }

    pub fn list(self, key: &str) -> Result<&'a [Node]> {
        let Some(node) = self.get(key) else { return Ok(&[]) };
        node.as_list().ok_or_else(|| wrong_type(&format!("`{key}`"), "a list", node).hint("start each entry with `- `"))
    }

    pub fn strings(self, key: &str) -> Result<Vec<Spanned>> {
        let items = self.list(key)?;
        let what = if items.is_empty() { String::new() } else { format!("each entry of `{key}`") };
        items.iter().map(|item| Ok(Spanned::new(self.reader.as_string(&what, item)?.text(), item.span))).collect()
    }

    pub fn pairs(self, key: &str) -> Result<Pairs> {
        let Some(node) = self.get(key) else { return Ok(vec![]) };
        let map = node.as_map().ok_or_else(|| wrong_type(&format!("`{key}`"), "a map", node))?;
        let pair =
            |(name, value): &(Text, Node)| Ok((name.clone(), self.reader.as_string(&format!("`{name}`"), value)?));
        map.entries().iter().map(pair).collect()
    }

    pub fn map(self, key: &str, known: &[&str]) -> Result<Option<Self>> {
        self.get(key).map(|node| self.reader.fields(node, &format!("`{key}`"), known)).transpose()
    }

    pub fn required_map(self, key: &str, known: &[&str]) -> Result<Self> {
        self.map(key, known)?.ok_or_else(|| self.lacks(key))
    }

    pub fn lacks(self, key: &str) -> Diagnostic {
        invalid(self.span(), format!("`{key}` is required here"))
    }

    /// Reads each map in the list under `key`.
    pub fn each<T>(self, key: &str, known: &[&str], mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let items = self.list(key)?;
        let what = if items.is_empty() { String::new() } else { format!("an entry of `{key}`") };
        items.iter().map(|item| read(self.reader.fields(item, &what, known)?)).collect()
    }
}
