//! The history of a field, and a resource with its patched lines marked.
//!
//! Both are read from the resource's log of writes, so they tell what the build really did. Nothing is built again,
//! and no step is known by name.

mod trail;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::secrets::Conceal;
use crate::base::secrets::conceal_fields;
use crate::base::source::Span;
use crate::base::suggest;
use crate::build::rendering::{Attribution, Rendering};
use crate::resource::{Author, Resource, Write, item_step};
use crate::yaml::{FieldPath, Node, Step, emit, json};

use std::fmt::Write as _;

use trail::Trail;

const SHORT_KINDS: [(&str, &str); 8] = [
    ("cm", "ConfigMap"),
    ("deploy", "Deployment"),
    ("ds", "DaemonSet"),
    ("netpol", "NetworkPolicy"),
    ("ns", "Namespace"),
    ("sa", "ServiceAccount"),
    ("sts", "StatefulSet"),
    ("svc", "Service"),
];

/// One write to a field, or its removal.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Event {
    /// The field that was asked for, or one inside it.
    pub field: String,
    /// Null for a removal. Secret values are masked.
    pub value: serde_json::Value,
    /// Whether the field was removed.
    pub removed: bool,
    /// Who did it.
    #[serde(flatten)]
    pub source: Attribution,
}

/// What happened to a resource, or to one of its fields.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// Oldest first.
    pub events: Vec<Event>,
    /// Without a field: the resource's YAML, with the source of each patched line in a comment.
    pub marked: Option<String>,
}

conceal_fields!(Event { field, value; removed, source });
conceal_fields!(Explanation { events, marked; });

fn find<'a>(rendering: &'a Rendering, wanted: &str, namespace: Option<&str>) -> Result<&'a Resource> {
    let (kind, name) = wanted.split_once('/').unwrap_or(("", wanted));
    let kind = SHORT_KINDS.iter().find(|(short, _)| *short == kind).map_or(kind, |(_, full)| full);
    let all = || rendering.resources.iter().map(|resource| &**resource);
    let of_kind = || {
        let in_place = move |resource: &&Resource| {
            namespace.is_none_or(|given| resource.id().stored_namespace() == given || resource.id().namespace == given)
        };
        all().filter(in_place).filter(|resource| kind.is_empty() || resource.id().kind.eq_ignore_ascii_case(kind))
    };
    let mut found: Vec<_> = of_kind().filter(|resource| resource.id().name == name).collect();
    if found.is_empty() {
        found.extend(of_kind().filter(|resource| resource.identities().any(|(_, earlier, _)| earlier == name)));
    }
    let refuse = |message| Diagnostic::error(RuleName::UnknownName, Span::NONE, message);
    match found[..] {
        [only] => Ok(only),
        [] => {
            let names: Vec<_> = all().map(|resource| resource.id().to_string()).collect();
            let nearest = suggest::nearest(wanted, names.iter().map(String::as_str), 3).join(", ");
            let place = namespace.map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
            Err(refuse(format!("there is no {wanted}{place}"))
                .maybe_hint((!nearest.is_empty()).then(|| format!("nearest: {nearest}"))))
        }
        _ => {
            let names: Vec<_> = found.iter().take(10).map(|resource| resource.id().in_full()).collect();
            Err(refuse(format!("{wanted} could be {}", names.join(" or ")))
                .hint("write KIND/NAME, and choose with --namespace"))
        }
    }
}

/// `path` as the log writes it: list items by their usual key, and keys with their dots.
fn as_logged(resource: &Resource, path: &[Step]) -> FieldPath {
    let mut logged = FieldPath::default();
    let mut rest = path;
    while let Some(step) = rest.first() {
        let written = resource
            .log()
            .iter()
            .rev()
            .filter_map(|write| write.new.as_ref()?.reach(logged.strip_prefix(&write.path[..])?));
        let mut parents =
            [resource.body(), resource.original()].into_iter().filter_map(|root| root.reach(&logged)).chain(written);
        let (next, used) = parents.find_map(|parent| step_into(&parent, rest)).unwrap_or((step.clone(), 1));
        logged.push(next);
        rest = &rest[used..];
    }
    logged
}

/// The step from `parent` that `path` starts with, and how many of its steps that takes.
fn step_into(parent: &Node, path: &[Step]) -> Option<(Step, usize)> {
    if let Some(items) = parent.as_list() {
        let position = match &path[0] {
            Step::Key(key) => key.parse().ok().filter(|&index| index < items.len()),
            step => step.position(items),
        };
        return position.map(|index| (item_step(&items[index], index), 1));
    }
    let keys: Vec<_> =
        path.iter().map_while(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None }).collect();
    (1..=keys.len())
        .map(|used| (Step::key(&keys[..used].join(".")), used))
        .find(|(step, _)| parent.child(step).is_some())
}

