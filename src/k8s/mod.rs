//! What we know about Kubernetes: identity, selectors, merge keys, scopes, and which fields to transform.
//!
//! Each fact has one home here, as a table or a small function over a `Node`. Scopes, selectors and forms of text
//! are the API server's. The tables of merge keys and field specs are kustomize's, and say so. Nothing here knows a
//! build, or reports a finding about one.

pub mod api;
pub mod argo;
mod custom;
pub mod custom_references;
mod data_entries;
pub mod default_specs;
mod field_spec;
pub mod flux;
pub mod formats;
mod id;
pub mod images;
mod kind_order;
mod label_selector;
mod merge_shape;
pub mod named_things;
#[rustfmt::skip]
mod openapi_tables;
mod plural;
pub mod pods;
mod projects;
pub mod quantity;
pub mod rbac;
pub mod references;
pub mod resource_names;
mod scope;
mod sorted_table;
pub mod syntax;
mod value_types;

pub use custom::CustomSchema;
pub use data_entries::{DataEntry, data_entries};
pub use field_spec::{FieldSpec, Gvk, Located};
pub use id::{Id, ObjectKey};
pub use kind_order::{DEFAULT_FIRST, DEFAULT_LAST, kind_rank};
pub use label_selector::{Label, LabelSelector};
pub use merge_shape::{MergeKey, Shape};
pub use plural::plural;
pub use projects::ProjectKind;
pub use scope::Scope;
pub use value_types::{holds_only_text, is_integer_or_string};

/// A field's name, the index of its type (or its items' type), and its merge keys if it is a merged list.
type Field = (&'static str, usize, Option<&'static [&'static str]>);
