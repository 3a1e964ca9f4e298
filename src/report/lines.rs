//! One change as the lines that show it. A short one takes one line, and a long value is spread over many.

use serde_json::Value;
use similar::DiffableStr;

use super::count;
use super::wrap::{LONGEST_LINE, wrapped};
use crate::analysis::diff::{Change, ChangeKind};
use crate::base::sequence_diff::{self, Effort};
use crate::yaml::{emit, json};

/// A sign as in a unified diff, and the rest of the line.
pub type Line = (char, String);

/// What is left of a line beside its sign and its indent.
const WIDTH: usize = LONGEST_LINE - 8;
/// A text with fewer lines than this is shown whole, if it fits on one.
const MANY_LINES: usize = 4;
/// Values shorter than this stay beside their field, however long its path is.
const LONG_VALUES: usize = 80;
const MOST_LINES_OF_A_VALUE: usize = 250;
/// Enough for its names and its scope. The rest is a schema.
const MOST_LINES_OF_A_CRD: usize = 30;
/// How much of a long line is kept on each side of what changes in it.
const CONTEXT: usize = 40;

/// The change on one line, however long that is. A whole resource is only named.
pub fn one_line(change: &Change) -> Line {
    let Change { old, new, .. } = change;
    match (change.change, &change.field) {
        (ChangeKind::Added, None) => ('+', "the whole resource is added".to_owned()),
        (ChangeKind::Moved, None) if change.cluster.is_none() => ('~', format!("moves from the build {old} to {new}")),
        (ChangeKind::Moved, None) => {
            ('~', format!("moves from the build {old} to {new}, and may be pruned in between"))
        }
        (_, None) if let Some(why) = change.orphaned => {
            ('-', format!("leaves git, and is orphaned in the cluster: {why}"))
        }
        (_, None) => ('-', "the whole resource is removed".to_owned()),
        (ChangeKind::Added, Some(field)) => ('+', format!("{field}: {new}")),
        (ChangeKind::Removed, Some(field)) => ('-', format!("{field}: {old}")),
        (ChangeKind::Changed, Some(field)) => ('~', format!("{field}: {old} -> {new}")),
        (ChangeKind::Moved, Some(field)) => ('~', format!("{field}: moved from position {old} to {new}")),
    }
}

/// Printable lines that fit. `has_place` adds the file and line. An added resource is shown by what tells it from
/// its `model`, if it has one: a copy for another build that stands above it.
pub fn lines(change: &Change, has_place: bool, model: Option<&Change>) -> Vec<Line> {
    let (sign, whole) = one_line(change);
    let place = if has_place { place_of(change) } else { String::new() };
    let (head, body) = match (change.change, &change.field, model) {
        (ChangeKind::Added, None, Some(model)) => {
            let body = changed_lines(&as_text(&model.new), &as_text(&change.new));
            (format!("{whole}, as above but for these lines"), cut(body, MOST_LINES_OF_A_VALUE))
        }
        (ChangeKind::Added, None, None) => {
            let is_crd = change.resource.starts_with("CustomResourceDefinition/");
            (whole, cut(all_lines(sign, &change.new), if is_crd { MOST_LINES_OF_A_CRD } else { MOST_LINES_OF_A_VALUE }))
        }
        (ChangeKind::Changed, Some(field), _) if has_many_lines(change) || is_long(change, &whole, &place) => {
            (format!("{field}: these lines change"), changed_value(&change.old, &change.new))
        }
        (ChangeKind::Added | ChangeKind::Removed, Some(field), _) if is_long(change, &whole, &place) => {
            let value = if sign == '+' { &change.new } else { &change.old };
            (format!("{field}:"), cut(all_lines(sign, value), MOST_LINES_OF_A_VALUE))
        }
        _ => (whole, vec![]),
    };
    let indented = body.into_iter().map(|(sign, rest)| (sign, format!("  {rest}")));
    [(sign, head + &place)].into_iter().chain(indented).flat_map(fitted).collect()
}

fn place_of(change: &Change) -> String {
    let through = change.template.as_ref().map(|template| format!(", through {template}")).unwrap_or_default();
    change.file.as_ref().zip(change.line).map(|(file, line)| format!("  ({file}:{line}{through})")).unwrap_or_default()
}

