//! Regular expressions, and ranges of versions.

use gotmpl::Value::{Bool, Int, String as Text};
use gotmpl::{Result, TemplateError, Value};
use semver::{Version, VersionReq};

use super::{Budget, beyond_us, ensure_room, without_must};
use crate::base::go::regex::{self, Regex};
use crate::gitops::templates::values::{list, string};

pub const NAMES: &str = "mustRegexFind mustRegexFindAll mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral \
    mustRegexSplit regexFind regexFindAll regexMatch regexReplaceAll regexReplaceAllLiteral regexSplit semverCompare";

pub fn call(name: &str, arguments: &[Value], budget: &Budget) -> Result<Option<Value>> {
    let [Text(pattern), Text(text), rest @ ..] = arguments else { return Ok(None) };
    if name == "semverCompare" {
        return is_in_range(pattern, text).map(|is_in| Some(Bool(is_in))).ok_or_else(|| beyond_us(name));
    }
    budget.spend_on_search(pattern, text.len())?;
    let regex = match regex::compile(pattern) {
        Ok(regex) => regex,
        Err(_) if name == "regexMatch" => return Ok(Some(Bool(false))),
        Err(cause) => return Err(TemplateError::Exec(cause)),
    };
    if !rest.is_empty() {
        // The search for each further match may read all the rest again.
        regex.find_iter(text).try_for_each(|found| budget.spend_on_search(pattern, text.len() - found.end()))?;
    }
    let most = |count: &i64| usize::try_from(*count).unwrap_or(usize::MAX);
    Ok(Some(match (without_must(name).as_str(), rest) {
        ("regexMatch", []) => Bool(regex.is_match(text)),
        ("regexFind", []) => string(regex.find(text).map_or("", |found| found.as_str())),
        ("regexFindAll", [Int(count)]) => {
            list(regex.find_iter(text).take(most(count)).map(|found| string(found.as_str())))
        }
        ("regexSplit", [Int(count)]) => list(split(&regex, text, most(count)).into_iter().map(string)),
        (replacer @ ("regexReplaceAll" | "regexReplaceAllLiteral"), [Text(new)]) => {
            ensure_room(text.len(), new.len())?;
            let new = if replacer == "regexReplaceAll" { new.to_string() } else { new.replace('$', "$$") };
            string(regex.replace_all(text, new))
        }
        _ => return Ok(None),
    }))
}

/// To Go, an empty match at either end of the text divides nothing.
fn split<'a>(regex: &Regex, text: &'a str, most: usize) -> Vec<&'a str> {
    if most == 0 || (text.is_empty() && regex.as_str().is_empty()) {
        return vec![];
    }
    let dividers = regex.find_iter(text).filter(|found| found.end() > 0 && found.start() < text.len());
    let (mut parts, mut start) = (vec![], 0);
    for divider in dividers.take(most - 1) {
        parts.push(&text[start..divider.start()]);
        start = divider.end();
    }
    parts.push(&text[start..]);
    parts
}

/// `None` for anything but comparisons by `<`, `>`, `=` or `~`, of a version that is no pre-release.
fn is_in_range(range: &str, version: &str) -> Option<bool> {
    let version = version.strip_prefix('v').unwrap_or(version);
    let zeros = ".0".repeat(2_usize.saturating_sub(version.matches('.').count()));
    let version = Version::parse(&format!("{version}{zeros}")).ok().filter(|version| version.pre.is_empty())?;
    let holds = |comparison: &str| {
        let is_plain = comparison.trim_start().starts_with(['<', '>', '=', '~']);
        Some(VersionReq::parse(&comparison.replace('v', "")).ok().filter(|_| is_plain)?.matches(&version))
    };
    let all_hold = |choice: &str| choice.split(',').try_fold(true, |all, comparison| Some(holds(comparison)? && all));
    range.split("||").try_fold(false, |any, choice| Some(all_hold(choice)? || any))
}
