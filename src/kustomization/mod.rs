//! A kustomization and the configuration files that it names, as types. Nothing here changes a resource.
//!
//! `reader` gives typed access with an error at the line of each fault, and each other file decodes one group of
//! fields with it. `named_inputs` lists all that a kustomization reads, without building it. `form` edits one that
//! is not decoded yet.

mod configurations;
mod crds;
pub mod final_replacements;
pub mod form;
pub mod generators;
pub mod helm;
mod model;
mod named_inputs;
pub mod patches;
pub mod plugins;
mod reader;
pub mod replacements;
mod selector;
pub mod transformers;
pub mod vars;

pub use configurations::Configurations;
pub use model::{FIELDS, Kustomization, OpenApi};
pub use named_inputs::NamedInput;
pub use reader::{Fields, Pairs, Reader, glob, invalid, read_document};
