//! `or` and `orValue`, which the server evaluates lazily and the crate does not.

use cel_runtime::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue};
use cel_runtime::parser::{Macro, MacroExprHelper};
use cel_runtime::{Env, IdedExpr};

use super::Declared;

/// No expression can spell it.
const FIRST: &str = "@optional";

pub fn declare(environment: &mut Env) -> Declared {
    for (name, unwraps) in [("or", false), ("orValue", true)] {
        environment.add_macro(Macro::receiver(name, 1, move |helper, first, arguments| {
            if cannot_fail(&arguments[0].expr) {
                return Ok(None);
            }
            Ok(first.take().zip(arguments.pop()).map(|(first, second)| choice(helper, first, second, unwraps)))
        }))?;
    }
    Ok(())
}

fn cannot_fail(expression: &Expr) -> bool {
    match expression {
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        other => matches!(other, Expr::Literal(_)),
    }
}

/// `first.hasValue() ? first : second`, in a loop of no turns that gives `first` a name.
fn choice(helper: &mut MacroExprHelper<'_>, first: IdedExpr, second: IdedExpr, unwraps: bool) -> IdedExpr {
    let mut made = |expression| helper.next_expr(expression);
    let named = made(Expr::Ident(FIRST.to_owned()));
    let call = |name: &str, target: Option<&IdedExpr>, args| {
        Expr::Call(CallExpr { func_name: name.to_owned(), target: target.cloned().map(Box::new), args })
    };
    let test = made(call("hasValue", Some(&named), vec![]));
    let present = if unwraps { made(call("value", Some(&named), vec![])) } else { named.clone() };
    let binding = ComprehensionExpr {
        iter_range: made(Expr::List(ListExpr::new(vec![]))),
        iter_var: "#unused".to_owned(),
        iter_var2: None,
        accu_var: FIRST.to_owned(),
        accu_init: first,
        loop_cond: made(Expr::Literal(LiteralValue::Boolean(false.into()))),
        loop_step: named,
        result: made(call("_?_:_", None, vec![test, present, second])),
    };
    made(Expr::Comprehension(Box::new(binding)))
}
