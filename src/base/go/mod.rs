//! Notations that Kubernetes, kustomize and the controllers take from Go's standard library.
//!
//! Users write these for programs in Go, so they must mean here what they mean there. Nothing in this folder
//! knows which field a text came from.

pub mod duration;
pub mod glob;
pub mod regex;
pub mod versions;
