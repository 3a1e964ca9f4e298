//! Text, and paths.

use std::path::Path;

use gotmpl::Value::{Bool, Int, Nil, String as Text};
use gotmpl::{Result, TemplateError, Value};

use super::{Budget, beyond_us, call_built_in, ensure_room};
use crate::base::paths;
use crate::gitops::templates::values::{list, map, printed, string};

pub const NAMES: &str = "base cat clean contains dir ext fail hasPrefix hasSuffix indent kebabcase lower nindent nospace \
    quote repeat replace snakecase split splitList splitn squote substr title toString trim trimAll trimPrefix \
    trimSuffix trunc upper";

pub fn call(name: &str, arguments: &[Value], budget: &Budget) -> Result<Option<Value>> {
    let given = || arguments.iter().filter(|value| **value != Nil).map(printed);
    let spaced = |words: Vec<String>| string(words.join(" "));
    Ok(Some(match (name, arguments) {
        ("toString", [value]) => string(printed(value)),
        ("cat", _) => spaced(given().collect()),
        ("squote", _) => spaced(given().map(|text| format!("'{text}'")).collect()),
        ("quote", _) => {
            let format = string(vec!["%q"; given().count()].join(" "));
            return call_built_in("printf", &Vec::from_iter([format].into_iter().chain(given().map(string))), budget);
        }
        ("fail", [Text(message)]) => return Err(TemplateError::Exec(message.to_string())),
        (_, [Text(text)]) => return Ok(of_one_text(name, text)?.map(string)),
        (_, [Text(first), Text(text)]) => {
            budget.spend(if name == "trimAll" { first.len().saturating_mul(text.len()) } else { 0 })?;
            return Ok(of_two_texts(name, first, text));
        }
        ("splitn", [Text(separator), Int(count), Text(text)]) => {
            numbered(split(text, separator, usize::try_from(*count).unwrap_or(usize::MAX)))
        }
        ("replace", [Text(old), Text(new), Text(text)]) => {
            ensure_room(text.matches(&**old).count(), new.len())?;
            string(text.replace(&**old, new))
        }
        (_, [Int(count), Text(text)]) => return Ok(of_count_and_text(name, *count, text)?.map(string)),
        ("substr", [Int(start), Int(end), Text(text)]) => {
            let [start, end] = [start, end].map(|position| usize::try_from(*position).ok());
            let range = match start {
                Some(start) => Some(start..end.unwrap_or(usize::MAX).min(text.len())),
                None => end.map(|end| 0..end),
            };
            let part = range.and_then(|range| text.as_bytes().get(range));
            return Ok(part.map(|bytes| string(String::from_utf8_lossy(bytes))));
        }
        _ => return Ok(None),
    }))
}

fn of_one_text(name: &str, text: &str) -> Result<Option<String>> {
    let cleaned = |path: &str| match paths::clean(Path::new(path)).to_string_lossy().replace('\\', "/") {
        cleaned if cleaned.is_empty() => ".".to_owned(),
        cleaned => cleaned,
    };
    let (directory, file) = text.split_at(text.rfind('/').map_or(0, |slash| slash + 1));
    Ok(Some(match name {
        "lower" => text.to_lowercase(),
        "upper" => text.to_uppercase(),
        "title" => titled(text),
        "trim" => text.trim().to_owned(),
        "nospace" if text.is_ascii() => text.split_whitespace().collect(),
        "nospace" => return Err(beyond_us(name)),
        "kebabcase" => in_words(text, '-').ok_or_else(|| beyond_us(name))?,
        "snakecase" => in_words(text, '_').ok_or_else(|| beyond_us(name))?,
        "base" if text.is_empty() => ".".to_owned(),
        "base" => text.rsplit('/').find(|part| !part.is_empty()).unwrap_or("/").to_owned(),
        "dir" => cleaned(directory),
        "clean" => cleaned(text),
        "ext" => file.rfind('.').map_or("", |dot| &file[dot..]).to_owned(),
        _ => return Ok(None),
    }))
}

