//! The steps that make resources: ConfigMaps and Secrets, Helm charts, and exec functions.
//!
//! Each gives resources with a `Behavior`, and `behavior` puts them into the build. A generator does not know what
//! else the build holds, unless it is a function that is handed all of it.

mod behavior;
pub mod data;
pub mod env_file;
pub mod function;
pub mod helm;
pub mod workload_identity;

pub use behavior::{Behavior, Generated, add_generated};
