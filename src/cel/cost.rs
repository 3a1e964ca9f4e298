//! An upper bound on the work of an expression. The crate counts only the turns of loops, and one call can take
//! any time or memory, so a costly expression is never started.

use cel_runtime::IdedExpr;
use cel_runtime::common::ast::{ComprehensionExpr, EntryExpr, Expr, LiteralValue};

/// The steps that are left for the expressions about one resource.
pub struct Budget(u64);

impl Default for Budget {
    /// The bound is loose, and this is a second or two.
    fn default() -> Self {
        Self(300_000_000)
    }
}

impl Budget {
    /// Gives the bounds of the result. `None`, and nothing is spent, if the work has no bound or exceeds what is left.
    pub(super) fn spend_on<'a>(
        &mut self,
        expression: &'a IdedExpr,
        variables: Vec<(&'a str, Bounds)>,
    ) -> Option<Bounds> {
        let (steps, bounds) = Estimator { variables }.estimate(expression)?;
        self.0 = self.0.checked_sub(steps)?;
        Some(bounds)
    }
}

/// How many bytes of text cost as much to copy as one value.
const BYTES_PER_STEP: u64 = 64;

/// How large a value, or any part of it, can be.
#[derive(Clone, Copy, Default)]
pub struct Bounds {
    /// The items of one list or map.
    length: u64,
    /// The bytes of one string.
    text: u64,
    /// The steps that a copy of it takes.
    weight: u64,
}

impl Bounds {
    /// For a single value that holds so many bytes of text, or none.
    pub fn of_text(bytes: usize) -> Self {
        Self { length: 0, text: bytes as u64, weight: 1 + bytes as u64 / BYTES_PER_STEP }
    }

    /// For a list or map with so many items, given the bounds of all its keys and values.
    pub fn of_collection(length: usize, parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self { length: length as u64, text: 0, weight: 1 }, Self::beside)
    }

    /// For a map's key, which is no value of its own.
    pub fn of_key(key: &str) -> Self {
        Self { weight: 0, ..Self::of_text(key.len()) }
    }

    fn beside(self, other: Self) -> Self {
        Self {
            length: self.length.max(other.length),
            text: self.text.max(other.text),
            weight: self.weight.saturating_add(other.weight),
        }
    }
}

struct Estimator<'a> {
    variables: Vec<(&'a str, Bounds)>,
}

const SCALAR: Bounds = Bounds { length: 0, text: 32, weight: 1 };

