//! Builds trees from granit-parser's events, and holds them to the limits.

use base64::Engine as _;
use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle, Tag};
use rustc_hash::FxHashMap;

use super::budget::{Budget, COUNT_BATCH};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::yaml::scalar::{self, Resolved};
use crate::yaml::{Extent, Map, Node, Style, Text, Value, syntax_error};

/// The documents of one piece of a file.
pub fn documents(text: &str, start: Span, budget: &Budget) -> Result<Vec<Node>> {
    Builder::new(text, start, budget).documents()
}

/// A map or list whose end has not come yet.
struct Open {
    span: Span,
    style: Style,
    anchor: usize,
    is_map: bool,
    /// Where this collection's children begin in `Builder::entries` or `Builder::items`.
    first_child: usize,
    key: Option<(Text, Span)>,
    /// The value of this map's `<<` key.
    merged: Option<Node>,
    expects_merged: bool,
}

struct Builder<'a> {
    text: &'a str,
    start: Span,
    budget: &'a Budget,
    uncounted: usize,
    /// The deepest nesting so far in the current document.
    deepest: usize,
    /// Where the last scalar, alias or closing bracket ended. A block collection ends there too.
    last_end: Span,
    open: Vec<Open>,
    items: Vec<Node>,
    entries: Vec<(Text, Node)>,
    anchors: FxHashMap<usize, (Node, Option<Extent>)>,
    documents: Vec<Node>,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, start: Span, budget: &'a Budget) -> Self {
        Self {
            text,
            start,
            budget,
            uncounted: 0,
            deepest: 0,
            last_end: start,
            open: vec![],
            items: vec![],
            entries: vec![],
            anchors: FxHashMap::default(),
            documents: vec![],
        }
    }

    fn parser(&self) -> Parser<'a, StrInput<'a>> {
        let options = granit_parser::options! {
            block_scalar_eof_without_line_feed: true,
            emit_comments: false,
        };
        Parser::new_from_str_with_options(self.text, options)
    }

    fn documents(mut self) -> Result<Vec<Node>> {
        for event in self.parser() {
            let (event, range) = match event {
                Ok(event) => event,
                Err(error) => return Err(self.parser_error(&error)),
            };
            let span = self.start.plus(range.start.byte_offset().unwrap_or_default());
            let end = self.start.plus(range.end.byte_offset().unwrap_or_default());
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    if !style.is_omitted() {
                        self.last_end = end;
                    }
                    let text = if style.is_omitted() { Text::default() } else { value.into() };
                    let mut node = Node::new(Value::Scalar(text), scalar_style(style), span);
                    if let Some(tag) = tag {
                        apply_tag(&mut node, &tag)?;
                    }
                    self.add(node, anchor_id)?;
                }
                Event::SequenceStart { style, anchor_id, .. } => self.begin(false, style, anchor_id, span)?,
                Event::MappingStart { style, anchor_id, .. } => self.begin(true, style, anchor_id, span)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(end)?,
                Event::Alias { anchor_id, .. } => {
                    self.last_end = end;
                    self.alias(anchor_id, span)?;
                }
                _ => {}
            }
        }
        Ok(self.documents)
    }

    fn parser_error(&self, error: &granit_parser::ScanError) -> Diagnostic {
        let offset = error.marker().byte_offset().unwrap_or_default();
        match error.kind() {
            granit_parser::ErrorKind::RecursionLimitExceeded => limits::too_deep(self.start.plus(offset)),
            _ => syntax_error::explain(self.text, self.start, offset, &error.info()),
        }
    }

    fn refuse(&self, span: Span, complaint: &str) -> Diagnostic {
        syntax_error::explain(self.text, self.start, span.offset().saturating_sub(self.start.offset()), complaint)
    }

    fn begin(&mut self, is_map: bool, style: StructureStyle, anchor: usize, span: Span) -> Result<()> {
        self.descend(1, span)?;
        let style = if style == StructureStyle::Flow { Style::Flow } else { Style::Plain };
        let first_child = if is_map { self.entries.len() } else { self.items.len() };
        self.open.push(Open {
            span,
            style,
            anchor,
            is_map,
            first_child,
            key: None,
            merged: None,
            expects_merged: false,
        });
        Ok(())
    }

    fn end(&mut self, end: Span) -> Result<()> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        if open.style == Style::Flow {
            self.last_end = end;
        }
        let mut node = if open.is_map {
            let mut map = Map::with_capacity(self.entries.len() - open.first_child);
            for (key, value) in self.entries.drain(open.first_child..) {
                if let Some(first) = map.get(&key)
                    && !self.budget.repeat_key(&key, value.span)
                {
                    return Err(repeated_key(&key, value.span).related(first.span, "first set here"));
                }
                map.insert(key, value);
            }
            if let Some(merged) = &open.merged {
                merge_into(&mut map, merged)?;
            }
            Node::map(map, open.span)
        } else {
            Node::list(self.items.drain(open.first_child..).collect(), open.span)
        };
        node.style = open.style;
        self.add(node, open.anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<()> {
        let Some((node, extent)) = self.anchors.get_mut(&anchor) else {
            return Err(self.refuse(span, "an alias refers to the value that holds it"));
        };
        let extent = *extent.get_or_insert_with(|| node.extent());
        self.budget.expand_alias(extent, span)?;
        let node = Node { span, ..node.clone() };
        self.descend(extent.depth, span)?;
        self.add(node, 0)
    }

    fn descend(&mut self, levels: usize, span: Span) -> Result<()> {
        self.deepest = self.deepest.max(self.open.len() + levels);
        if self.deepest > limits::NESTING { Err(limits::too_deep(span)) } else { Ok(()) }
    }

    fn finish(&mut self, document: Node) -> Result<()> {
        if self.budget.may_be_too_indented(std::mem::take(&mut self.deepest)) || !self.anchors.is_empty() {
            self.budget.take_indentation(&document)?;
        }
        if !document.is_null() {
            self.documents.push(document);
        }
        Ok(())
    }

    fn count(&mut self, span: Span) -> Result<()> {
        self.uncounted += 1;
        if self.uncounted == COUNT_BATCH {
            self.uncounted = 0;
            if !self.budget.take_values(COUNT_BATCH) {
                let limit = limits::VALUES_PER_FILE;
                return Err(limits::exceeded(span, format!("this file is past the limit of {limit} keys and values")));
            }
        }
        Ok(())
    }

    fn add(&mut self, mut node: Node, anchor: usize) -> Result<()> {
        self.count(node.span)?;
        node.span = node.span.up_to(self.last_end);
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), None));
        }
        if node.style == Style::Plain && node.as_scalar().is_some_and(scalar::is_not_finite) {
            return Err(Diagnostic::error(
                RuleName::Syntax,
                node.span,
                "Kubernetes has no infinite or undefined numbers",
            )
            .hint("quote the value if it is meant as text"));
        }
        let Some(parent) = self.open.last_mut() else { return self.finish(node) };
        if !parent.is_map {
            self.items.push(node);
        } else if let Some((key, key_span)) = parent.key.take() {
            // A field is reported at its key, which for a block value is on an earlier line.
            node.span = key_span.up_to(self.last_end);
            if !parent.expects_merged {
                self.entries.push((key, node));
            } else if parent.merged.replace(node).is_some() {
                return Err(repeated_key(&key, key_span));
            }
        } else if let Value::Scalar(key) = node.value {
            parent.expects_merged = node.style == Style::Plain && key == "<<";
            parent.key = Some((key, node.span));
        } else {
            return Err(self.refuse(node.span, "a key must be text, not a map or a list"));
        }
        Ok(())
    }
}

