//! A parsed expression, and what can be said of it without running it.

use std::sync::{Arc, LazyLock};

use cel_runtime::IdedExpr;
use cel_runtime::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};

use super::library;
use crate::base::memo::Once;

const LONGEST_TEXT: usize = 16 << 10;

/// The parser's time and stack grow steeply with nesting.
const DEEPEST_BRACKETS: i32 = 16;

const MOST_OPERATORS: usize = 400;

/// An expression whose syntax is right.
pub struct Program {
    pub(super) expression: IdedExpr,
    variables: Vec<String>,
}

/// Why a text gives no program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unparsed {
    Malformed,
    /// It was not tried, and may be right.
    TooLarge,
}

impl Program {
    /// Each text is parsed once in a run.
    pub fn of(text: &str) -> Result<Arc<Self>, Unparsed> {
        static PARSED: LazyLock<Once<String, Result<Arc<Program>, Unparsed>>> = LazyLock::new(Once::default);
        PARSED.get_or_make(text.to_owned(), || Self::parse(text).map(Arc::new))
    }

    fn parse(text: &str) -> Result<Self, Unparsed> {
        if is_too_large(text) {
            return Err(Unparsed::TooLarge);
        }
        let parser = library::environment().parser().enable_ident_escape_syntax(true);
        let expression = parser.parse(text).map_err(|errors| {
            // The server's parser goes deeper. The crate tells this error from the others by its words alone.
            let is_too_deep = errors.errors.iter().any(|error| error.msg.contains("Recursion limit"));
            if is_too_deep { Unparsed::TooLarge } else { Unparsed::Malformed }
        })?;
        let mut variables: Vec<_> = expression.references().variables().into_iter().map(str::to_owned).collect();
        variables.sort_unstable();
        Ok(Self { expression, variables })
    }

    /// Whether it reads a name that it does not bind itself.
    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|name| name == variable)
    }

    /// The fields that it selects directly from `variable`, in the order in which they are written.
    pub fn fields_of(&self, variable: &str) -> Vec<&str> {
        let (mut unvisited, mut fields) = (vec![&self.expression], vec![]);
        while let Some(part) = unvisited.pop() {
            match &part.expr {
                Expr::Select(select) if matches!(&select.operand.expr, Expr::Ident(name) if name == variable) => {
                    fields.push(select.field.as_str());
                }
                Expr::Call(call)
                    if let [holder, key] = &call.args[..]
                        && call.func_name == "_?._"
                        && matches!(&holder.expr, Expr::Ident(name) if name == variable) =>
                {
                    fields.extend(literal_text(key));
                }
                // Inside, the name stands for an item.
                Expr::Comprehension(each)
                    if each.iter_var == variable || each.iter_var2.as_deref() == Some(variable) =>
                {
                    unvisited.push(&each.iter_range);
                }
                other => unvisited.extend(parts_of(other).into_iter().rev()),
            }
        }
        fields
    }
}

pub(super) fn literal_text(expression: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &expression.expr { Some(text.inner()) } else { None }
}

/// The regular expression that a call takes, if it takes one.
pub(super) fn pattern_of(call: &CallExpr) -> Option<&IdedExpr> {
    match call.func_name.as_str() {
        "matches" => call.args.last(),
        "find" | "findAll" => call.args.first(),
        _ => None,
    }
}

fn parts_of(expression: &Expr) -> Vec<&IdedExpr> {
    fn of_entry(entry: &EntryExpr) -> Vec<&IdedExpr> {
        match entry {
            EntryExpr::MapEntry(pair) => vec![&pair.key, &pair.value],
            EntryExpr::StructField(field) => vec![&field.value],
        }
    }
    match expression {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(each) => vec![&each.iter_range, &each.accu_init, &each.loop_step, &each.result],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(|entry| of_entry(&entry.expr)).collect(),
        Expr::Struct(object) => object.entries.iter().flat_map(|entry| of_entry(&entry.expr)).collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => vec![],
    }
}

fn is_too_large(text: &str) -> bool {
    let depths = text.bytes().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        Some(*depth)
    });
    let operators = text.bytes().filter(|byte| b".+-*/%<>!?[".contains(byte)).count();
    text.len() > LONGEST_TEXT || depths.max() > Some(DEEPEST_BRACKETS) || operators > MOST_OPERATORS
}
