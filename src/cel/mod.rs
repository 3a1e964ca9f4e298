//! The Common Expression Language, with the libraries that Kubernetes adds to it.
//!
//! A [`Program`] is a parsed expression. An [`Evaluator`] runs one on any named [`Value`]s and gives a value back,
//! within a [`Budget`]. No types are checked, so what cannot be evaluated is a [`Failure`] and never a guess.
//! Only this folder sees the crate. It must not know what a CRD or a policy is: callers make the values.

mod cost;
mod evaluator;
mod library;
mod program;
#[cfg(test)]
mod tests;
mod value;

pub use cost::Budget;
pub use evaluator::{Evaluator, Failure};
pub use program::{Program, Shape, Unparsed};
pub use value::Value;
