//! A YAML tree with spans: reading it, addressing it and printing it. Knows no Kubernetes.
//!
//! `parse` makes `Node`s, which share their children until they are written to. A `FieldPath` or a `Cursor`
//! addresses one. `emit` prints kustomize's bytes, and `splice` changes a user's text in place.

mod alignment;
mod cursor;
pub mod emit;
pub mod escapes;
mod extent;
pub mod json;
mod key_order;
mod map;
mod node;
pub mod parse;
mod path;
pub mod restyle;
pub mod scalar;
mod scalar_writer;
mod scan;
mod spanned;
pub mod splice;
pub mod stream;
mod syntax_error;

pub use alignment::Alignment;
pub use cursor::{Cursor, Trail};
pub use extent::Extent;
pub use map::Map;
pub use node::{Node, Style, Value};
pub use path::{FieldPath, Step, split_escaped};
pub use spanned::Spanned;

/// Most keys and values are short enough to be stored inline.
pub type Text = compact_str::CompactString;
