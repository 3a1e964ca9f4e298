//! Lists, maps, and the functions that choose among values.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value::{Bool, List, Map, Nil, String as Text};
use gotmpl::{Result, Value};

use super::{Budget, ensure_room, without_must};
use crate::gitops::templates::values::{list, map, printed, string};

pub const NAMES: &str = "all any append coalesce compact concat deepCopy default dict dig empty first get has hasKey \
    initial join keys kindIs kindOf last list merge mergeOverwrite mustAppend mustFirst mustHas mustLast mustMerge \
    mustMergeOverwrite omit pick pluck prepend rest reverse sortAlpha ternary toStrings tuple uniq without";

type Entries = BTreeMap<Arc<str>, Value>;

pub fn call(name: &str, arguments: &[Value], budget: &Budget) -> Result<Option<Value>> {
    let name = &*without_must(name);
    match (name, arguments) {
        ("join", [Text(separator), List(items)]) => ensure_room(items.len(), separator.len())?,
        // Each item is held against each other one.
        ("uniq" | "without", [List(items), others @ ..]) => {
            budget.spend(items.len().saturating_mul(items.len() + others.len()))?;
        }
        _ => {}
    }
    Ok(choose(name, arguments).or_else(|| on_lists(name, arguments)).or_else(|| on_maps(name, arguments)))
}

fn choose(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("default", [fallback, given @ ..]) => given.first().filter(|own| own.is_truthy()).unwrap_or(fallback).clone(),
        ("coalesce", _) => arguments.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Nil),
        ("all", _) => Bool(arguments.iter().all(Value::is_truthy)),
        ("any", _) => Bool(arguments.iter().any(Value::is_truthy)),
        ("empty", [value]) => Bool(!value.is_truthy()),
        ("ternary", [yes, no, Bool(condition)]) => if *condition { yes } else { no }.clone(),
        ("kindOf", [value]) => string(kind(value)),
        ("kindIs", [Text(wanted), value]) => Bool(**wanted == *kind(value)),
        ("deepCopy", [value]) if *value != Nil => value.clone(),
        _ => return None,
    })
}

fn kind(value: &Value) -> &'static str {
    match value {
        Nil => "invalid",
        Bool(_) => "bool",
        Value::Float(_) => "float64",
        Text(_) => "string",
        List(_) => "slice",
        Map(_) => "map",
        _ => "int",
    }
}

fn on_lists(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("list" | "tuple", _) => List(arguments.into()),
        ("first", [List(items)]) => items.first().cloned().unwrap_or(Nil),
        ("last", [List(items)]) => items.last().cloned().unwrap_or(Nil),
        ("rest", [List(items)]) => list(items.iter().skip(1).cloned()),
        ("initial", [List(items)]) => List(items[..items.len().saturating_sub(1)].into()),
        ("append", [List(items), item]) => list(items.iter().chain([item]).cloned()),
        ("prepend", [List(items), item]) => list([item].into_iter().chain(items.iter()).cloned()),
        ("reverse", [List(items)]) => list(items.iter().rev().cloned()),
        ("compact", [List(items)]) => list(items.iter().filter(|item| item.is_truthy()).cloned()),
        ("without", [List(items), others @ ..]) => list(items.iter().filter(|item| !others.contains(item)).cloned()),
        ("uniq", [List(items)]) => {
            list(items.iter().enumerate().filter(|(at, item)| !items[..*at].contains(item)).map(|(_, own)| own.clone()))
        }
        ("concat", _) => {
            let lists = arguments.iter().map(|value| if let List(items) = value { Some(&items[..]) } else { None });
            list(lists.collect::<Option<Vec<_>>>()?.concat())
        }
        ("has", [wanted, List(items)]) => Bool(items.contains(wanted)),
        ("has", [_, Nil]) => Bool(false),
        ("join", [Text(separator), items]) => string(texts(items).join(separator)),
        ("toStrings", [items]) => list(texts(items).into_iter().map(string)),
        ("sortAlpha", [items]) => {
            let mut sorted = if *items == Nil { vec![printed(items)] } else { texts(items) };
            sorted.sort();
            list(sorted.into_iter().map(string))
        }
        _ => return None,
    })
}

/// The items as text, without those that are nil. What is no list counts as a list of one.
fn texts(value: &Value) -> Vec<String> {
    let items = if let List(items) = value { items } else { std::slice::from_ref(value) };
    items.iter().filter(|item| **item != Nil).map(printed).collect()
}

/// Go passes nil for a map as an empty one.
fn entries(value: &Value) -> Option<&Entries> {
    static NONE: Entries = Entries::new();
    match value {
        Map(entries) => Some(entries),
        Nil => Some(&NONE),
        _ => None,
    }
}

fn on_maps(name: &str, arguments: &[Value]) -> Option<Value> {
    fn each(maps: &[Value]) -> Option<Vec<&Entries>> {
        maps.iter().map(entries).collect()
    }
    Some(match (name, arguments) {
        ("dict", _) => {
            map(arguments.chunks(2).map(|pair| (printed(&pair[0]), pair.get(1).cloned().unwrap_or(string("")))))
        }
        ("get", [holder, Text(key)]) => entries(holder)?.get(key).cloned().unwrap_or(string("")),
        ("hasKey", [holder, Text(key)]) => Bool(entries(holder)?.contains_key(key)),
        ("keys", _) => list(each(arguments)?.into_iter().flat_map(Entries::keys).map(string)),
        ("pluck", [Text(key), maps @ ..]) => list(each(maps)?.into_iter().filter_map(|own| own.get(key)).cloned()),
        ("pick" | "omit", [holder, keys @ ..]) => {
            let keys = keys.iter().map(Value::as_str).collect::<Option<rustc_hash::FxHashSet<_>>>()?;
            let kept = entries(holder)?.iter().filter(|(key, _)| keys.contains(&***key) == (name == "pick"));
            map(kept.map(|(key, value)| (key.clone(), value.clone())))
        }
        ("dig", [keys @ .., fallback, holder]) if !keys.is_empty() => {
            let mut found = holder;
            for key in keys.iter().map(Value::as_str).collect::<Option<Vec<_>>>()? {
                let Map(entries) = found else { return None };
                let Some(inner) = entries.get(key) else { return Some(fallback.clone()) };
                found = inner;
            }
            found.clone()
        }
        ("merge" | "mergeOverwrite", [first, others @ ..]) => {
            let mut all = entries(first)?.clone();
            for other in each(others)? {
                merge(&mut all, other, name == "mergeOverwrite");
            }
            map(all)
        }
        _ => return None,
    })
}

/// Unless it `overwrites`, `other` fills only what is absent or empty.
fn merge(own: &mut Entries, other: &Entries, overwrites: bool) {
    for (key, value) in other {
        match (own.get_mut(key), value) {
            (Some(Map(inner)), Map(more)) => merge(Arc::make_mut(inner), more, overwrites),
            (Some(kept), _) if !overwrites && kept.is_truthy() => {}
            (_, Nil) if !overwrites => {}
            _ => drop(own.insert(key.clone(), value.clone())),
        }
    }
}
