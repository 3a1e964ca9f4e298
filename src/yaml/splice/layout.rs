//! Where each value of a document begins and ends in its text.

use std::iter::Peekable;
use std::ops::Range;

use granit_parser::{Event, Parser, StructureStyle};

use super::lines;
use crate::yaml::parse::scalar_style;
use crate::yaml::{Style, Text};

/// The stretch of text that one value takes, and the layout of what is in it.
pub struct Layout {
    /// Without its anchor and tag.
    pub range: Range<usize>,
    /// Zero if it has none.
    pub anchor: usize,
    pub shape: Shape,
}

/// The form in which a value is written.
pub enum Shape {
    Scalar(Style),
    Alias(usize),
    Block(Vec<Child>),
    Flow(Vec<Child>),
    /// Nothing after a colon or dash, or a pair in a flow list. It can only be replaced whole.
    Other,
}

/// Its name, and where it is written.
type Key = (Text, Range<usize>);

/// An entry of a map, or an item of a list.
pub struct Child {
    /// Its key or dash; in a flow list, its value.
    pub start: usize,
    pub key: Option<Key>,
    /// After its colon or dash.
    pub slot: usize,
    pub value: Layout,
}

impl Layout {
    pub fn children(&self) -> &[Child] {
        match &self.shape {
            Shape::Block(children) | Shape::Flow(children) => children,
            _ => &[],
        }
    }
}

/// The documents that hold a map or a list. The text is one that `parse` has accepted, and so is not too deep.
pub fn documents(text: &str) -> Option<Vec<Layout>> {
    let options = granit_parser::options! { emit_comments: false };
    let located =
        |(event, span): (_, granit_parser::Span)| Some((event, span.start.byte_offset()?..span.end.byte_offset()?));
    let events: Option<Vec<_>> =
        Parser::new_from_str_with_options(text, options).map(|event| located(event.ok()?)).collect();
    let mut reader = Reader { text, events: events?.into_iter().peekable() };
    let mut documents = vec![];
    while let Some((event, range)) = reader.events.peek() {
        match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                let start = range.start;
                documents.push(reader.value(start)?);
            }
            _ => drop(reader.events.next()),
        }
    }
    Some(documents)
}

struct Reader<'a> {
    text: &'a str,
    events: Peekable<std::vec::IntoIter<(Event<'a>, Range<usize>)>>,
}

impl Reader<'_> {
    /// Where the `count` anchors and tags after `from` end.
    fn after_properties(&self, from: usize, count: usize) -> usize {
        (0..count).fold(from, |at, _| {
            let start = lines::next_token(self.text, at);
            let rest = &self.text[start..];
            if rest.starts_with(['&', '!']) { start + rest.find(char::is_whitespace).unwrap_or(rest.len()) } else { at }
        })
    }

    fn value(&mut self, from: usize) -> Option<Layout> {
        let (event, range) = self.events.next()?;
        let (anchor, has_tag) = match &event {
            Event::Scalar { anchor_id, tag, .. }
            | Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => (*anchor_id, tag.is_some()),
            _ => (0, false),
        };
        let from = self.after_properties(from, usize::from(anchor != 0) + usize::from(has_tag));
        let start = lines::next_token(self.text, from);
        let (range, shape) = match event {
            Event::Scalar { style, .. } if style.is_omitted() => (from..from, Shape::Other),
            Event::Scalar { style, .. } => {
                let style = scalar_style(style);
                (start..self.end_of_scalar(start, range.end, style)?, Shape::Scalar(style))
            }
            Event::Alias { anchor_id, .. } => (start..range.end, Shape::Alias(anchor_id)),
            Event::SequenceStart { style, .. } => self.collection(start, false, style == StructureStyle::Flow)?,
            Event::MappingStart { style, .. } => self.collection(start, true, style == StructureStyle::Flow)?,
            _ => return None,
        };
        Some(Layout { range, anchor, shape })
    }

    fn end_of_scalar(&self, start: usize, end: usize, style: Style) -> Option<usize> {
        if !matches!(style, Style::Literal | Style::Folded) {
            return Some(end);
        }
        let block = self.text.get(start..end.max(start + 1))?;
        let keeps_blank_lines = block.split_whitespace().next()?.contains('+');
        let content = if keeps_blank_lines { block.trim_end_matches(' ') } else { block.trim_end() };
        let content = content.strip_suffix('\n').map_or(content, |rest| rest.trim_end_matches('\r'));
        Some(lines::end(self.text, start + content.len()))
    }

    fn collection(&mut self, start: usize, is_map: bool, is_flow: bool) -> Option<(Range<usize>, Shape)> {
        let has_brackets = is_flow && self.text[start..].starts_with(if is_map { '{' } else { '[' });
        let (mut children, mut end) = (vec![], start + usize::from(has_brackets));
        let past_comma = |text: &str, at| {
            let at = lines::next_token(text, at);
            if has_brackets && text[at..].starts_with(',') { lines::next_token(text, at + 1) } else { at }
        };
        while self
            .events
            .next_if(|(event, _)| matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }))
            .is_none()
        {
            let start = past_comma(self.text, end);
            let (key, slot) = if is_map { self.key(start)? } else { (None, start + usize::from(!is_flow)) };
            let value = self.value(slot)?;
            end = value.range.end;
            children.push(Child { start, key, slot, value });
        }
        Some(match (is_flow, has_brackets) {
            (true, true) => (start..past_comma(self.text, end) + 1, Shape::Flow(children)),
            (true, false) => (start..end, Shape::Other),
            (false, _) => (start..end, Shape::Block(children)),
        })
    }

    fn key(&mut self, start: usize) -> Option<(Option<Key>, usize)> {
        let (Event::Scalar { value, .. }, _) = self.events.peek()? else { return None };
        let name = Text::from(value.as_ref());
        let range = self.value(start)?.range;
        let colon = lines::next_token(self.text, range.end);
        let slot = if self.text[colon..].starts_with(':') { colon + 1 } else { range.end };
        Some((Some((name, range)), slot))
    }
}
