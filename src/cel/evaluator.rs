//! Runs programs.

use std::sync::{Arc, OnceLock};

use cel_runtime::Context;
use cel_runtime::common::value::CowVal;
use cel_runtime::context::VariableResolver;

use super::failure::{TOO_COSTLY, UNSUPPORTED};
use super::fields::Failed;
use super::notes::{self, Notes};
use super::{Budget, Failure, Program, Value, library};
use crate::base::go::regex::Patterns;
use crate::base::limits;
use crate::yaml::FieldPath;

/// Compiles each pattern once in a run.
#[derive(Default)]
pub struct Evaluator {
    functions: OnceLock<Context<'static, 'static>>,
    pub patterns: Arc<Patterns>,
}

/// What a program gave, and what it read last.
pub struct Outcome {
    pub result: Result<Value, Failure>,
    notes: Notes,
}

struct Bindings<'a>(&'a [(&'a str, &'a Value)]);

impl VariableResolver for Bindings<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        let (_, value) = self.0.iter().find(|(name, _)| *name == variable)?;
        if let Some(unknown) = Failed::of(&*value.inner) {
            notes::asked_for(unknown);
            return None;
        }
        Some(CowVal::Borrowed(&*value.inner))
    }
}

impl Outcome {
    /// The last few fields that it read from maps that have a place. A loop ends at the item that decides it.
    pub fn last_reads(&self) -> impl DoubleEndedIterator<Item = FieldPath> {
        self.notes.reads()
    }
}

impl Evaluator {
    pub fn run(&self, program: &Program, bindings: &[(&str, &Value)], budget: &mut Budget) -> Outcome {
        if !budget.spend_on(program, bindings) {
            return Outcome { result: Err(TOO_COSTLY), notes: Notes::default() };
        }
        let bindings = Bindings(bindings);
        let mut scope = self.functions.get_or_init(|| library::context(&self.patterns)).new_inner_scope();
        scope.set_variable_resolver(&bindings);
        let (result, mut notes) = notes::during(|| cel_runtime::Value::resolve_val(&program.expression, &scope));
        let result = match (result, notes.used.take()) {
            (_, Some(unknown)) => Err(unknown),
            (Ok(value), _) => library::detached(value.as_ref(), limits::NESTING).map(Value::of).ok_or(UNSUPPORTED),
            // Of two errors, the crate gives one. The unknown value might have made the other harmless.
            (Err(error), _) => Err(notes.asked_for.take().unwrap_or_else(|| error.into())),
        };
        Outcome { result, notes }
    }
}
