//! Runs programs.

use std::sync::{Arc, OnceLock};

use cel_runtime::common::value::CowVal;
use cel_runtime::context::VariableResolver;
use cel_runtime::{Context, ExecutionError};

use super::{Budget, Program, Unparsed, Value, library};
use crate::base::go::regex::Patterns;
use crate::base::memo::Once;

/// Parses each text, and compiles each pattern, once in a run.
#[derive(Default)]
pub struct Evaluator {
    programs: Once<String, Result<Arc<Program>, Unparsed>>,
    functions: OnceLock<Context<'static, 'static>>,
    pub patterns: Arc<Patterns>,
}

/// Why a program gave no value.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// It reads a field or key that is not there. The server fails on that too.
    MissingField,
    /// It is too costly, or failed in a way that may be ours alone, such as a function that we lack.
    Unknown,
}

struct Bindings<'a>(&'a [(&'a str, &'a Value)]);

impl VariableResolver for Bindings<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        self.0.iter().find(|(name, _)| *name == variable).map(|(_, value)| CowVal::Borrowed(&*value.inner))
    }
}

impl Evaluator {
    pub fn program(&self, text: &str) -> Result<Arc<Program>, Unparsed> {
        self.programs.get_or_make(text.to_owned(), || Program::parse(text).map(Arc::new))
    }

    pub fn run(&self, program: &Program, bindings: &[(&str, &Value)], budget: &mut Budget) -> Result<Value, Failure> {
        let sizes = bindings.iter().map(|(name, value)| (*name, value.bounds)).collect();
        let bounds = budget.spend_on(&program.expression, sizes).ok_or(Failure::Unknown)?;
        let bindings = Bindings(bindings);
        let mut scope = self.functions.get_or_init(|| library::context(&self.patterns)).new_inner_scope();
        scope.set_variable_resolver(&bindings);
        match cel_runtime::Value::resolve_val(&program.expression, &scope) {
            Ok(value) => Ok(Value { inner: library::detached(value.as_ref()).ok_or(Failure::Unknown)?, bounds }),
            Err(ExecutionError::NoSuchKey(_)) => Err(Failure::MissingField),
            Err(_) => Err(Failure::Unknown),
        }
    }
}
