//! Changes to the user's files.

pub mod output;
pub mod starter;
