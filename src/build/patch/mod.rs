//! Applies one patch to one resource. Choosing the resources is `transform::patches`' job.
//!
//! Both kinds of patch work on our own tree, so that untouched values keep their spans, and both log each write.
//! They must not look at any other resource.

pub mod json;
mod list_merge;
pub mod pointer;
mod replaced_list;
pub mod strategic;
mod tidy;

pub use list_merge::identity;
