//! A value as a CEL rule sees it, typed by its schema.

use super::{EMBEDDED, is_on};
use crate::cel::Value;
use crate::k8s::syntax;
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
    Value::map(fields)
}

pub fn of(node: &Node, schema: Option<&Node>) -> Value {
    let facet = |key| schema.map_or("", |schema| schema.text_at(&[key]));
    match node.resolve() {
        Some(Resolved::Null) => Value::null(),
        Some(Resolved::Boolean(truth)) => Value::boolean(truth),
        Some(Resolved::Integer(whole)) if facet("type") != "number" => Value::integer(whole as i64),
        Some(Resolved::Integer(whole)) => Value::double(whole as f64),
        Some(Resolved::Float(fraction)) => Value::double(fraction),
        Some(Resolved::String) => formatted(node.text(), facet("format")).unwrap_or_else(|| Value::string(node.text())),
        None if node.is_list() => {
            let items = schema.and_then(|schema| schema.get("items"));
            Value::list(node.items().iter().map(|item| of(item, items)).collect())
        }
        None => match schema.filter(|schema| is_on(schema, EMBEDDED)) {
            Some(schema) => of_resource(node, schema),
            None => Value::map(fields(node, schema)),
        },
    }
}

fn formatted(text: &str, format: &str) -> Option<Value> {
    match format {
        "byte" => syntax::base64(text).map(Value::bytes),
        "duration" => Value::duration(text),
        "date-time" => Value::timestamp(text),
        "date" => Value::timestamp(&format!("{text}T00:00:00Z")),
        _ => None,
    }
}

fn fields(node: &Node, schema: Option<&Node>) -> Vec<(String, Value)> {
    let mut fields = vec![];
    for (key, value) in node.entries() {
        let Some(property) = schema.and_then(|schema| schema.dig(&["properties", key])) else {
            fields.push((key.to_string(), of(value, schema.and_then(|schema| schema.get("additionalProperties")))));
            continue;
        };
        // To a rule, a field that is null is not there.
        if value.is_null() {
            continue;
        }
        if RESERVED_WORDS.contains(&key.as_str()) {
            fields.push((format!("__{key}__"), of(value, Some(property))));
        }
        let escaped = key
            .replace("__", "__underscores__")
            .replace('.', "__dot__")
            .replace('-', "__dash__")
            .replace('/', "__slash__");
        fields.push((escaped, of(value, Some(property))));
    }
    fields
}
