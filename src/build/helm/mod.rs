//! The helm program.

mod chart;
pub mod earlier;
mod output;
pub mod values;
