//! The functions of Sprig and Argo CD that templates commonly call. A template that calls another is not built.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use base64::Engine;
use gotmpl::{Result, Template, TemplateError, Value};
use sha2::{Digest, Sha256};

use super::budget::Budget;
use crate::base::digest::hex;
use crate::base::go::regex;
use crate::base::limits::TEMPLATE_BYTES;
use crate::base::source::Span;
use crate::yaml::{Node, emit, json, parse};

const NAMES: &str = "add b64enc base coalesce contains default dict dig dir empty fail first fromJson fromYaml \
    fromYamlArray get has hasKey hasPrefix hasSuffix indent int join keys last list lower nindent normalize quote \
    regexFind regexMatch regexReplaceAll replace sha256sum slugify split splitList squote sub ternary toJson toString \
    toYaml trim trimAll trimPrefix trimSuffix trunc upper";
/// Go's own, which could double a value in each turn of a loop.
const GROWING: [&str; 6] = ["html", "js", "print", "printf", "println", "urlquery"];
/// Go's own too, which take long on long texts.
const COMPARING: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];

pub fn add_to(template: Template, budget: &Arc<Budget>) -> Template {
    NAMES.split(' ').chain(GROWING).chain(COMPARING).fold(template, |template, name| {
        let budget = budget.clone();
        template.func(name, move |arguments| {
            budget.spend(arguments.iter().map(|argument| size(argument).unwrap_or(TEMPLATE_BYTES)).sum())?;
            let result = call(name, arguments, &budget)?;
            budget.spend(size(&result).ok_or(TemplateError::Write)?).map(|()| result)
        })
    })
}

/// `None` if it is past the limit.
fn size(value: &Value) -> Option<usize> {
    let mut room = TEMPLATE_BYTES;
    fits(value, &mut room).then(|| TEMPLATE_BYTES - room)
}

fn fits(value: &Value, room: &mut usize) -> bool {
    let Some(left) = room.checked_sub(1 + value.as_str().map_or(0, str::len)) else { return false };
    *room = left;
    match value {
        Value::List(items) => items.iter().all(|item| fits(item, room)),
        Value::Map(entries) => entries.values().all(|entry| fits(entry, room)),
        _ => true,
    }
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > TEMPLATE_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

pub fn execute(template: &Template, data: &Value) -> Result<String> {
    let mut output = Bounded(String::new());
    template.execute_fmt(&mut output, data).map(|()| output.0)
}

/// What Argo CD makes of a name so that it can be a resource's.
pub fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
    name[..name.len().min(253)].trim_matches(['-', '.']).to_owned()
}

fn text(value: &Value) -> String {
    if matches!(value, Value::Nil) { String::new() } else { value.to_string() }
}

fn number(value: &Value) -> i64 {
    value.as_int().or_else(|| text(value).parse().ok()).unwrap_or(0)
}

fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

fn as_node(value: &Value) -> Node {
    match value {
        Value::Nil => Node::null(Span::NONE),
        Value::String(text) => Node::string(&**text, Span::NONE),
        Value::List(items) => Node::list(items.iter().map(as_node).collect(), Span::NONE),
        Value::Map(entries) => Node::map_of(entries.iter().map(|(key, value)| (&**key, as_node(value))), Span::NONE),
        other => Node::plain(other.to_string(), Span::NONE),
    }
}

fn map(entries: impl Iterator<Item = (String, Value)>) -> Value {
    Value::Map(Arc::new(entries.map(|(key, value)| (key.into(), value)).collect::<BTreeMap<_, _>>()))
}

/// Runs one of Go's own functions, and gives what it prints.
fn call_built_in(name: &str, arguments: &[Value]) -> Result<String> {
    let operands: String = (0..arguments.len()).map(|at| format!(" (index . {at})")).collect();
    execute(&Template::new(name).parse(&format!("{{{{{name}{operands}}}}}"))?, &Value::List(arguments.into()))
}

fn call(name: &str, arguments: &[Value], budget: &Budget) -> Result<Value> {
    let first_true = |values: &[Value]| values.iter().find(|value| value.is_truthy()).cloned();
    Ok(match (name, arguments) {
        _ if GROWING.contains(&name) => string(call_built_in(name, arguments)?),
        _ if COMPARING.contains(&name) => Value::Bool(call_built_in(name, arguments)? == "true"),
        ("default", [fallback, given @ ..]) => first_true(given).unwrap_or(fallback.clone()),
        ("coalesce", _) => first_true(arguments).unwrap_or(Value::Nil),
        ("empty", [value]) => Value::Bool(!value.is_truthy()),
        ("ternary", [yes, no, condition]) => if condition.is_truthy() { yes } else { no }.clone(),
        ("int", [value]) => Value::Int(number(value)),
        ("add", _) => Value::Int(arguments.iter().map(number).fold(0, i64::wrapping_add)),
        ("sub", [from, amount]) => Value::Int(number(from).wrapping_sub(number(amount))),
        ("list", _) => Value::List(arguments.into()),
        ("first", [Value::List(items)]) => items.first().cloned().unwrap_or(Value::Nil),
        ("last", [Value::List(items)]) => items.last().cloned().unwrap_or(Value::Nil),
        ("has", [wanted, list]) => Value::Bool(matches!(list, Value::List(items) if items.contains(wanted))),
        ("join", [separator, Value::List(items)])
            if items.len().saturating_mul(text(separator).len()) <= TEMPLATE_BYTES =>
        {
            string(items.iter().map(text).collect::<Vec<_>>().join(&text(separator)))
        }
        ("dict", _) => {
            map(arguments.chunks(2).map(|pair| (text(&pair[0]), pair.get(1).cloned().unwrap_or(string("")))))
        }
        ("keys", [Value::Map(entries)]) => Value::List(entries.keys().map(string).collect()),
        ("hasKey", [holder, key]) => Value::Bool(holder.field(&text(key)).is_some()),
        ("get", [holder, key]) => holder.field(&text(key)).cloned().unwrap_or(string("")),
        ("dig", [keys @ .., fallback, holder]) => {
            keys.iter().try_fold(holder, |holder, key| holder.field(&text(key))).unwrap_or(fallback).clone()
        }
        ("toJson", [value]) => string(json::compact(&as_node(value))),
        ("toYaml", [value]) => string(emit::to_string(&as_node(value)).trim_end_matches('\n')),
        ("fromJson" | "fromYaml" | "fromYamlArray", [value]) => {
            gotmpl::to_value(&parse::embedded(&text(value)).as_ref().map(json::to_value))?
        }
        _ => return call_on_text(name, &arguments.iter().map(text).collect::<Vec<_>>(), budget),
    })
}

