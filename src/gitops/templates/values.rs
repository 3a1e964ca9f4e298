//! The values that templates work on, as Go holds and prints them.

use std::sync::Arc;

use gotmpl::{Result, Value};

use crate::base::source::Span;
use crate::yaml::Node;

/// Data reaches a template through JSON, so each of its numbers is a float.
pub fn as_data(value: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Nil,
        Json::Bool(truth) => Value::Bool(*truth),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => string(text),
        Json::Array(items) => list(items.iter().map(as_data)),
        Json::Object(entries) => map(entries.iter().map(|(key, value)| (key.as_str(), as_data(value)))),
    }
}

/// For writing it as JSON or YAML.
pub fn as_node(value: &Value) -> Node {
    match value {
        Value::Nil => Node::null(Span::NONE),
        Value::String(text) => Node::string(&**text, Span::NONE),
        Value::List(items) => Node::list(items.iter().map(as_node).collect(), Span::NONE),
        Value::Map(entries) => Node::map_of(entries.iter().map(|(key, value)| (&**key, as_node(value))), Span::NONE),
        other => Node::plain(other.to_string(), Span::NONE),
    }
}

/// As Go's `%v` writes it.
pub fn printed(value: &Value) -> String {
    match value {
        Value::Float(number) => printed_float(*number),
        Value::List(items) => format!("[{}]", items.iter().map(printed).collect::<Vec<_>>().join(" ")),
        Value::Map(entries) => {
            let pairs: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{}", printed(value))).collect();
            format!("map[{}]", pairs.join(" "))
        }
        other => other.to_string(),
    }
}

/// From a million up, and below a ten-thousandth, Go writes an exponent of at least two digits.
fn printed_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// What an action prints for the one value that it is given.
pub fn for_printing(arguments: &[Value]) -> Result<Value> {
    Ok(match arguments {
        [value @ (Value::Float(_) | Value::List(_) | Value::Map(_))] => string(printed(value)),
        _ => arguments.first().cloned().unwrap_or(Value::Nil),
    })
}

pub fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::List(items.into_iter().collect())
}

pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::Map(Arc::new(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()))
}