/// The line made printable, as several if it is too long.
pub fn fitted((sign, rest): Line) -> impl Iterator<Item = Line> + use<> {
    let pieces = wrapped(&rest, WIDTH).into_iter().enumerate();
    pieces.map(move |(at, piece)| (sign, if at == 0 { piece } else { format!("    {piece}") }))
}

fn has_many_lines(change: &Change) -> bool {
    let texts = change.old.as_str().zip(change.new.as_str());
    texts.is_some_and(|(old, new)| old.lines().count().max(new.lines().count()) >= MANY_LINES)
}

fn is_long(change: &Change, whole: &str, place: &str) -> bool {
    let of_values = whole.len() - change.field.as_ref().map_or(0, String::len);
    whole.len() + place.len() >= WIDTH && of_values > LONG_VALUES
}

/// A string is its own text, unless it is JSON on one line, such as a dashboard. All else is YAML.
fn as_text(value: &Value) -> String {
    let Some(text) = value.as_str() else { return emit::to_string(&json::from_value(value)) };
    let parsed = (text.len() >= WIDTH && text.lines().count() == 1).then(|| serde_json::from_str::<Value>(text));
    match parsed {
        Some(Ok(inner @ (Value::Object(_) | Value::Array(_)))) => json::pretty(&inner),
        _ => text.to_owned(),
    }
}

fn all_lines(sign: char, value: &Value) -> Vec<Line> {
    as_text(value).lines().map(|line| (sign, line.to_owned())).collect()
}

/// Counts a long line as the several that it will take.
fn cut(lines: Vec<Line>, most: usize) -> Vec<Line> {
    let mut lines: Vec<_> = lines.into_iter().flat_map(|(sign, rest)| in_pieces(sign, &rest)).collect();
    if lines.len() > most {
        let note = format!("[{} cut; `--format json` has it all]", count(lines.len() - most, "more line"));
        lines.truncate(most);
        lines.push((' ', note));
    }
    lines
}

fn in_pieces(sign: char, text: &str) -> Vec<Line> {
    wrapped(text, WIDTH - 4).into_iter().map(|piece| (sign, piece)).collect()
}

fn changed_value(old: &Value, new: &Value) -> Vec<Line> {
    let (mut before, mut after) = (as_text(old), as_text(new));
    // They differ only in how the JSON is laid out, or one is the text of the other.
    if before == after {
        (before, after) = (old.to_string(), new.to_string());
    }
    if before.contains('\n') || after.contains('\n') {
        return changed_lines(&before, &after);
    }
    let [before, after] = around_the_difference(&before, &after);
    vec![('-', before), ('+', after)]
}

/// Each with its number.
fn changed_lines(old: &str, new: &str) -> Vec<Line> {
    let (old, new, mut lines) = (old.tokenize_lines(), new.tokenize_lines(), vec![]);
    for run in sequence_diff::runs(&old, &new, Effort::Bounded).into_iter().filter(|run| !run.is_equal) {
        for (sign, side, positions) in [('-', &old, run.old), ('+', &new, run.new)] {
            lines.extend(positions.map(|at| (sign, format!("{}: {}", at + 1, side[at].trim_end_matches('\n')))));
        }
    }
    lines
}

/// Two lines without most of what they share at their ends, if they are too long to be shown whole.
fn around_the_difference(old: &str, new: &str) -> [String; 2] {
    if old.len().max(new.len()) < WIDTH - 4 {
        return [old.to_owned(), new.to_owned()];
    }
    let same_start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let ends = old.bytes().skip(same_start).rev().zip(new.bytes().skip(same_start).rev());
    let same_end = ends.take_while(|(a, b)| a == b).count();
    [old, new].map(|text| {
        let start = text.floor_char_boundary(same_start.saturating_sub(CONTEXT));
        let end = text.ceil_char_boundary(text.len() - same_end.saturating_sub(CONTEXT));
        let mark = |is_cut| if is_cut { "[...]" } else { "" };
        format!("{}{}{}", mark(start > 0), &text[start..end], mark(end < text.len()))
    })
}
