//! `or` and `orValue` as the server has them, and the crate does not: the second value is evaluated only if it is
//! needed, and a first one that is no optional is the result.

use cel_runtime::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue};
use cel_runtime::common::types::{CelBool, CelOptional, DYN_TYPE};
use cel_runtime::common::value::CowVal;
use cel_runtime::parser::{Macro, MacroExprHelper};
use cel_runtime::{Env, IdedExpr};

use super::{Declared, Result};

/// No expression can spell these.
const FIRST: &str = "@optional";
pub const IS_NONE: &str = "@isNone";
pub const UNWRAPPED: &str = "@unwrapped";

pub fn declare(environment: &mut Env) -> Declared {
    for (name, unwraps) in [("or", false), ("orValue", true)] {
        environment.add_macro(Macro::receiver(name, 1, move |helper, first, arguments| {
            Ok(first.take().zip(arguments.pop()).map(|(first, second)| choice(helper, first, second, unwraps)))
        }))?;
    }
    environment.add_overload(IS_NONE, IS_NONE, vec![DYN_TYPE], is_none)?;
    environment.add_overload(UNWRAPPED, UNWRAPPED, vec![DYN_TYPE], unwrapped)
}

fn is_none<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    let optional = arguments[0].as_ref().downcast_ref::<CelOptional<'_>>();
    Ok(CowVal::owned(CelBool::from(optional.is_some_and(|optional| optional.option().is_none()))))
}

fn unwrapped<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    let inner = arguments[0].as_ref().downcast_ref::<CelOptional<'_>>().and_then(CelOptional::option);
    Ok(inner.map(|inner| CowVal::Owned(inner.clone_as_boxed())).unwrap_or_else(|| arguments.remove(0)))
}

/// `@isNone(first) ? second : first`, in a loop of no turns that gives `first` a name.
fn choice(helper: &mut MacroExprHelper<'_>, first: IdedExpr, second: IdedExpr, unwraps: bool) -> IdedExpr {
    let mut made = |expression| helper.next_expr(expression);
    let call = |name: &str, args| Expr::Call(CallExpr { func_name: name.to_owned(), target: None, args });
    let named = made(Expr::Ident(FIRST.to_owned()));
    let test = made(call(IS_NONE, vec![named.clone()]));
    let present = if unwraps { made(call(UNWRAPPED, vec![named.clone()])) } else { named.clone() };
    let binding = ComprehensionExpr {
        iter_range: made(Expr::List(ListExpr::new(vec![]))),
        iter_var: "#unused".to_owned(),
        iter_var2: None,
        accu_var: FIRST.to_owned(),
        accu_init: first,
        loop_cond: made(Expr::Literal(LiteralValue::Boolean(false.into()))),
        loop_step: named,
        result: made(call("_?_:_", vec![test, second, present])),
    };
    made(Expr::Comprehension(Box::new(binding)))
}
