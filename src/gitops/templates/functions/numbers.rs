//! Arithmetic and conversions. These take any type, and what is no number counts as zero.

use gotmpl::Value::{Bool, Float, Int, String as Text};
use gotmpl::{Result, TemplateError, Value};

use super::{Budget, ensure_room};
use crate::gitops::templates::values::list;

pub const NAMES: &str = "add add1 atoi div float64 int int64 max min mod mul sub until";

pub fn call(name: &str, arguments: &[Value], _: &Budget) -> Result<Option<Value>> {
    let integers = || arguments.iter().map(integer);
    Ok(Some(match (name, arguments) {
        ("int" | "int64", [value]) => Int(integer(value)),
        ("atoi", [Text(text)]) => Int(text.parse().unwrap_or(0)),
        ("float64", [Text(text)]) => Float(text.parse().unwrap_or(0.0)),
        ("float64", [value]) => Float(value.as_float().unwrap_or(integer(value) as f64)),
        ("add", _) => Int(integers().fold(0, i64::wrapping_add)),
        ("add1", [value]) => Int(integer(value).wrapping_add(1)),
        ("sub", [from, amount]) => Int(integer(from).wrapping_sub(integer(amount))),
        ("mul", [_, ..]) => Int(integers().fold(1, i64::wrapping_mul)),
        ("div" | "mod", [_, by]) if integer(by) == 0 => {
            return Err(TemplateError::Exec(format!("`{name}` divides by zero")));
        }
        ("div", [whole, by]) => Int(integer(whole).wrapping_div(integer(by))),
        ("mod", [whole, by]) => Int(integer(whole).wrapping_rem(integer(by))),
        ("max", _) => return Ok(integers().max().map(Int)),
        ("min", _) => return Ok(integers().min().map(Int)),
        ("until", [Int(end)]) => {
            ensure_room(usize::try_from(end.unsigned_abs()).unwrap_or(usize::MAX), 1)?;
            list((0..end.abs()).map(|step| Int(step * end.signum())))
        }
        _ => return Ok(None),
    }))
}

fn integer(value: &Value) -> i64 {
    match value {
        Bool(truth) => i64::from(*truth),
        Float(number) => *number as i64,
        Text(text) => written_integer(text).unwrap_or(0),
        _ => value.as_int().unwrap_or(0),
    }
}

/// As in Go's source, where a leading zero means octal. Zeros after a point are passed over.
fn written_integer(text: &str) -> Option<i64> {
    let is_zeros = |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit == b'0');
    let whole = text.rsplit_once('.').filter(|(_, fraction)| is_zeros(fraction)).map_or(text, |(whole, _)| whole);
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole).to_lowercase();
    let mut prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)].into_iter();
    let (digits, radix) = prefixes.find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))?;
    let size = i64::from_str_radix(digits, radix).ok()?;
    Some(if whole.starts_with('-') { size.wrapping_neg() } else { size })
}
