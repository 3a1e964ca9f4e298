//! The steps that make resources: ConfigMaps and Secrets, Helm charts, and exec functions.

mod behavior;
pub mod data;
pub mod env_file;
pub mod function;
pub mod helm;
pub mod workload_identity;

pub use behavior::{Behavior, Generated, add_generated};
