//! Adds and removes the children of a flow map or list, with their commas.

use super::layout::Child;
use super::lines;
use super::values::{Plan, Splicer};

impl Splicer<'_> {
    /// At least one child is kept, or there is nothing to do.
    pub fn flow_members(&mut self, children: &[Child], plan: &Plan<'_>) {
        let text = self.text;
        let comma_of = |child: &Child| {
            Some(lines::next_token(text, child.value.range.end)).filter(|&at| text[at..].starts_with(','))
        };
        let Some(last_kept) = plan.is_kept.iter().rposition(|&is_kept| is_kept) else { return };
        let has_closing_comma = children.last().and_then(comma_of).is_some();
        for (index, child) in children.iter().enumerate() {
            let (end, comma) = (child.value.range.end, comma_of(child));
            let new = |follows| -> Vec<_> {
                let added = plan.added.get(&follows).into_iter().flatten();
                added.map(|&(key, value)| self.manner.flow_member(key, value)).collect()
            };
            let (before, after) = (if index == 0 { new(None) } else { vec![] }, new(Some(index)));
            let rest = text[end..lines::end(text, end)].trim_start_matches([' ', ',']);
            let has_own_lines =
                lines::is_first_on_its_line(text, child.start) && (rest.is_empty() || rest.starts_with('#'));
            let as_lines = |new: &[String]| {
                let margin = &text[lines::start(text, child.start)..child.start];
                new.iter().map(|one| format!("{margin}{one}")).collect::<Vec<_>>().join(",\n")
            };
            if !before.is_empty() && has_own_lines {
                self.edits.insert(lines::start(text, child.start), as_lines(&before) + ",\n");
            } else if !before.is_empty() {
                self.edits.insert(child.start, before.join(", ") + ", ");
            }
            let past_blanks = |at: usize| text.len() - text[at..].trim_start_matches(' ').len();
            // The blank before a comment has to stay.
            let past_comma =
                comma.map(|at| if text[past_blanks(at + 1)..].starts_with('#') { at + 1 } else { past_blanks(at + 1) });
            if !plan.is_kept[index] {
                match has_own_lines && comma.is_none_or(|at| at < lines::end(text, end)) {
                    true => self.edits.replace(lines::start(text, child.start)..lines::next(text, end), ""),
                    false => self.edits.replace(child.start..past_comma.unwrap_or(end), ""),
                }
                continue;
            }
            let ends_without_comma = index == last_kept && !has_closing_comma;
            if has_own_lines && !after.is_empty() && comma.is_none_or(|at| at < lines::end(text, end)) {
                self.edits.insert(end, if comma.is_none() { "," } else { "" });
                self.edits
                    .insert(lines::next(text, end), as_lines(&after) + if ends_without_comma { "\n" } else { ",\n" });
                continue;
            }
            self.edits.insert(end, after.iter().map(|one| format!(", {one}")).collect::<String>());
            if let Some((comma, past)) = comma.zip(past_comma)
                && ends_without_comma
            {
                self.edits.replace(comma..past, "");
            }
        }
    }
}
