//! The names by which Flux's resources refer to each other, for the rules that follow them.
//!
//! `references` has the table of who names whom. `targets` tells whether a name leads to something in a cluster,
//! and `report` how sure we can be of one that does not.

mod references;
mod report;
mod targets;

pub use references::{Purpose, Reference, is_of_flux, references};
pub use report::report_missing;
pub use targets::Targets;
