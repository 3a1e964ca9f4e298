//! Reads a kustomization and the files it names. Each transformer reads its own entries with a `Reader`.

mod configurations;
mod crds;
mod model;
mod reader;
mod selector;

pub use configurations::{Configurations, field_specs};
pub use model::Kustomization;
pub use reader::{Fields, Pairs, Reader, invalid};
pub use selector::{patch_target, selector};
