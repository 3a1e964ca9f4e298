//! Runs the analyses over many builds, and gathers what they say.

pub mod changes;
pub mod check;
pub mod definitions;
mod identity;
pub mod listing;
mod loosened;
mod moves;
pub mod new_findings;
pub mod placement;
mod progress;
pub mod revision;
pub mod settings;
#[cfg(test)]
mod sight_tests;
pub mod staged;
mod unread;

pub use progress::Progress;