fn repeated_key(key: &str, span: Span) -> Diagnostic {
    Diagnostic::error(RuleName::RepeatedKey, span, format!("the key \"{key}\" is repeated"))
        .hint("merge the two or delete one; if a new document starts here, put a `---` line before it")
}

/// Applies a `<<` key: the map's own keys win, then the earlier of several merged maps.
fn merge_into(map: &mut Map, merged: &Node) -> Result<()> {
    for source in merged.as_list().unwrap_or(std::slice::from_ref(merged)) {
        if !source.is_map() {
            return Err(Diagnostic::error(RuleName::Syntax, merged.span, "`<<` needs a map or a list of maps"));
        }
        for (key, value) in source.entries() {
            map.get_or_insert(key, || value.clone());
        }
    }
    Ok(())
}

pub fn scalar_style(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::Plain { .. } => Style::Plain,
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::DoubleQuoted,
    }
}

fn apply_tag(node: &mut Node, tag: &Tag) -> Result<()> {
    let text = node.as_scalar().unwrap_or_default();
    let mismatch =
        || Diagnostic::error(RuleName::Syntax, node.span, format!("this value is not a valid {}", tag.original()));
    match (tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref(), scalar::resolve(text)) {
        (Some("binary"), _) => {
            let bytes = base64::prelude::BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            let decoded = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(mismatch)?;
            *node = Node::string(decoded, node.span);
        }
        (Some("null"), Resolved::Null)
        | (Some("bool"), Resolved::Boolean(_))
        | (Some("int" | "float"), Resolved::Integer(_))
        | (Some("float"), Resolved::Float(_)) => node.style = Style::Plain,
        (Some("null" | "bool" | "int" | "float"), _) => return Err(mismatch()),
        _ if node.style == Style::Plain => node.style = Style::Made,
        _ => {}
    }
    Ok(())
}
