//! Changes to the user's files.

pub mod starter;
