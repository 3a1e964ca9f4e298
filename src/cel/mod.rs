//! The Common Expression Language, with the libraries that Kubernetes adds to it.
//!
//! A [`Program`] is a parsed expression. An [`Evaluator`] runs one on any named [`Value`]s and gives a value back,
//! within a [`Budget`]. A part of a value may be unknown, and what cannot be evaluated is a [`Failure`] and never a
//! guess. `compile` says what the server refuses before it runs anything. Only this folder sees the crate. It must
//! not know what a CRD or a policy is: callers make the values.

mod bounds;
mod compile;
mod cost;
mod evaluator;
mod failure;
mod fields;
mod library;
mod notes;
mod program;
#[cfg(test)]
mod tests;
mod value;

pub use compile::{Fault, Scope, Type, function_names};
pub use cost::Budget;
pub use evaluator::{Evaluator, Outcome};
pub use failure::{Failure, TOO_COSTLY};
pub use program::{Program, Unparsed};
pub use value::Value;
