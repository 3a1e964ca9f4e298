//! Changes to the user's files.
//!
//! A command changes trees, and collects the new texts in a `Rewrite`, which is a file system too, so a build can
//! try it. Only with a `Turn` is it written, whole or not at all. No other layer changes a file that the user
//! wrote.

pub mod create;
pub mod edit;
pub mod localize;
pub mod migrate;
pub mod output;
mod pending;
pub mod starter;
mod turn;
mod unified;

pub use pending::Rewrite;
pub use turn::Turn;
