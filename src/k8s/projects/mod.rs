//! The custom kinds of well-known projects: their scopes, and the facts of their schemas.
//!
//! `scripts/generate_project_schemas.py` writes the two tables. They are sorted text, and a shape is decoded only
//! when a resource has a kind that uses it.
//!
//! - `kinds.txt`: kind, group, version, scope, `status` if it has that subresource, shape, project and release.
//! - `shapes.txt`: a name, then an OpenAPI schema as JSON, in which each inner schema is the name of a shape.

use std::convert::Infallible;
use std::sync::LazyLock;

use serde_json::Value;

use super::sorted_table::rows;
use super::{Id, Scope};
use crate::base::memo::Memo;
use crate::base::source::Span;
use crate::yaml::{Node, json};

const KINDS: &str = include_str!("kinds.txt");
const SHAPES: &str = include_str!("shapes.txt");

/// One version of a project's kind.
#[derive(Clone, Copy)]
pub struct ProjectKind {
    /// As in `Certificate`.
    pub name: &'static str,
    /// As in `cert-manager.io`.
    pub group: &'static str,
    /// As in `v1`.
    pub version: &'static str,
    /// The repository whose CRD the facts are from.
    pub project: &'static str,
    /// The tag or commit of that repository.
    pub release: &'static str,
    pub(crate) scope: Scope,
    pub(crate) has_status_subresource: bool,
    shape: &'static str,
}

impl ProjectKind {
    /// Every version of every kind, sorted by name.
    pub fn all() -> impl Iterator<Item = Self> {
        static ALL: LazyLock<Vec<ProjectKind>> =
            LazyLock::new(|| KINDS.lines().filter_map(|line| ProjectKind::from_row(line.split_once(' ')?)).collect());
        ALL.iter().copied()
    }

    /// Every version of the kinds with this name, in any group.
    pub(crate) fn named(name: &str) -> impl Iterator<Item = Self> {
        rows(KINDS, name).filter_map(Self::from_row)
    }

    pub(crate) fn of(id: &Id) -> Option<Self> {
        Self::named(&id.kind).find(|kind| kind.group == id.group && kind.version == id.version)
    }

    fn from_row((name, row): (&'static str, &'static str)) -> Option<Self> {
        let mut words = row.split(' ');
        Some(Self {
            name,
            group: words.next()?,
            version: words.next()?,
            scope: Scope::named(words.next()?),
            has_status_subresource: words.next()? == "status",
            shape: words.next()?,
            project: words.next()?,
            release: words.next()?,
        })
    }

    /// As the `openAPIV3Schema` of a CRD.
    pub(crate) fn schema(&self) -> Node {
        shape(self.shape)
    }
}

/// Each is decoded once, and shared by all that hold it.
fn shape(name: &str) -> Node {
    static DECODED: LazyLock<Memo<String, Node>> = LazyLock::new(Memo::default);
    let Ok(decoded) = DECODED.get_or_make(name.to_owned(), || Ok::<_, Infallible>(decode(name)));
    decoded
}

fn decode(name: &str) -> Node {
    let keywords = rows(SHAPES, name).find_map(|(_, row)| serde_json::from_str(row).ok());
    let keywords: serde_json::Map<_, _> = keywords.expect("a test decodes every shape");
    let values = keywords.iter().map(|(keyword, value)| match keyword.as_str() {
        "properties" | "items" | "additionalProperties" | "allOf" | "anyOf" | "oneOf" | "not" => {
            (keyword, with_shapes(value))
        }
        _ => (keyword, json::from_value(value)),
    });
    Node::map_of(values, Span::NONE)
}

/// `value` with each name in it replaced by that shape.
fn with_shapes(value: &Value) -> Node {
    match value {
        Value::String(name) => shape(name),
        Value::Array(names) => Node::list(names.iter().map(with_shapes).collect(), Span::NONE),
        Value::Object(names) => Node::map_of(names.iter().map(|(key, name)| (key, with_shapes(name))), Span::NONE),
        other => json::from_value(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_is_found_and_decodes() {
        assert_eq!(ProjectKind::all().count(), KINDS.lines().count());
        for kind in ProjectKind::all() {
            let versions: Vec<_> = ProjectKind::named(kind.name).filter(|other| other.group == kind.group).collect();
            assert_eq!(versions.iter().filter(|other| other.version == kind.version).count(), 1, "{}", kind.name);
            assert!(versions.iter().all(|other| other.scope == kind.scope), "{}", kind.name);
            assert_eq!(kind.schema().text_at(&["type"]), "object", "{}", kind.name);
        }
    }

    #[test]
    fn the_tables_hold_no_prose_and_no_rules() {
        for line in SHAPES.lines() {
            let schema = shape(line.split(' ').next().unwrap());
            for keyword in ["description", "title", "example", "x-kubernetes-validations"] {
                assert!(schema.get(keyword).is_none(), "{line}");
            }
        }
    }
}
