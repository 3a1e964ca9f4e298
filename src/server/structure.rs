//! Unknown fields and values of the wrong type: what the server refuses while it decodes.

use super::judge::Judge;
use super::refusal::{Basis, Problem, Wanted};
use crate::base::suggest;
use crate::k8s::api::{self, Form, Type, TypeField};
use crate::k8s::quantity::Quantity;
use crate::k8s::syntax::{self, TIME};
use crate::yaml::scalar::Resolved;
use crate::yaml::{FieldPath, Node, Step};

/// Judges `value`, which stands at `path`.
pub fn check(judge: &Judge<'_>, value: &Node, expected: Type, path: &mut FieldPath) {
    check_form(judge, value, (expected, expected.form()), path);
}

fn check_form(judge: &Judge<'_>, value: &Node, (expected, form): (Type, Form), path: &mut FieldPath) {
    if value.is_null() {
        return;
    } else if let Some((wanted, fix)) = wrong_type(value, form) {
        return judge.refuse(path.clone(), Problem::wrong_type(wanted, value), fix.to_owned(), None);
    } else if let Some(fix) = wrong_text(value, form) {
        return judge.refuse(path.clone(), Problem::Value(judge.resource.show(path, value)), fix, None);
    }
    match form {
        Form::List(inner) | Form::Map(inner) => {
            let inner = (inner, inner.form());
            for (step, child) in value.steps() {
                path.push(step);
                check_form(judge, child, inner, path);
                path.pop();
            }
        }
        Form::Object(known_fields) => {
            for (key, child) in value.entries() {
                let versions = api::fields_named(known_fields, key);
                let Some(field) = versions.iter().find(|field| field.releases.overlap(judge.releases)) else {
                    judge.on_basis(Basis::Key, || refuse_key(judge, path, key, (value, expected), known_fields));
                    continue;
                };
                path.push(Step::Key(key.clone()));
                check_form(judge, child, (field.value, field.form()), path);
                path.pop();
            }
        }
        _ => {}
    }
}

fn refuse_key(
    judge: &Judge<'_>,
    parent: &FieldPath,
    key: &str,
    (holder, holder_type): (&Node, Type),
    known_fields: &'static [TypeField],
) {
    let path = parent.key(key);
    if let Some(other) = api::fields_named(known_fields, key).first() {
        let problem = format!("is not a field in Kubernetes {}", judge.releases);
        return judge.refuse(path, problem, format!("remove it, or use a cluster with {}", other.releases), None);
    }
    let current = || known_fields.iter().filter(|field| field.releases.overlap(judge.releases));
    let names: Vec<_> = current().map(|field| field.name).collect();
    let has_it = |field: &&TypeField| {
        let inner = if let Form::List(item) = field.value.form() { item } else { field.value };
        holder.get(field.name).is_some()
            && matches!(inner.form(), Form::Object(_))
            && inner.child(&Step::key(key)).is_some()
    };
    let fix = match current().find(has_it) {
        Some(home) => format!("indent it under {}, which has such a field", home.name),
        None => suggest::one_of(key, &names),
    };
    let name = holder_type.name();
    let article = if name.starts_with(['A', 'E', 'I', 'O', 'U']) || name.starts_with("HTTP") { "an" } else { "a" };
    judge.refuse(path, format!("is not a field of {article} {name}"), fix, None);
    settle_what_was_meant(judge, parent, key, holder, &names);
}

/// A misspelt field is one slip, so the right one is not also said to be missing.
pub fn settle_what_was_meant(judge: &Judge<'_>, parent: &FieldPath, key: &str, holder: &Node, names: &[&str]) {
    if let Some(meant) = suggest::near(key, names.iter().copied()).filter(|meant| holder.get(meant).is_none()) {
        judge.settle(parent.key(meant));
    }
}

/// What `value` should have been, and how to get there.
fn wrong_type(value: &Node, expected: Form) -> Option<(Wanted, &'static str)> {
    const WHOLE: &str = "write a whole number, without quotes";
    let is_int32 = || value.as_integer().is_some_and(|number| i32::try_from(number).is_ok());
    let is_number = || matches!(value.resolve(), Some(Resolved::Integer(_) | Resolved::Float(_)));
    let is_string = || value.as_string().is_some();
    let (fits, wanted, fix) = match expected {
        Form::Any => return None,
        Form::Boolean => (value.as_boolean().is_some(), Wanted::Other("true or false"), "write it without quotes"),
        Form::Int32 => (is_int32(), Wanted::Other("a whole number of 32 bits"), WHOLE),
        Form::Int64 => (value.as_integer().is_some(), Wanted::Other("a whole number"), WHOLE),
        Form::Number => (is_number(), Wanted::Other("a number"), "write it without quotes"),
        Form::IntOrString => (
            is_int32() || is_string(),
            Wanted::Other("a whole number or a name"),
            "write a whole number, a port's name or a percentage",
        ),
        Form::Quantity => {
            (is_number() || is_string(), Wanted::Other("a quantity"), "write an amount such as 2, 500m or 8Gi")
        }
        Form::List(_) => (value.is_list(), Wanted::Other("a list"), "start each entry with `- `"),
        Form::Object(_) | Form::Map(_) => (value.is_map(), Wanted::Other("a map"), "write `key: value` lines under it"),
        // JSON may also give bytes as a list of numbers.
        Form::Bytes if value.is_list() => {
            let is_byte =
                |item: &Node| item.is_null() || item.as_integer().is_some_and(|number| (0..256).contains(&number));
            (value.items().iter().all(is_byte), Wanted::AString, "write a single value here")
        }
        _ if value.as_scalar().is_none() => (false, Wanted::AString, "write a single value here"),
        Form::String | Form::Bytes | Form::Time | Form::MicroTime => (is_string(), Wanted::AString, "put it in quotes"),
    };
    (!fits).then_some((wanted, fix))
}

/// The fix, if `value` has the right type and cannot be read.
fn wrong_text(value: &Node, expected: Form) -> Option<String> {
    let has_microseconds = || {
        let fraction = value.text().split_once('.').map_or("", |(_, fraction)| fraction);
        fraction.bytes().take_while(u8::is_ascii_digit).count() == 6
    };
    let (fits, wanted) = match expected {
        Form::Bytes => (syntax::base64(value.text()).is_some(), "base64; a Secret takes plain text under stringData"),
        Form::Quantity => (Quantity::of(value).is_some(), "an amount such as 2, 500m, 1G or 8Gi"),
        Form::Time => ((TIME.accepts)(value.text()), TIME.description),
        Form::MicroTime => {
            ((TIME.accepts)(value.text()) && has_microseconds(), "a time such as 2026-01-02T15:04:05.000000Z")
        }
        _ => return None,
    };
    (!fits).then(|| format!("use {wanted}"))
}