struct Historian<'a> {
    rendering: &'a Rendering,
    resource: &'a Resource,
}

impl Historian<'_> {
    fn event(&self, path: &FieldPath, value: Option<&Node>, author: Author, span: Span) -> Event {
        Event {
            field: path.to_string(),
            value: value.map(|value| json::to_value(&self.resource.masked(path, value))).unwrap_or_default(),
            removed: value.is_none(),
            source: self.rendering.attribute(self.resource, author, span),
        }
    }

    fn events(&self, asked: &FieldPath) -> Vec<Event> {
        let trail = Trail::of(self.resource, asked);
        let first = trail.first.and_then(|path| {
            let value = self.resource.original().reach(&path)?;
            Some(self.event(&path, Some(&value), Author::BASE, value.span))
        });
        let later = trail.writes.iter().filter_map(|(at, path)| self.event_of(&self.resource.log()[*at], path));
        first.into_iter().chain(later).collect()
    }

    /// What `write` did to the field at `path`, if anything.
    fn event_of(&self, write: &Write, path: &FieldPath) -> Option<Event> {
        let author = write.cause.author;
        let Some(inner) = path.strip_prefix(&write.path[..]).filter(|inner| !inner.is_empty()) else {
            return write
                .path
                .starts_with(path)
                .then(|| self.event(&write.path, write.new.as_ref(), author, write.span));
        };
        let reach = |whole: &Option<Node>| whole.as_ref()?.reach(inner);
        match (reach(&write.old), reach(&write.new)) {
            (None, None) => None,
            (_, None) => Some(self.event(path, None, author, write.span)),
            (_, Some(new)) => {
                Some(self.event(path, Some(&new), author, if write.is_inside_text { write.span } else { new.span }))
            }
        }
    }

    fn marked(&self) -> String {
        let mut authors = FxHashMap::default();
        for Write { new, span, cause, .. } in self.resource.log() {
            authors.insert(*span, cause.author);
            let mut unvisited: Vec<_> = new.iter().collect();
            while let Some(value) = unvisited.pop() {
                authors.insert(value.span, cause.author);
                unvisited.extend(value.children());
            }
        }
        let attribute = |author, span| self.rendering.attribute(self.resource, author, span);
        let (text, spans) = emit::with_spans(&self.resource.masked(&[], self.resource.body()));
        let mut marked = format!("# {} from {}\n", self.resource.id(), attribute(Author::BASE, self.resource.span()));
        let (mut spans, mut end) = (spans.into_iter().peekable(), 0);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let span = std::iter::from_fn(|| spans.next_if(|(offset, _)| *offset < end)).last().map(|(_, span)| span);
            match span.and_then(|span| Some(attribute(*authors.get(&span)?, span))) {
                Some(source) => _ = writeln!(marked, "{}  # {source}", line.trim_end()),
                None => marked.push_str(line),
            }
        }
        for write in
            self.resource.log().iter().filter(|write| write.new.is_none() && write.stands_in(self.resource.body()))
        {
            _ = writeln!(marked, "# {} removed by {}", write.path, attribute(write.cause.author, write.span));
        }
        marked
    }
}

/// Explains `Kind/name` in a rendering, or one field of it.
pub fn explain(rendering: &Rendering, name: &str, namespace: Option<&str>, field: Option<&str>) -> Result<Explanation> {
    let resource = find(rendering, name, namespace)?;
    let (historian, secrets) = (Historian { rendering, resource }, &rendering.sources.secrets);
    let Some(field) = field else {
        return Ok(Explanation { events: historian.events(&FieldPath::default()), marked: Some(historian.marked()) }
            .concealed(secrets));
    };
    let refuse = |message| Diagnostic::error(RuleName::UnknownName, Span::NONE, message);
    let typed = FieldPath::parse(field).filter(|path| path.len() <= crate::base::limits::NESTING);
    let typed = typed.ok_or_else(|| {
        refuse(format!("\"{field}\" is not a field")).hint("write it like spec.ports[name=https].nodePort")
    })?;
    let path = as_logged(resource, &typed);
    let events = historian.events(&path);
    if events.is_empty() {
        let known = (0..path.len()).rev().find_map(|length| Some((length, resource.body().at(&path[..length])?)));
        let hint = known.and_then(|(length, parent)| match &path[length] {
            Step::Key(key) => suggest::did_you_mean(key, parent.entries().iter().map(|(key, _)| key.as_str())),
            _ => None,
        });
        return Err(refuse(format!("nothing ever wrote {path} in {}", resource.id())).maybe_hint(hint));
    }
    Ok(Explanation { events, marked: None }.concealed(secrets))
}
