//! What can be said of a finished rendering. Nothing here reads a file.

pub mod check;
pub mod cluster_view;
pub mod diff;
pub mod explain;
pub mod exposure;
pub mod unseen;
