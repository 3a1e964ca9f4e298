//! One reason for which the API server would not take a resource.

use std::fmt;

use super::custom::StandIn;
use crate::yaml::{FieldPath, Node};

/// A field, what is wrong with it, and what would be accepted.
pub struct Refusal {
    pub path: FieldPath,
    pub problem: Problem,
    pub fix: String,
    /// Another field that takes part.
    pub because: Option<FieldPath>,
    /// False where the cluster may store the resource: in some of the releases in question, or under another CRD.
    pub is_certain: bool,
    pub basis: Basis,
    /// The schema that it follows from, unless that is the cluster's own.
    pub stand_in: Option<StandIn>,
}

/// What a refusal follows from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The field's name, whatever it holds.
    Key,
    Value,
    /// Other fields too, perhaps.
    Resource,
}

/// What is wrong with a field. It is printed after the field's name, as in `spec.replicas` + `must be a whole number`.
pub enum Problem {
    /// The field takes a string, and holds a value of the type that is named.
    NotAString(&'static str),
    /// The value, as a message may show it, has the right type and is not allowed.
    Value(String),
    Missing,
    /// A `resourceVersion`, which is right only while the server holds that version.
    LeftIn,
    Other(String),
}

/// What a field should have held.
#[derive(Clone, Copy)]
pub enum Wanted {
    AString,
    /// As in `a list`.
    Other(&'static str),
}

impl Problem {
    pub fn wrong_type(wanted: Wanted, found: &Node) -> Self {
        match wanted {
            Wanted::AString => Self::NotAString(found.type_name()),
            Wanted::Other(wanted) => Self::Other(format!("must be {wanted}, not {}", found.type_name())),
        }
    }
}

impl<T: Into<String>> From<T> for Problem {
    fn from(words: T) -> Self {
        Self::Other(words.into())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAString(found) => write!(f, "must be a string, not {found}"),
            Self::Value(shown) => write!(f, "cannot be {shown}"),
            Self::Missing => f.write_str("is required"),
            Self::LeftIn => {
                f.write_str("is left in, so the server refuses the apply unless it holds just that version")
            }
            Self::Other(words) => f.write_str(words),
        }
    }
}
