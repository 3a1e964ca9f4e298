//! JSON, YAML, base64 and checksums.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gotmpl::Value::String as Text;
use gotmpl::{Result, TemplateError, Value};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{Budget, beyond_us, without_must};
use crate::base::digest::hex;
use crate::gitops::templates::values::{as_data, as_node, string};
use crate::yaml::{emit, json, parse};

pub const NAMES: &str = "b64dec b64enc fromJson fromYaml fromYamlArray mustFromJson mustToJson mustToPrettyJson \
    mustToRawJson sha1sum sha256sum toJson toPrettyJson toRawJson toYaml";

pub fn call(name: &str, arguments: &[Value], _: &Budget) -> Result<Option<Value>> {
    Ok(Some(match (without_must(name).as_str(), arguments) {
        ("toJson", [value]) => string(json::escape_like_go(json::compact(&as_node(value)))),
        ("toPrettyJson", [value]) => string(json::escape_like_go(json::pretty(&as_node(value)))),
        ("toRawJson", [value]) => string(json::compact(&as_node(value))),
        ("toYaml", [value]) => string(emit::to_string(&as_node(value)).trim_end_matches('\n')),
        ("fromJson", [Text(text)]) => match serde_json::from_str(text) {
            Ok(value) => as_data(&value),
            Err(_) if name == "fromJson" => Value::Nil,
            Err(_) => return Err(TemplateError::Exec(format!("`{name}` is given no JSON"))),
        },
        ("fromYaml" | "fromYamlArray", [Text(text)]) => parse::embedded(text).map_or(Value::Nil, |mut document| {
            document.read_as_yaml_1_1();
            as_data(&json::to_value(&document))
        }),
        ("b64enc", [Text(text)]) => string(BASE64_STANDARD.encode(&**text)),
        ("b64dec", [Text(text)]) => {
            let bytes = BASE64_STANDARD.decode(&**text).map_err(|_| beyond_us(name))?;
            string(String::from_utf8(bytes).map_err(|_| beyond_us(name))?)
        }
        ("sha1sum", [Text(text)]) => string(hex(&Sha1::digest(&**text))),
        ("sha256sum", [Text(text)]) => string(hex(&Sha256::digest(&**text))),
        _ => return Ok(None),
    }))
}