fn call_on_text(name: &str, arguments: &[String], budget: &Budget) -> Result<Value> {
    let regex = |pattern: &str, text: &str| {
        budget.spend_on_search(pattern, text.len())?;
        regex::compile(pattern).map_err(TemplateError::Exec)
    };
    let ensure_room = |count: usize, each: usize| {
        if count.saturating_mul(each) > TEMPLATE_BYTES { Err(TemplateError::Write) } else { Ok(()) }
    };
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    Ok(match (name, &arguments[..]) {
        ("toString", [text]) => string(text),
        ("lower", [text]) => string(text.to_lowercase()),
        ("upper", [text]) => string(text.to_uppercase()),
        ("trim", [text]) => string(text.trim()),
        ("trimAll", [cut, text]) => {
            budget.spend(cut.len().saturating_mul(text.len()))?;
            string(text.trim_matches(|c| cut.contains(c)))
        }
        ("trimPrefix", [prefix, text]) => string(text.strip_prefix(prefix).unwrap_or(text)),
        ("trimSuffix", [suffix, text]) => string(text.strip_suffix(suffix).unwrap_or(text)),
        ("contains", [part, text]) => Value::Bool(text.contains(part)),
        ("hasPrefix", [prefix, text]) => Value::Bool(text.starts_with(prefix)),
        ("hasSuffix", [suffix, text]) => Value::Bool(text.ends_with(suffix)),
        ("quote", [text]) => string(json::compact(text)),
        ("squote", [text]) => string(format!("'{text}'")),
        ("base", [path]) => string(path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()),
        ("dir", [path]) => string(path.rsplit_once('/').map_or(".", |(directory, _)| directory)),
        ("normalize", [text]) => string(normalized(text)),
        ("slugify", [settings @ .., text]) => string(slug(text, settings)),
        ("splitList", [separator, text]) => Value::List(text.split(separator).map(string).collect()),
        ("split", [separator, text]) => {
            map(text.split(separator).enumerate().map(|(at, part)| (format!("_{at}"), string(part))))
        }
        ("b64enc", [text]) => string(base64::prelude::BASE64_STANDARD.encode(text)),
        ("sha256sum", [text]) => string(hex(&Sha256::digest(text))),
        ("regexMatch", [pattern, text]) => Value::Bool(regex(pattern, text)?.is_match(text)),
        ("regexFind", [pattern, text]) => string(regex(pattern, text)?.find(text).map_or("", |found| found.as_str())),
        ("regexReplaceAll", [pattern, text, new]) => {
            ensure_room(text.len(), new.len())?;
            let regex = regex(pattern, text)?;
            // The search for each further match may read all the rest again.
            regex.find_iter(text).try_for_each(|found| budget.spend_on_search(pattern, text.len() - found.end()))?;
            string(regex.replace_all(text, *new))
        }
        ("replace", [old, new, text]) => {
            ensure_room(text.matches(old).count(), new.len())?;
            string(text.replace(old, new))
        }
        ("trunc", [length, text]) => string(match length.parse::<isize>().unwrap_or(0) {
            length @ 0.. => &text[..text.floor_char_boundary(length.unsigned_abs())],
            length => &text[text.ceil_char_boundary(text.len().saturating_add_signed(length))..],
        }),
        ("indent" | "nindent", [width, text]) => {
            let width = width.parse().unwrap_or(0);
            ensure_room(text.lines().count() + 1, width)?;
            let indented = format!("\n{text}").replace('\n', &format!("\n{}", " ".repeat(width)));
            string(&indented[usize::from(name == "indent")..])
        }
        ("fail", [message]) => return Err(TemplateError::Exec((*message).to_owned())),
        _ => return Err(TemplateError::Exec(format!("`{name}` cannot take these arguments"))),
    })
}

/// `settings` are the greatest length, and whether to cut only between words.
fn slug(text: &str, settings: &[&str]) -> String {
    let longest = settings.first().and_then(|length| length.parse().ok()).unwrap_or(50);
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let whole = words.join("-").to_lowercase();
    if whole.len() <= longest {
        return whole;
    }
    let end = if settings.get(1) == Some(&"false") { longest } else { whole[..=longest].rfind('-').unwrap_or(longest) };
    whole[..end].trim_end_matches('-').to_owned()
}
