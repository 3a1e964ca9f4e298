//! Runs the analyses over many builds, and gathers what they say.
//!
//! A search gives the builds. For a revision, `Sides` pairs them with the old ones and keeps those that a changed
//! path can reach. Each is rendered and analysed in parallel, and `identity` says when two findings are one. Every
//! report has its secrets hidden before it leaves. Nothing here prints.

pub mod changes;
mod charts;
pub mod check;
mod counterparts;
pub mod fetch;
mod gaps;
mod identity;
pub mod images;
pub mod listing;
mod loosened;
mod moves;
pub mod new_findings;
pub mod placement;
mod progress;
mod pruning;
mod removed;
mod renames;
pub mod revision;
pub mod settings;
#[cfg(test)]
mod sight_tests;
pub mod staged;
mod unlisted;
mod unread;

pub use progress::Progress;
