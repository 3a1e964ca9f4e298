//! One template of a ResourceSet. It is filled in as text and then read as YAML, and each value gets its line back.

use gotmpl::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::gitops::templates::{Dialect, Engine, misfit, slug};
use crate::gitops::work::Attempt;
use crate::vfs::loader::Loader;
use crate::yaml::{Node, emit, json, parse};

pub static FLUX_OPERATOR: Dialect =
    Dialect { delimiters: ["<<", ">>"], functions: &[("inputs", |data, _| Ok(data.clone())), ("slugify", slugify)] };

/// Stands before and after the number of a line, so that its origin is known once the template has run.
const MARK: char = '\u{E000}';
const LONGEST_LABEL: usize = 63;

/// An item of `resources`, or a `resourcesTemplate`.
pub struct Template<'a> {
    written: &'a Node,
    text: String,
    /// For a `resourcesTemplate`, where each line that has a mark stands.
    lines: Vec<Span>,
}

fn slugify(_: &Value, arguments: &[Value]) -> gotmpl::Result<Value> {
    let [Value::String(text)] = arguments else { return Err(misfit("slugify", arguments)) };
    Ok(slug(text, LONGEST_LABEL, true))
}

impl<'a> Template<'a> {
    /// The operator gets it as JSON, so the author's quotes and order are gone.
    pub fn of_resource(written: &'a Node) -> Self {
        Self { written, text: emit::to_string(&json::from_value(&json::to_value(written))), lines: vec![] }
    }

    /// A line is marked after its indentation, if plain text starts there. That leaves what `<<-` trims as it is.
    pub fn of_text(written: &'a Node, loader: &Loader) -> Self {
        let start = loader.inline(written.text(), written.span).start;
        let (mut text, mut lines, mut offset, mut is_in_action) = (String::new(), vec![], 0, false);
        for line in written.text().split_inclusive('\n') {
            let (indentation, rest) = line.split_at(line.len() - line.trim_start().len());
            text += indentation;
            if !(is_in_action || rest.is_empty() || rest.starts_with("<<")) {
                text += &format!("{MARK}{}{MARK}", lines.len());
                lines.push(start.plus(offset + indentation.len()));
            }
            text += rest;
            offset += line.len();
            is_in_action = match (rest.rfind("<<"), rest.rfind(">>")) {
                (None, None) => is_in_action,
                (opening, closing) => opening > closing,
            };
        }
        Self { written, text, lines }
    }

    pub fn fill(&self, engine: &Engine, input: &Value) -> Attempt<Vec<Node>> {
        let (text, origins) = self.without_marks(&engine.fill(&self.text, self.written.span, input, true)?);
        let origin = |span: Span| {
            let before = origins.partition_point(|(offset, _)| *offset <= span.offset());
            origins[..before].last().map_or(self.written.span, |(_, origin)| *origin)
        };
        let mut documents = parse::documents_in(&text, Span::NONE).map_err(|fault| {
            let message = format!("once this template is filled in: {}", fault.message);
            Diagnostic::error(RuleName::Template, origin(fault.span), message)
        })?;
        for document in &mut documents {
            if self.written.is_map() {
                take_lines(document, self.written);
            } else {
                document.for_each_mut(&mut |node| node.span = origin(node.span));
            }
        }
        Ok(documents)
    }

    /// The text, and for each mark its offset there and the line that it stands for.
    fn without_marks(&self, marked: &str) -> (String, Vec<(usize, Span)>) {
        if self.lines.is_empty() {
            return (marked.to_owned(), vec![]);
        }
        let (mut text, mut origins) = (String::new(), vec![]);
        for (at, piece) in marked.split(MARK).enumerate() {
            match piece.parse().ok().and_then(|line: usize| self.lines.get(line)).filter(|_| at % 2 == 1) {
                Some(origin) => origins.push((text.len(), *origin)),
                None => text += piece,
            }
        }
        (text, origins)
    }
}

/// Each value gets the line of the one at its path in `written`, or of the nearest above that.
fn take_lines(filled: &mut Node, written: &Node) {
    filled.span = written.span;
    let steps: Vec<_> = filled.steps().map(|(step, _)| step).collect();
    for step in steps {
        let Some(child) = filled.child_mut(&step) else { continue };
        match written.child(&step) {
            Some(own) => take_lines(child, own),
            None => child.for_each_mut(&mut |node| node.span = written.span),
        }
    }
}
