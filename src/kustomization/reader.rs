//! Typed access to configuration, with an error at the line of whatever does not fit.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::base::suggest;
use crate::build::options::Options;
use crate::vfs::loader::{Directory, Loader};
use crate::yaml::{Node, Text, parse};
use std::cell::RefCell;

/// Keys with their values as strings.
pub type Pairs = Vec<(Text, Node)>;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub loader: &'a Loader,
    /// Where the paths in the configuration start.
    pub directory: &'a Directory,
    pub options: &'a Options,
    pub warnings: &'a RefCell<Vec<Diagnostic>>,
    /// Outside the kustomization file itself, kustomize ignores unknown fields and reads numbers as text.
    pub lenient: bool,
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

fn wrong_type(what: &str, wanted: &str, found: &Node) -> Diagnostic {
    invalid(found.span, format!("{what} must be {wanted}, not {}", found.type_name()))
}

impl<'a> Reader<'a> {
    pub fn lenient(self) -> Self {
        Self { lenient: true, ..self }
    }

    pub fn warn(self, warning: Diagnostic) {
        self.warnings.borrow_mut().push(warning);
    }

    /// `what` names the map in messages.
    pub fn fields(self, node: &'a Node, what: &str, known: &[&str]) -> Result<Fields<'a>> {
        if node.as_map().is_none() && !node.is_null() {
            return Err(wrong_type(what, "a map", node).hint(format!("its fields are: {}", known.join(", "))));
        }
        let mut seen: Vec<(&str, Span)> = vec![];
        for (key, value) in node.entries() {
            let Some(name) = known.iter().find(|name| name.eq_ignore_ascii_case(key)) else {
                let (message, hint) = (format!("unknown field \"{key}\" in {what}"), suggest::one_of(key, known));
                if !self.lenient {
                    return Err(Diagnostic::error(RuleName::UnknownField, value.span, message).hint(hint));
                }
                self.warn(Diagnostic::warning(RuleName::UnknownField, value.span, message + " is ignored").hint(hint));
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

    /// The configuration file that `reference` names.
    pub fn document(self, reference: &Node) -> Result<Node> {
        let mut document = parse::document(&*self.loader.source(self.directory, reference)?)?;
        document.read_as_yaml_1_1();
        Ok(document)
    }

    fn as_string(self, what: &str, node: &Node) -> Result<Node> {
        match node.as_scalar() {
            Some(_) if node.as_string().is_some() => Ok(node.clone()),
            Some(_) if node.is_null() || self.lenient => Ok(Node::string(node.text(), node.span)),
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
    pub fn string(self, key: &str) -> Result<Option<Node>> {
        let value = self.get(key).map(|node| self.reader.as_string(&format!("`{key}`"), node)).transpose()?;
        Ok(value.filter(|value| !value.text().is_empty()))
    }

    pub fn text(self, key: &str) -> Result<Text> {
        Ok(self.string(key)?.map_or_else(Text::default, |value| value.text().into()))
    }

    pub fn required(self, key: &str) -> Result<Node> {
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

    pub fn flag(self, key: &str) -> Result<bool> {
        match self.get(key) {
            Some(node) if node.type_name() != "a boolean" => {
                Err(wrong_type(&format!("`{key}`"), "true or false", node))
            }
            node => Ok(node.is_some_and(Node::is_true)),
        }
    }

    pub fn integer(self, key: &str) -> Result<i64> {
        let read =
            |node: &Node| node.as_integer().ok_or_else(|| wrong_type(&format!("`{key}`"), "a whole number", node));
        self.get(key).map_or(Ok(0), read)
    }

    pub fn list(self, key: &str) -> Result<&'a [Node]> {
        let Some(node) = self.get(key) else { return Ok(&[]) };
        node.as_list().ok_or_else(|| wrong_type(&format!("`{key}`"), "a list", node).hint("start each entry with `- `"))
    }

    pub fn strings(self, key: &str) -> Result<Vec<Node>> {
        let what = format!("each entry of `{key}`");
        self.list(key)?.iter().map(|item| self.reader.as_string(&what, item)).collect()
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
