//! An upper bound on the work of a rule. The interpreter cannot be stopped, so a costly rule is never started.

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::{EntryExpr, Expr, LiteralValue};

use crate::yaml::Node;

/// The steps that the rules of one resource may take together. The bound is loose, and this is a second or two.
pub const BUDGET: u64 = 300_000_000;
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
    pub fn of<'a>(nodes: impl Iterator<Item = &'a Node>) -> Self {
        nodes.fold(Self::default(), |bounds, node| {
            let (inner, own) = (Self::of_children(node), node.as_scalar().map_or(0, str::len) as u64);
            let keys = node.entries().iter().map(|(key, _)| key.len() as u64).max().unwrap_or(0);
            Self {
                length: bounds.length.max(inner.length).max(node.children().count() as u64),
                text: bounds.text.max(inner.text).max(own).max(keys),
                weight: bounds.weight + inner.weight + 1 + own / BYTES_PER_STEP,
            }
        })
    }

    fn of_children(node: &Node) -> Self {
        let children: Vec<_> = node.children().collect();
        if children.is_empty() { Self::default() } else { Self::of(children.into_iter()) }
    }

    fn beside(self, other: Self) -> Self {
        Self {
            length: self.length.max(other.length),
            text: self.text.max(other.text),
            weight: self.weight.saturating_add(other.weight),
        }
    }
}

/// `None` for a rule that has no bound, or that the interpreter cannot run.
pub fn most_steps(program: &IdedExpr, subject: Bounds) -> Option<u64> {
    Some(Estimator { variables: vec![], subject }.estimate(program)?.0)
}

struct Estimator<'a> {
    variables: Vec<(&'a str, Bounds)>,
    subject: Bounds,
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
                (1, self.variables.iter().rfind(|(known, _)| known == name).map_or(self.subject, |(_, bounds)| *bounds))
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
            Expr::Comprehension(each) => {
                let ((before, range), (_, start)) = (self.estimate(&each.iter_range)?, self.estimate(&each.accu_init)?);
                self.variables.extend([(each.iter_var.as_str(), range), (each.accu_var.as_str(), start)]);
                let (steps, added) = self.estimate(&each.loop_step)?;
                self.variables.truncate(self.variables.len() - 2);
                let builds_a_list = matches!(each.accu_init.expr, Expr::List(_));
                let list = Bounds {
                    length: range.length.max(added.length),
                    text: added.text,
                    weight: added.weight.saturating_mul(range.length),
                };
                let result = if builds_a_list { list } else { SCALAR };
                (before.saturating_add(steps.saturating_add(result.weight).saturating_mul(range.length)), result)
            }
        })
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
