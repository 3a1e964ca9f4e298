//! Names the usual causes behind a parser's complaint. Never quotes the text, which may be a Secret.

use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::Symptom;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;

/// An error for the marker that git leaves in a file with an unresolved conflict.
pub fn merge_conflict(text: &str, start: Span) -> Option<Diagnostic> {
    let (at, _) = text.match_indices("<<<<<<< ").find(|(at, _)| *at == 0 || text[..*at].ends_with('\n'))?;
    Some(
        Diagnostic::error(RuleName::Syntax, start.plus(at), "unresolved merge conflict marker")
            .hint("finish the merge: keep one side and delete the <<<<<<<, ======= and >>>>>>> lines")
            .with_symptom(Symptom::NotYamlYet),
    )
}

/// Explains a failure at byte `offset` of `text`, which begins at `start`.
pub fn explain(text: &str, start: Span, offset: usize, complaint: &str) -> Diagnostic {
    if let Some(conflict) = merge_conflict(text, start) {
        return conflict;
    }
    let offset = text.floor_char_boundary(offset);
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    // A parser often notices a bad line only on the next one.
    let previous_start = text[..line_start.saturating_sub(1)].rfind('\n').map_or(0, |at| at + 1);
    let line_end = line_start + line.len();
    if let Some(at) = text[previous_start..line_end].find("{{") {
        return Diagnostic::error(
            RuleName::Syntax,
            start.plus(previous_start + at),
            "this is an unrendered Helm template, not YAML",
        )
        .hint("render it first (`helm template CHART | render --base -`), or quote the value if the braces are meant")
        .with_symptom(Symptom::NotYamlYet);
    }
    if let Some(at) = text[previous_start..line_end].find('\u{A0}') {
        return Diagnostic::error(
            RuleName::Syntax,
            start.plus(previous_start + at),
            "this is a no-break space, not a space",
        )
        .hint("type the space again; text copied from a web page often has these");
    }
    let next_end = text[line_end..].split_inclusive('\n').take(2).map(str::len).sum::<usize>() + line_end;
    let mut at = line_start;
    for candidate in text[line_start..next_end].split_inclusive('\n') {
        if candidate.trim_start_matches(' ').starts_with('\t') && !candidate.trim().is_empty() {
            return Diagnostic::error(
                RuleName::Syntax,
                start.plus(at),
                "a tab is used for indentation, which YAML forbids",
            )
            .hint("indent with spaces");
        }
        at += candidate.len();
    }
    Diagnostic::error(RuleName::Syntax, start.plus(offset), format!("invalid YAML: {complaint}"))
        .hint("check the indentation, quotes and brackets on this line and the one before it")
}
