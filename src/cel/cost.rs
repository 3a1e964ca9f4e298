//! An upper bound on the work of an expression. The crate counts only the turns of loops, and one call can take
//! any time or memory, so a costly expression is never started.

use cel_runtime::IdedExpr;
use cel_runtime::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::bounds::{Bounds, Sizes};
use super::library::optionals::IS_NONE;
use super::program::{literal_text, pattern_of};
use super::{Program, Value};

/// The steps that are left. The bound is loose, and 300 million are a second or two.
pub struct Budget {
    left: u64,
    for_one_expression: u64,
}

impl Budget {
    /// For the rules about one resource.
    pub fn for_rules_of_schema() -> Self {
        Self { left: 300_000_000, for_one_expression: u64::MAX }
    }

    /// For all of a cluster, since one policy may meet every resource in it.
    pub fn for_policies() -> Self {
        Self { left: 100_000_000, for_one_expression: 5_000_000 }
    }

    /// What each resource adds to that.
    pub fn add_share(&mut self) {
        self.left += 2_000_000;
    }

    /// False, and nothing is spent, if the work has no bound or exceeds what is left.
    pub(super) fn spend_on(&mut self, program: &Program, bindings: &[(&str, &Value)]) -> bool {
        let read = bindings.iter().filter(|(name, _)| program.reads(name));
        let (variables, sizes) = read.map(|(name, value)| ((*name, value.sizes().whole), value.sizes())).unzip();
        let steps = Estimator { variables, sizes }.estimate(&program.expression).map(|(steps, _)| steps);
        let steps = steps.filter(|steps| *steps <= self.left.min(self.for_one_expression));
        self.left -= steps.unwrap_or(0);
        steps.is_some()
    }
}

struct Estimator<'a> {
    variables: Vec<(&'a str, Bounds)>,
    sizes: Vec<&'a Sizes>,
}

const SCALAR: Bounds = Bounds::SCALAR;
/// The steps for a pattern that the expression works out, and that may be another each time.
const COMPILING: u64 = 5_000;

impl<'a> Estimator<'a> {
    /// The steps that it takes, and the bounds of its result.
    fn estimate(&mut self, expression: &'a IdedExpr) -> Option<(u64, Bounds)> {
        Some(match &expression.expr {
            Expr::Struct(_) | Expr::Unspecified => return None,
            Expr::Literal(LiteralValue::String(text)) => (1, Bounds::of_text(text.inner().len() as u64)),
            Expr::Literal(LiteralValue::Bytes(bytes)) => (1, Bounds::of_text(bytes.inner().len() as u64)),
            Expr::Literal(_) => (1, SCALAR),
            Expr::Ident(name) => {
                (1, self.variables.iter().rfind(|(known, _)| known == name).map_or(SCALAR, |(_, bounds)| *bounds))
            }
            Expr::Select(select) if select.test => (self.estimate(&select.operand)?.0.saturating_add(1), SCALAR),
            Expr::Select(select) => self.field(&select.operand, &select.field)?,
            Expr::List(list) => self.collection(list.elements.iter().collect())?,
            Expr::Map(map) => {
                let pair = |entry: &'a EntryExpr| {
                    if let EntryExpr::MapEntry(pair) = entry { Some([&pair.key, &pair.value]) } else { None }
                };
                let parts = map.entries.iter().map(|entry| pair(&entry.expr)).collect::<Option<Vec<_>>>()?.concat();
                let (steps, bounds) = self.collection(parts)?;
                (steps, Bounds { has_new_map: !map.entries.is_empty(), ..bounds })
            }
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(each) => self.comprehension(each)?,
        })
    }

    /// It is no larger than the largest value that the inputs have under that key.
    fn field(&mut self, holder: &'a IdedExpr, key: &str) -> Option<(u64, Bounds)> {
        let (steps, holder) = self.estimate(holder)?;
        let of_inputs = || self.sizes.iter().filter_map(|sizes| sizes.of_field(key)).fold(SCALAR, Bounds::or);
        let bounds = if holder.has_new_map { holder.part() } else { of_inputs() };
        Some((steps.saturating_add(bounds.weight), bounds))
    }

    fn call(&mut self, call: &'a CallExpr) -> Option<(u64, Bounds)> {
        match (call.func_name.as_str(), &call.args[..]) {
            ("format", _) if !call.target.as_deref().is_none_or(is_bounded_format) => return None,
            ("_?._" | "_[_]" | "_[?_]", [holder, key]) if let Some(key) = literal_text(key) => {
                return self.field(holder, key);
            }
            _ => {}
        }
        let parts = call.target.as_deref().into_iter().chain(&call.args).map(|part| self.estimate(part));
        let (steps, arguments): (Vec<_>, Vec<_>) = parts.collect::<Option<_>>()?;
        let (own, bounds) = call_cost(&call.func_name, &arguments)?;
        let for_pattern = if pattern_of(call).is_some_and(|own| literal_text(own).is_none()) { COMPILING } else { 0 };
        Some((steps.into_iter().chain([for_pattern]).fold(own, u64::saturating_add), bounds))
    }

    fn comprehension(&mut self, each: &'a ComprehensionExpr) -> Option<(u64, Bounds)> {
        let ((for_range, range), (for_start, start)) =
            (self.estimate(&each.iter_range)?, self.estimate(&each.accu_init)?);
        // Macros that only give a name to a value are loops with no turns.
        let is_empty = matches!(&each.iter_range.expr, Expr::List(list) if list.elements.is_empty());
        let turns = if is_empty { 0 } else { range.count.max(1) };
        let outer = self.variables.len();
        self.variables.push((&each.accu_var, start));
        self.variables.extend(each.iter_var2.iter().chain([&each.iter_var]).map(|name| (name.as_str(), range.part())));
        let (for_turn, added) = self.estimate(&each.loop_step)?;
        self.variables.truncate(outer);
        let gathered = match each.accu_init.expr {
            _ if is_empty => start,
            Expr::List(_) | Expr::Map(_) => Bounds {
                count: added.count.max(1).saturating_mul(turns),
                weight: added.weight.saturating_mul(turns),
                ..added
            },
            _ => SCALAR,
        };
        self.variables.push((&each.accu_var, gathered));
        let (for_result, result) = self.estimate(&each.result)?;
        self.variables.pop();
        let steps = [for_range, range.weight, for_start, gathered.weight, for_result, result.weight];
        Some((steps.into_iter().fold(for_turn.saturating_mul(turns), u64::saturating_add), result))
    }

    fn collection(&mut self, parts: Vec<&'a IdedExpr>) -> Option<(u64, Bounds)> {
        parts.into_iter().try_fold((1, SCALAR), |(sum, whole): (u64, Bounds), part| {
            let (steps, bounds) = self.estimate(part)?;
            Some((sum.saturating_add(steps).saturating_add(bounds.weight), whole.holding(bounds)))
        })
    }
}

