//! Changes to the user's files.

pub mod create;
pub mod edit;
mod fields;
mod glob;
pub mod localize;
pub mod migrate;
pub mod output;
mod pending;
pub mod starter;
mod turn;
mod unified;

pub use pending::Rewrite;
pub use turn::Turn;
