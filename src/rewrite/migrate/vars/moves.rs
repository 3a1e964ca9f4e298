//! How replacements can fill the slots of a string. Only what stock kustomize does alike is used.

use super::template::Template;
use crate::yaml::{FieldPath, Node, parse, restyle};

/// An `index` past the last part, which appends.
pub const END: usize = 9999;
const LONGEST_DELIMITER: usize = 24;
const MARK: &str = "RENDER_SLOT";

/// One way for a replacement to fill one slot.
pub enum Move {
    /// Copies the value of a slot over the whole field.
    Whole(usize),
    /// Copies it over one part.
    Part { slot: usize, delimiter: String, index: usize },
    /// Copies it to a field of the YAML that the string holds.
    Inside { slot: usize, document: Node, path: FieldPath },
    /// Puts back the end of the text, which an earlier move has cut off.
    Append { delimiter: String, text: String },
    /// Writes the whole text afresh.
    Reset(String),
}

/// The moves for one string, and the slots that no move can fill.
pub struct Plan {
    pub moves: Vec<Move>,
    /// The slots that no move fills.
    pub literal_slots: Vec<usize>,
}

/// What to write in the slots so that as many as possible can be filled: placeholders, or else the values.
pub fn best_contents(template: &Template<'_>) -> Vec<String> {
    let mut contents: Vec<_> = template.slots.iter().map(|slot| slot.placeholder()).collect();
    for at in (0..contents.len()).filter(|&at| is_a_file(template) && !template.slots[at].source.node.secret) {
        // A field of a file keeps its type, so a number has to stand there as one.
        let mut typed = contents.clone();
        typed[at].clone_from(&template.slots[at].value);
        if inside(template, &contents, at).is_none() && inside(template, &typed, at).is_some() {
            contents = typed;
        }
    }
    // One literal can keep another slot from being reached.
    for _ in 0..2 {
        for at in plan(template, &contents).literal_slots {
            contents[at].clone_from(&template.slots[at].value);
        }
    }
    contents
}

/// `contents` is what the slots hold now.
pub fn plan(template: &Template<'_>, contents: &[String]) -> Plan {
    let (mut contents, mut plan) = (contents.to_vec(), Plan { moves: vec![], literal_slots: vec![] });
    let can_be_copied = |at: usize| {
        let slot = &template.slots[at];
        !slot.source.is_late && slot.source.node.text() == slot.value
    };
    let mut unfilled = vec![];
    // From the right, so that no value changes the positions of the parts still to come.
    for at in (0..contents.len()).rev() {
        // In a file, a path says more than the position of a word, and survives an edit.
        let prefers_a_path = is_a_file(template) && inside(template, &contents, at).is_some();
        match by_delimiter(template, &contents, at).filter(|_| can_be_copied(at) && !prefers_a_path) {
            Some(moves) => {
                plan.moves.extend(moves);
                contents[at].clone_from(&template.slots[at].value);
            }
            None => unfilled.push(at),
        }
    }
    for at in unfilled.into_iter().rev() {
        match inside(template, &contents, at).filter(|_| can_be_copied(at)) {
            Some(found) => {
                plan.moves.push(found);
                contents[at].clone_from(&template.slots[at].value);
            }
            None => plan.literal_slots.push(at),
        }
    }
    if matches!(plan.moves.last(), Some(Move::Inside { .. })) && template.filled(&contents).ends_with('\n') {
        plan.moves.push(Move::Append { delimiter: "\n".into(), text: String::new() });
    }
    plan
}

fn is_a_file(template: &Template<'_>) -> bool {
    template.texts.iter().any(|text| text.contains('\n'))
}

fn by_delimiter(template: &Template<'_>, contents: &[String], slot: usize) -> Option<Vec<Move>> {
    let ([before, after], value) = (template.around(contents, slot), &template.slots[slot].value);
    let (left, right) = (&template.texts[slot], &template.texts[slot + 1]);
    let ends = left.char_indices().rev().take(LONGEST_DELIMITER).map(|(at, _)| &left[at..]);
    let starts = right.char_indices().take(LONGEST_DELIMITER).map(|(at, c)| &right[..at + c.len_utf8()]);
    let mut delimiters: Vec<_> = ends.chain(starts).collect();
    // One that is not in the value finds the same part when an overlay runs the replacement again.
    delimiters.sort_by_key(|delimiter| {
        (value.contains(delimiter), delimiter.starts_with(char::is_alphanumeric), delimiter.len())
    });
    let text = [&*before, &contents[slot], &after].concat();
    let replace = |delimiter: &str, lost: &str| {
        let (mut parts, index): (Vec<_>, _) = (text.split(delimiter).collect(), before.matches(delimiter).count());
        let is_the_slot = *parts.get(index)? == [&contents[slot], lost].concat()
            && (before.is_empty() || before.ends_with(delimiter));
        parts[index] = value;
        let is_right = is_the_slot && parts.join(delimiter) + lost == [&*before, value, &after].concat();
        is_right.then(|| Move::Part { slot, delimiter: delimiter.into(), index })
    };
    if let Some(found) = delimiters.iter().find_map(|delimiter| replace(delimiter, "")) {
        return Some(vec![found]);
    }
    // The rest of the last line may go with the slot, and be put back.
    if slot + 1 != contents.len() || after.trim_end().contains('\n') {
        return None;
    }
    let first = after.chars().next()?;
    let found = delimiters.iter().find_map(|delimiter| replace(delimiter, &after))?;
    Some(vec![found, Move::Append { delimiter: first.into(), text: after[first.len_utf8()..].into() }])
}

/// kustomize prints such a document anew, so this works only where that changes nothing but its last line break.
fn inside(template: &Template<'_>, contents: &[String], slot: usize) -> Option<Move> {
    let [before, after] = template.around(contents, slot);
    let with = |content: &str| [&*before, content, &after].concat();
    let mut found = None;
    parse::embedded(&with(MARK))?.for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
        if node.text() == MARK {
            found = Some(path.clone());
        }
    });
    let (path, value, text) = (found?, &template.slots[slot].value, with(&contents[slot]));
    let (document, wanted_text) = (parse::embedded(&text)?, with(value));
    let wanted =
        parse::embedded(&wanted_text)?.at(&path).filter(|new| new.text() == value && !value.is_empty())?.clone();
    // The field keeps its type, whatever is copied into it.
    let mut changed = document.clone();
    let old = changed.at_mut(&path).filter(|old| old.has_type_of(&wanted) && old.style == wanted.style)?;
    *old = Node { span: old.span, ..wanted };
    let is_unchanged = restyle::reprint(&changed, &text) == wanted_text.strip_suffix('\n').unwrap_or(&wanted_text);
    is_unchanged.then_some(Move::Inside { slot, document, path })
}
