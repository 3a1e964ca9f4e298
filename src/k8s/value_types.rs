//! The types that a write must respect, whatever the kind of its resource.

use crate::yaml::Step;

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
