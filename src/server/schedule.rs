//! A CronJob's `schedule`.

use crate::base::go::duration;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const SHORTHANDS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// The lowest value, the highest, and the names of the values from the lowest on.
type Part = (u32, u32, &'static [&'static str]);
const PARTS: [Part; 5] = [(0, 59, &[]), (0, 23, &[]), (1, 31, &[]), (1, 12, &MONTHS), (0, 6, &DAYS)];

pub fn is_valid(schedule: &str) -> bool {
    if let Some(interval) = schedule.strip_prefix("@every ") {
        return duration::seconds(interval).is_some();
    }
    let words: Vec<_> = schedule.split_whitespace().collect();
    let is_right =
        |(word, part): (&&str, Part)| word.split(',').filter(|term| !term.is_empty()).all(|term| is_term(term, part));
    SHORTHANDS.contains(&schedule) || (words.len() == PARTS.len() && words.iter().zip(PARTS).all(is_right))
}

/// `*`, a value or a range, perhaps with a step.
fn is_term(term: &str, (lowest, highest, names): Part) -> bool {
    let (range, step) = term.split_once('/').unwrap_or((term, "1"));
    let value = |text: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(text)).map(|at| lowest + at as u32);
        named.or_else(|| text.parse().ok())
    };
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let is_in_bounds =
        value(first).zip(value(last)).is_some_and(|(first, last)| lowest <= first && first <= last && last <= highest);
    (matches!(first, "*" | "?") || is_in_bounds) && step.parse::<u64>().is_ok_and(|step| step > 0)
}
