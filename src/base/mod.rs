//! What every other layer needs: spans, diagnostics, limits and a few small helpers.
//!
//! Errors are `Diagnostic`s with a `Span`, and become `Finding`s when their lines are needed. Nothing here knows
//! YAML or Kubernetes, or reads a file.

pub mod credentials;
pub mod diagnostic;
pub mod digest;
pub mod finding;
pub mod go;
pub mod groups;
pub mod limits;
pub mod made;
pub mod memo;
pub mod parallel;
pub mod path_map;
pub mod paths;
pub mod provisos;
pub mod rule_name;
pub mod secrets;
pub mod sequence_diff;
pub mod source;
mod span;
pub mod suggest;
