//! The types of values: all of a Service's, and the few others that a write must respect.

use super::openapi_tables::SERVICE_FIELDS;
use crate::yaml::Step;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    Anything,
    Boolean,
    Int32,
    Int64,
    IntegerOrString,
    List,
    Object,
    String,
    StringMap,
}

/// The type at a path written like `spec.ports[].port`.
pub fn service_field(path: &str) -> Option<FieldType> {
    SERVICE_FIELDS.binary_search_by_key(&path, |(known, _)| known).ok().map(|at| SERVICE_FIELDS[at].1)
}

pub fn service_fields_under(parent: &str) -> impl Iterator<Item = &'static str> {
    SERVICE_FIELDS.iter().filter_map(move |(path, _)| {
        let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
        (holder == parent && !name.is_empty() && !name.ends_with("[]")).then_some(name)
    })
}

/// Fields where `2` and `"2"` mean different things and both kinds of value are allowed.
pub fn is_integer_or_string(key: &str) -> bool {
    matches!(key, "minAvailable" | "maxUnavailable" | "maxSurge" | "targetPort" | "port" | "servicePort")
}

/// Whether Kubernetes accepts nothing but a string here, in any kind of resource.
pub fn holds_only_text(path: &[Step]) -> bool {
    const STRING_MAPS: [&str; 8] =
        ["labels", "annotations", "matchLabels", "nodeSelector", "selector", "data", "stringData", "binaryData"];
    match path {
        [.., Step::Key(list), _, Step::Key(field)] if list == "env" => field == "value",
        [.., Step::Key(map), Step::Key(field)] => {
            STRING_MAPS.contains(&map.as_str()) || (map == "metadata" && (field == "name" || field == "namespace"))
        }
        [.., Step::Key(list), _] => list == "args" || list == "command",
        _ => false,
    }
}
