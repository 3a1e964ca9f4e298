//! Runs the analyses over many builds, and gathers what they say.

pub mod check;
pub mod definitions;
pub mod placement;
