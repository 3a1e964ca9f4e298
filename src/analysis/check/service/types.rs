//! Unknown fields and values of the wrong type: what the server refuses while it decodes.

use super::{Judge, syntax};
use crate::base::suggest;
use crate::k8s::{self, FieldType};
use crate::yaml::{FieldPath, Node, Step};

impl Judge<'_, '_> {
    pub(super) fn field_types(&mut self) {
        self.field_type(self.service.resource.body(), FieldType::Object, "", &mut FieldPath::default());
        if self.service.resource.id().version != "v1" {
            self.refuse_value(&FieldPath::of(&["apiVersion"]), "use v1");
        }
    }

    /// `name` is `path` as the schema writes it.
    fn field_type(&mut self, value: &Node, expected: FieldType, name: &str, path: &mut FieldPath) {
        if let Some((wanted, fix)) = mismatch(value, expected) {
            return self.refuse(path, &format!("must be {wanted}, not {}", value.type_name()), fix);
        } else if name.ends_with("Timestamp") || name.ends_with("Time") || name.ends_with(".time") {
            return self.expect(path, &syntax::TIME);
        } else if expected == FieldType::Anything {
            return;
        }
        for (step, child) in value.steps() {
            let (inner_name, inner_type) = match &step {
                _ if expected == FieldType::StringMap => (String::new(), Some(FieldType::String)),
                Step::Key(key) if key.is_empty() || key.contains(['.', '[']) => (String::new(), None),
                Step::Key(key) => typed(if name.is_empty() { key.to_string() } else { format!("{name}.{key}") }),
                _ => typed(format!("{name}[]")),
            };
            path.push(step);
            match (inner_type, path.last()) {
                (Some(inner_type), _) => self.field_type(child, inner_type, &inner_name, path),
                (None, Some(Step::Key(key))) => {
                    let known: Vec<_> = k8s::service_fields_under(name).collect();
                    self.refuse(path, "is not a field of a Service", suggest::one_of(key, &known));
                }
                (None, _) => {}
            }
            path.pop();
        }
    }
}

fn typed(name: String) -> (String, Option<FieldType>) {
    let found = k8s::service_field(&name);
    (name, found)
}

/// What `value` should have been, and how to get there.
fn mismatch(value: &Node, expected: FieldType) -> Option<(&'static str, &'static str)> {
    let is_int32 = value.as_integer().is_some_and(|number| i32::try_from(number).is_ok());
    let (fits, wanted, fix) = match expected {
        FieldType::Anything => return None,
        FieldType::Boolean => (value.as_boolean().is_some(), "true or false", "write it without quotes"),
        FieldType::Int32 => (is_int32, "a whole number of 32 bits", "write a whole number, without quotes"),
        FieldType::Int64 => (value.as_integer().is_some(), "a whole number", "write a whole number, without quotes"),
        FieldType::IntegerOrString => {
            (is_int32 || value.as_string().is_some(), "a whole number or a name", "write a port's number or name")
        }
        FieldType::List => (value.is_list(), "a list", "start each entry with `- `"),
        FieldType::Object | FieldType::StringMap => (value.is_map(), "a map", "write `key: value` lines under it"),
        FieldType::String if value.as_scalar().is_none() => (false, "a string", "write a single value here"),
        FieldType::String => (value.as_string().is_some(), "a string", "put it in quotes"),
    };
    (!fits && !value.is_null()).then_some((wanted, fix))
}