fn of_two_texts(name: &str, first: &str, text: &str) -> Option<Value> {
    Some(match name {
        "trimAll" => string(text.trim_matches(|c| first.contains(c))),
        "trimPrefix" => string(text.strip_prefix(first).unwrap_or(text)),
        "trimSuffix" => string(text.strip_suffix(first).unwrap_or(text)),
        "contains" => Bool(text.contains(first)),
        "hasPrefix" => Bool(text.starts_with(first)),
        "hasSuffix" => Bool(text.ends_with(first)),
        "splitList" => list(split(text, first, usize::MAX).into_iter().map(string)),
        "split" => numbered(split(text, first, usize::MAX)),
        _ => return None,
    })
}

fn of_count_and_text(name: &str, count: i64, text: &str) -> Result<Option<String>> {
    let size = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX);
    Ok(Some(match name {
        "trunc" if count < 0 => text[text.ceil_char_boundary(text.len().saturating_sub(size))..].to_owned(),
        "trunc" => text[..text.floor_char_boundary(size)].to_owned(),
        _ if count < 0 => return Ok(None),
        "repeat" => ensure_room(size, text.len()).map(|()| text.repeat(size))?,
        "indent" | "nindent" => {
            ensure_room(text.lines().count() + 1, size)?;
            let indented = format!("\n{text}").replace('\n', &format!("\n{}", " ".repeat(size)));
            indented[usize::from(name == "indent")..].to_owned()
        }
        _ => return Ok(None),
    }))
}

/// Into no more than `most` parts. An empty separator gives the characters.
fn split<'a>(text: &'a str, separator: &str, most: usize) -> Vec<&'a str> {
    if separator.is_empty() && most > 0 {
        // Rust finds it before the first character and after the last one too.
        text.splitn(most.saturating_add(1), "").filter(|part| !part.is_empty()).collect()
    } else {
        text.splitn(most, separator).collect()
    }
}

fn numbered(parts: Vec<&str>) -> Value {
    map(parts.into_iter().enumerate().map(|(at, part)| (format!("_{at}"), string(part))))
}

fn titled(text: &str) -> String {
    let (mut titled, mut starts_word) = (String::new(), true);
    for next in text.chars() {
        if starts_word {
            titled.extend(next.to_uppercase())
        } else {
            titled.push(next)
        }
        starts_word = next.is_whitespace() || (next.is_ascii() && !next.is_ascii_alphanumeric() && next != '_');
    }
    titled
}

/// `myWeb shop` as `my-web-shop`. `None` for digits, punctuation and runs of capitals, which have rules of their own.
fn in_words(text: &str, joint: char) -> Option<String> {
    let (mut joined, mut previous) = (String::new(), ' ');
    for next in text.chars() {
        match next {
            'a'..='z' => joined.push(next),
            'A'..='Z' if previous.is_ascii_lowercase() => joined.extend([joint, next.to_ascii_lowercase()]),
            'A'..='Z' if !previous.is_ascii_uppercase() => joined.push(next.to_ascii_lowercase()),
            ' ' | '-' | '_' => joined.push(joint),
            _ => return None,
        }
        previous = next;
    }
    Some(joined)
}

/// What Argo CD makes of a name so that it can be a resource's.
pub fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "-");
    name[..name.len().min(253)].trim_matches(['-', '.']).to_owned()
}

/// Lower-case words with hyphens between them, in no more than `longest` bytes.
pub fn slug(text: &str, longest: usize, cuts_only_between_words: bool) -> Value {
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let whole = words.join("-").to_lowercase();
    if whole.len() <= longest || longest == 0 {
        return string(whole);
    }
    let end = whole[..=longest].rfind('-').filter(|_| cuts_only_between_words).unwrap_or(longest);
    string(whole[..end].trim_end_matches('-'))
}
