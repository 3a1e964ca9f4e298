//! A value as a CEL rule sees it, typed by its schema.

use std::collections::HashMap;
use std::sync::Arc;

use kube_cel::cel::Value;

use crate::base::go::duration;
use crate::k8s::syntax;
use crate::server::custom::{EMBEDDED, is_on};
use crate::yaml::Node;
use crate::yaml::scalar::Resolved;

const RESERVED_WORDS: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// Rules see a resource's type and name whatever its schema says.
pub fn of_resource(node: &Node, schema: &Node) -> Value {
    let mut fields = fields(node, Some(schema));
    for key in ["apiVersion", "kind", "metadata"] {
        fields.extend(node.get(key).map(|value| (key.to_owned(), of(value, None))));
    }
    fields.into()
}

pub fn of(node: &Node, schema: Option<&Node>) -> Value {
    let facet = |key| schema.map_or("", |schema| schema.text_at(&[key]));
    match node.resolve() {
        Some(Resolved::Null) => Value::Null,
        Some(Resolved::Boolean(truth)) => Value::Bool(truth),
        Some(Resolved::Integer(whole)) if facet("type") != "number" => Value::Int(whole as i64),
        Some(Resolved::Integer(whole)) => Value::Float(whole as f64),
        Some(Resolved::Float(fraction)) => Value::Float(fraction),
        Some(Resolved::String) => formatted(node.text(), facet("format")).unwrap_or_else(|| node.text().into()),
        None if node.is_list() => {
            let items = schema.and_then(|schema| schema.get("items"));
            Value::List(Arc::new(node.items().iter().map(|item| of(item, items)).collect()))
        }
        None => match schema.filter(|schema| is_on(schema, EMBEDDED)) {
            Some(schema) => of_resource(node, schema),
            None => fields(node, schema).into(),
        },
    }
}

fn formatted(text: &str, format: &str) -> Option<Value> {
    let time = |text: &str| chrono::DateTime::parse_from_rfc3339(text).ok().map(Value::Timestamp);
    match format {
        "byte" => syntax::base64(text).map(|bytes| Value::Bytes(Arc::new(bytes))),
        "duration" => duration::seconds(text)
            .map(|seconds| Value::Duration(chrono::Duration::nanoseconds((seconds * 1e9).round() as i64))),
        "date-time" => time(text),
        "date" => time(&format!("{text}T00:00:00Z")),
        _ => None,
    }
}

fn fields(node: &Node, schema: Option<&Node>) -> HashMap<String, Value> {
    let mut fields = HashMap::new();
    for (key, value) in node.entries() {
        let Some(property) = schema.and_then(|schema| schema.dig(&["properties", key])) else {
            fields.insert(key.to_string(), of(value, schema.and_then(|schema| schema.get("additionalProperties"))));
            continue;
        };
        // To a rule, a field that is null is not there.
        if value.is_null() {
            continue;
        }
        let converted = of(value, Some(property));
        if RESERVED_WORDS.contains(&key.as_str()) {
            fields.insert(format!("__{key}__"), converted.clone());
        }
        let escaped = key
            .replace("__", "__underscores__")
            .replace('.', "__dot__")
            .replace('-', "__dash__")
            .replace('/', "__slash__");
        fields.insert(escaped, converted);
    }
    fields
}