impl<'a> Estimator<'a> {
    /// The steps that it takes, and the bounds of its result.
    fn estimate(&mut self, expression: &'a IdedExpr) -> Option<(u64, Bounds)> {
        Some(match &expression.expr {
            Expr::Struct(_) | Expr::Unspecified => return None,
            Expr::Literal(LiteralValue::String(text)) => (1, Bounds { text: text.inner().len() as u64, ..SCALAR }),
            Expr::Literal(_) => (1, SCALAR),
            Expr::Ident(name) => {
                (1, self.variables.iter().rfind(|(known, _)| known == name).map_or(SCALAR, |(_, bounds)| *bounds))
            }
            Expr::Select(select) => {
                let (steps, bounds) = self.estimate(&select.operand)?;
                if select.test {
                    (steps.saturating_add(1), SCALAR)
                } else {
                    (steps.saturating_add(bounds.weight), bounds)
                }
            }
            Expr::List(list) => self.collection(list.elements.iter().collect())?,
            Expr::Map(map) => {
                let pair = |entry: &'a EntryExpr| {
                    if let EntryExpr::MapEntry(pair) = entry { Some([&pair.key, &pair.value]) } else { None }
                };
                self.collection(
                    map.entries.iter().map(|entry| pair(&entry.expr)).collect::<Option<Vec<_>>>()?.concat(),
                )?
            }
            Expr::Call(call) if call.func_name == "format" && !call.target.as_deref().is_none_or(is_bounded_format) => {
                return None;
            }
            Expr::Call(call) => {
                let parts = call
                    .target
                    .as_deref()
                    .into_iter()
                    .chain(&call.args)
                    .map(|part| self.estimate(part))
                    .collect::<Option<Vec<_>>>()?;
                let (own, bounds) =
                    call_cost(&call.func_name, &parts.iter().map(|(_, bounds)| *bounds).collect::<Vec<_>>())?;
                (parts.iter().fold(own, |sum, (steps, _)| sum.saturating_add(*steps)), bounds)
            }
            Expr::Comprehension(each) => self.comprehension(each)?,
        })
    }

    fn comprehension(&mut self, each: &'a ComprehensionExpr) -> Option<(u64, Bounds)> {
        let ((for_range, range), (for_start, start)) =
            (self.estimate(&each.iter_range)?, self.estimate(&each.accu_init)?);
        let outer = self.variables.len();
        self.variables.push((&each.accu_var, start));
        self.variables.extend(each.iter_var2.iter().chain([&each.iter_var]).map(|name| (name.as_str(), range)));
        let (for_turn, added) = self.estimate(&each.loop_step)?;
        self.variables.truncate(outer);
        let gathered = match each.accu_init.expr {
            // Macros that only give a name to a value are loops with no turns.
            _ if range.length == 0 => start,
            Expr::List(_) | Expr::Map(_) => Bounds {
                length: range.length.max(added.length),
                text: added.text,
                weight: added.weight.saturating_mul(range.length),
            },
            _ => SCALAR,
        };
        self.variables.push((&each.accu_var, gathered));
        let (for_result, result) = self.estimate(&each.result)?;
        self.variables.pop();
        let for_turns = for_turn.saturating_add(gathered.weight).saturating_mul(range.length);
        Some(([for_range, for_start, for_result].into_iter().fold(for_turns, u64::saturating_add), result))
    }

    fn collection(&mut self, parts: Vec<&'a IdedExpr>) -> Option<(u64, Bounds)> {
        let empty = (1, Bounds { length: parts.len() as u64, ..SCALAR });
        parts.into_iter().try_fold(empty, |(sum, whole): (u64, Bounds), part| {
            let (steps, bounds) = self.estimate(part)?;
            Some((sum.saturating_add(steps).saturating_add(bounds.weight), whole.beside(bounds)))
        })
    }
}

/// A precision such as `%.70000f` is the length of the result.
fn is_bounded_format(pattern: &IdedExpr) -> bool {
    let Expr::Literal(LiteralValue::String(text)) = &pattern.expr else { return false };
    text.inner().split("%.").skip(1).all(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() <= 2)
}

fn call_cost(function: &str, arguments: &[Bounds]) -> Option<(u64, Bounds)> {
    let all = arguments.iter().copied().fold(SCALAR, Bounds::beside);
    let sum = |part: fn(&Bounds) -> u64| arguments.iter().map(part).fold(0, u64::saturating_add);
    let text = |bytes: u64| Bounds { length: 0, text: bytes, weight: 1 + bytes / BYTES_PER_STEP };
    let result = match function {
        // Its size is a number that the rule works out.
        "range" | "repeat" => return None,
        "_+_" => Bounds { length: sum(|bounds| bounds.length), text: sum(|bounds| bounds.text), ..all },
        "split" | "findAll" => Bounds { length: all.text, text: all.text, weight: all.text.saturating_add(all.weight) },
        "replace" => text(all.text.saturating_mul(all.text)),
        "join" | "format" => text(all.text.saturating_mul(all.weight).saturating_mul(2)),
        "flatten" => Bounds { length: all.weight, ..all },
        "encode" | "quote" => text(all.text.saturating_mul(2)),
        "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_" | "@in" | "size" | "matches"
        | "startsWith" | "endsWith" => SCALAR,
        _ => all,
    };
    let compares_all_pairs = matches!(function, "contains" | "intersects" | "equivalent" | "distinct");
    let reading = if compares_all_pairs { all.weight.saturating_mul(all.length.max(1)) } else { all.weight };
    Some((reading.saturating_add(result.weight), result))
}
