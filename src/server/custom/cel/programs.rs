//! Parses and runs CEL. No other module but `values` and `cost` sees the crate.

use std::sync::{Arc, OnceLock};

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{Expr, LiteralValue};
use kube_cel::cel::extractors::This;
use kube_cel::cel::objects::OptionalValue;
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{Context, ExecutionError, FunctionContext, IdedExpr, Value};

use super::cost::{self, Bounds};
use super::values;
use crate::base::go::regex::Patterns;
use crate::base::memo::Once;
use crate::yaml::Node;

const LONGEST_RULE: usize = 16 << 10;
/// The parser's time and stack grow steeply with nesting.
const DEEPEST_BRACKETS: i32 = 16;
const MOST_OPERATORS: usize = 400;

#[derive(Default)]
pub struct Programs {
    parsed: Once<String, Option<Arc<IdedExpr>>>,
    functions: OnceLock<Context<'static>>,
}

/// `self` and `oldSelf`.
pub struct Subject {
    new: Value,
    old: Option<Value>,
    bounds: Bounds,
}

pub enum Answer {
    Holds,
    Fails,
    /// It reads a field that is not there, which the server refuses too.
    Lacks,
    Unknown,
}

/// What can be said of an expression without the types of its variables.
pub enum Outline {
    Malformed,
    Number,
    Text,
    /// A variable, or a field of one.
    Path {
        variable: String,
    },
    /// With the names that it reads, those of its loops and of libraries among them.
    Other {
        names: Vec<String>,
    },
}

fn is_too_large(text: &str) -> bool {
    let depths = text.bytes().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        Some(*depth)
    });
    let operators = text.bytes().filter(|byte| b".+-*/%<>!?[".contains(byte)).count();
    text.len() > LONGEST_RULE || depths.max() > Some(DEEPEST_BRACKETS) || operators > MOST_OPERATORS
}

fn parse(text: &str) -> Option<IdedExpr> {
    Parser::new().enable_optional_syntax(true).parse(text).ok()
}

pub fn outline(text: &str) -> Outline {
    if is_too_large(text) {
        return Outline::Other { names: vec![] };
    }
    // The crate takes the newer macros, such as `all` with two variables, for errors.
    let Some(mut parsed) = parse(text) else {
        return if text.contains('(') && text.contains(',') {
            Outline::Other { names: vec![] }
        } else {
            Outline::Malformed
        };
    };
    while let Expr::Select(select) = parsed.expr {
        parsed = *select.operand;
    }
    match parsed.expr {
        Expr::Ident(variable) => Outline::Path { variable },
        Expr::Literal(LiteralValue::Int(_) | LiteralValue::UInt(_) | LiteralValue::Double(_)) => Outline::Number,
        Expr::Literal(LiteralValue::String(_)) => Outline::Text,
        _ => Outline::Other { names: parsed.references().variables().into_iter().map(str::to_owned).collect() },
    }
}

impl Subject {
    pub fn new(value: &Node, old: Option<&Node>, schema: &Node, is_resource: bool) -> Self {
        let convert =
            |node| if is_resource { values::of_resource(node, schema) } else { values::of(node, Some(schema)) };
        Self { new: convert(value), old: old.map(convert), bounds: Bounds::of([value].into_iter().chain(old)) }
    }

    pub fn has_old(&self) -> bool {
        self.old.is_some()
    }
}

impl Programs {
    pub fn run(
        &self,
        text: &str,
        subject: &Subject,
        is_old_optional: bool,
        patterns: &Arc<Patterns>,
        budget: &mut u64,
    ) -> Answer {
        let compile = || (!is_too_large(text)).then(|| parse(text)).flatten().map(Arc::new);
        let Some(program) = self.parsed.get_or_make(text.to_owned(), compile) else { return Answer::Unknown };
        let Some(left) = cost::most_steps(&program, subject.bounds).and_then(|steps| budget.checked_sub(steps)) else {
            return Answer::Unknown;
        };
        *budget = left;
        let mut scope = self.functions.get_or_init(|| functions(patterns.clone())).new_inner_scope();
        scope.add_variable_from_value("self", subject.new.clone());
        match (subject.old.clone(), is_old_optional) {
            (old, true) => scope.add_variable_from_value(
                "oldSelf",
                Value::Opaque(Arc::new(old.map_or(OptionalValue::none(), OptionalValue::of))),
            ),
            (Some(old), false) => scope.add_variable_from_value("oldSelf", old),
            (None, false) => {}
        }
        match scope.resolve(&program) {
            Ok(Value::Bool(true)) => Answer::Holds,
            Ok(Value::Bool(false)) => Answer::Fails,
            // The crate stops a loop at an error, where CEL lets a later item settle `exists`.
            Err(ExecutionError::NoSuchKey(_)) if ![".exists(", ".?", "[?"].iter().any(|part| text.contains(part)) => {
                Answer::Lacks
            }
            _ => Answer::Unknown,
        }
    }
}

fn functions(patterns: Arc<Patterns>) -> Context<'static> {
    let mut context = Context::default().with_all();
    // The crate's own compiles the pattern at each call, and not as Go's. Its `size` counts bytes.
    context.add_function("matches", move |This(text): This<Arc<String>>, pattern: Arc<String>| {
        patterns.matches(&pattern, &text).ok_or_else(|| ExecutionError::function_error("matches", "unreadable pattern"))
    });
    context.add_function("size", size);
    context
}

/// It resolves its own argument, because the crate's helper would not say that a key is missing.
fn size(call: &FunctionContext<'_, '_>) -> Result<i64, ExecutionError> {
    let value = match (&call.this, call.args) {
        (Some(value), []) => value.clone(),
        (None, [argument]) => call.ptx.resolve(argument)?,
        _ => return Err(ExecutionError::NoSuchOverload),
    };
    match value {
        Value::String(text) => Ok(text.chars().count() as i64),
        Value::Bytes(bytes) => Ok(bytes.len() as i64),
        Value::List(items) => Ok(items.len() as i64),
        Value::Map(map) => Ok(map.map.len() as i64),
        _ => Err(ExecutionError::NoSuchOverload),
    }
}
