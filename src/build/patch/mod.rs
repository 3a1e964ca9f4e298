//! Applies one patch to one resource. Choosing the resources is `transform::patches`' job.

pub mod json;
mod list_merge;
pub mod pointer;
pub mod strategic;
mod tidy;

pub use list_merge::identity;