/// A precision such as `%.70000f` is the length of the result.
fn is_bounded_format(pattern: &IdedExpr) -> bool {
    let has_short_precision = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count() <= 2;
    literal_text(pattern).is_some_and(|text| text.split("%.").skip(1).all(has_short_precision))
}

fn call_cost(function: &str, arguments: &[Bounds]) -> Option<(u64, Bounds)> {
    let all = arguments.iter().copied().fold(SCALAR, Bounds::beside);
    let sum = |part: fn(&Bounds) -> u64| arguments.iter().map(part).fold(0, u64::saturating_add);
    let pieces = Bounds { count: all.text, weight: all.text.saturating_add(all.weight), ..all };
    let result = match function {
        // Its size is a number that the rule works out.
        "range" | "repeat" => return None,
        "_+_" => Bounds { count: sum(|bounds| bounds.count), text: sum(|bounds| bounds.text), ..all },
        "_?_:_" => arguments.iter().copied().fold(SCALAR, Bounds::or),
        "_[_]" | "_[?_]" | "first" | "last" | "min" | "max" => all.part(),
        "split" | "findAll" => pieces,
        "getQuery" => Bounds { inner_count: all.text, has_new_map: true, ..pieces },
        "cel.@mapInsert" => Bounds { has_new_map: true, ..all.holding(all) },
        "replace" => Bounds::of_text(all.text.saturating_mul(arguments.get(2).map_or(1, |new| new.text.max(1) + 1))),
        "join" | "format" => Bounds::of_text(all.text.saturating_mul(all.weight).saturating_mul(2)),
        "flatten" => Bounds { count: all.weight, ..all },
        "encode" | "quote" | "getEscapedPath" => Bounds::of_text(all.text.saturating_mul(3)),
        "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_" | "@in" | "size" | "matches"
        | "startsWith" | "endsWith" | "contains" | "hasValue" | IS_NONE => SCALAR,
        _ => all,
    };
    let compares_all_pairs = matches!(function, "contains" | "intersects" | "equivalent" | "distinct");
    let reading = if compares_all_pairs { all.weight.saturating_mul(all.count.max(1)) } else { all.weight };
    Some((reading.saturating_add(result.weight), result))
}
