//! Builds trees from granit-parser's events, and holds them to the limits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base64::Engine as _;
use granit_parser::{Event, Parser, ScalarStyle, StrInput, StructureStyle, Tag};
use rustc_hash::FxHashMap;

use super::RepeatedKeys;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::yaml::scalar::{self, Resolved};
use crate::yaml::{Extent, Map, Node, Style, Text, Value, syntax_error};

/// Values are added to the file's shared count in batches of this many.
const COUNT_BATCH: usize = 4096;

/// What all the pieces of one file have used up.
#[derive(Default)]
pub struct Budget {
    file_bytes: usize,
    values: AtomicUsize,
    expanded_values: AtomicUsize,
    expanded_bytes: AtomicUsize,
    indentation: AtomicUsize,
    /// `None` if one is an error.
    repeated_keys: Option<Mutex<RepeatedKeys>>,
}

impl Budget {
    pub fn for_file(text: &str) -> Self {
        Self { file_bytes: text.len(), ..Self::default() }
    }

    pub fn allowing_repeated_keys(self) -> Self {
        Self { repeated_keys: Some(Mutex::default()), ..self }
    }

    /// In the order of the file.
    pub fn into_repeated_keys(self) -> RepeatedKeys {
        let mut keys = self.repeated_keys.and_then(|keys| keys.into_inner().ok()).unwrap_or_default();
        keys.sort_by_key(|(_, span)| span.offset());
        keys
    }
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

/// Reads one piece of a file.
pub struct Builder<'a> {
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
    pub fn new(text: &'a str, start: Span, budget: &'a Budget) -> Self {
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

    pub fn documents(mut self) -> Result<Vec<Node>> {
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
                if let Some(first) = map.get(&key) {
                    let Some(Ok(mut allowed)) = self.budget.repeated_keys.as_ref().map(Mutex::lock) else {
                        return Err(repeated_key(&key, value.span).related(first.span, "first set here"));
                    };
                    allowed.push((key.clone(), value.span));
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
        let values = self.budget.expanded_values.fetch_add(extent.values, Relaxed) + extent.values;
        let bytes = self.budget.expanded_bytes.fetch_add(extent.bytes, Relaxed) + extent.bytes;
        if values > limits::EXPANDED_VALUES || bytes > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(span, "aliases expand"));
        }
        let node = Node { span, ..node.clone() };
        self.descend(extent.depth, span)?;
        self.add(node, 0)
    }

    fn descend(&mut self, levels: usize, span: Span) -> Result<()> {
        self.deepest = self.deepest.max(self.open.len() + levels);
        if self.deepest > limits::NESTING { Err(limits::too_deep(span)) } else { Ok(()) }
    }

    fn finish(&mut self, document: Node) -> Result<()> {
        // Without aliases a printed line takes two bytes of input, so most files need no measuring.
        let most_indentation = self.budget.file_bytes.saturating_mul(std::mem::take(&mut self.deepest));
        if most_indentation > limits::INDENTATION_BYTES || !self.anchors.is_empty() {
            let bytes = document.extent().indentation_at(0);
            if self.budget.indentation.fetch_add(bytes, Relaxed) + bytes > limits::INDENTATION_BYTES {
                return Err(limits::too_indented(document.span));
            }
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
            if self.budget.values.fetch_add(COUNT_BATCH, Relaxed) > limits::VALUES_PER_FILE {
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
        if matches!(node.as_scalar(), Some(text) if text.len() <= 5 && text.contains('.'))
            && matches!(node.resolve(), Some(Resolved::Float(number)) if !number.is_finite())
        {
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
