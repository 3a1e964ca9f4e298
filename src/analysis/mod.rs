//! What can be said of a finished rendering. Nothing here reads a file.
//!
//! Each analysis is a plain function from renderings to data, and `report` prints that. `cluster_view` and
//! `exposure` hold what several of them need. They must not know how builds are found, or what git or `render.yaml`
//! say.

mod accounts;
pub mod admission;
pub mod check;
pub mod cluster_view;
pub mod diff;
pub mod explain;
pub mod exposure;
pub mod unseen;
