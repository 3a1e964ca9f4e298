//! Replaces each `$(NAME)` in the files that hold it: with a placeholder, or where that cannot be, with its value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Survey, Usage};
use super::template::{Template, placeholder};
use super::{Kept, moves};
use crate::base::diagnostic::Result;
use crate::base::source::Span;
use crate::build::transform::vars::{self, Token};
use crate::rewrite::Rewrite;
use crate::rewrite::migrate::group::Group;
use crate::vfs::loader::is_kustomization_file;
use crate::yaml::{FieldPath, Node, Step, Text, parse};

/// How far an attempt goes in changing the text of the files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    /// Only the strings that become numbers or booleans, which no replacement can make of them.
    Types,
    /// The strings that vars change.
    Output,
    /// Also those that are overwritten, or that only match others, such as a patch's name or an entry of `images`.
    AllText,
    /// The same with values for placeholders, for an overlay that matches a field after its base has filled it.
    AllTextByValue,
}

impl Thoroughness {
    fn takes_in_all_text(self) -> bool {
        matches!(self, Self::AllText | Self::AllTextByValue)
    }
}

struct Change<'s> {
    usage: &'s Usage,
    template: Template<'s>,
    contents: Vec<String>,
}

impl<'s> Change<'s> {
    /// `None` if it would copy a Secret's value.
    fn of(usage: &'s Usage, template: Template<'s>, thoroughness: Thoroughness) -> Option<Self> {
        if thoroughness == Thoroughness::Types && usage.resolved.as_string().is_some() {
            return None;
        }
        // A replacement keeps the type of its target, and patches find a resource by its name.
        let needs_values =
            usage.is_identity() || usage.resolved.as_string().is_none() || thoroughness == Thoroughness::AllTextByValue;
        let contents = match template.lone_slot() {
            _ if needs_values => template.values(),
            Some(slot) => vec![slot.placeholder()],
            None => moves::best_contents(&template),
        };
        let leaks = template
            .slots
            .iter()
            .zip(&contents)
            .any(|(slot, content)| slot.source.node.secret && *content == slot.value);
        let is_secret_whole = template.slots.is_empty() && usage.resolved.secret;
        (!leaks && !is_secret_whole).then_some(Self { usage, template, contents })
    }

    fn node(&self, span: Span) -> Node {
        match self.usage.resolved.as_string() {
            Some(_) => Node::string(self.template.filled(&self.contents), span),
            None => Node { span, ..self.usage.resolved.clone() },
        }
    }

    /// For text that is no YAML value of its own: each token to find from `from` on, with what replaces it.
    fn in_raw_text(&self, text: &str, mut from: usize) -> Option<Vec<(usize, usize, String)>> {
        let (mut slots, mut found) = (self.template.slots.iter().zip(&self.contents).peekable(), vec![]);
        for token in vars::tokens(self.usage.written.text()) {
            let (old, new) = match token {
                Token::Text(_) => continue,
                Token::Escape => ("$$".to_owned(), self.template.is_unescaped.then_some("$")),
                Token::Reference(name) => {
                    (format!("$({name})"), slots.next_if(|(slot, _)| slot.name == name).map(|(_, new)| &**new))
                }
            };
            let start = from + text.get(from..)?.find(&old)?;
            from = start + old.len();
            found.extend(new.map(|new| (start, from, new.to_owned())));
        }
        Some(found)
    }
}

/// A string is left as it is if two builds read it differently. Replacements then overwrite its `$(NAME)`.
pub fn rewrite(
    group: &Group<'_>,
    surveys: &[Survey<'_>],
    kept: &Kept,
    thoroughness: Thoroughness,
    rewrite: &mut Rewrite,
) -> Result<()> {
    let mut changes = FxHashMap::<(Span, Text), Option<Change<'_>>>::default();
    for key in surveys.iter().flat_map(|survey| &survey.untouched) {
        changes.insert(key.clone(), None);
    }
    for (survey, usage) in surveys.iter().flat_map(|survey| survey.usages.iter().map(move |usage| (survey, usage))) {
        let template = Template::of(&usage.written, usage, survey, kept);
        let key = (usage.written.span, usage.written.text().into());
        match changes.get_mut(&key) {
            None => drop(
                changes.insert(key, if usage.feeds_a_hash { None } else { Change::of(usage, template, thoroughness) }),
            ),
            Some(known) => drop(known.take_if(|known| known.template.texts != template.texts)),
        }
    }
    let mut by_file = BTreeMap::<PathBuf, Vec<(usize, &Change<'_>)>>::new();
    let mut names = FxHashMap::default();
    for ((span, text), change) in changes.iter().filter_map(|(key, change)| Some((key, change.as_ref()?))) {
        if let Some((file, offset)) =
            group.tree.project.loader().sources().file_offset(*span).filter(|(file, _)| group.may_change(file))
        {
            by_file.entry(file).or_default().push((offset, change));
            names.extend(change.usage.is_identity().then_some((text, change)));
        }
    }
    let users = surveys.iter().filter(|survey| thoroughness.takes_in_all_text() && !survey.values.is_empty());
    let inputs: FxHashSet<_> = users.clone().flat_map(|survey| &survey.unit.inputs).collect();
    for file in inputs.into_iter().filter(|file| group.may_change(file)) {
        by_file.entry(file.clone()).or_default();
    }
    let mut stand_ins = FxHashMap::default();
    for (name, value) in users.flat_map(|survey| &survey.values).filter(|(name, _)| !kept.contains_key(*name)) {
        let by_value = thoroughness == Thoroughness::AllTextByValue && !value.node.secret;
        stand_ins
            .entry(name.as_str())
            .or_insert_with(|| if by_value { vars::as_part(&value.node) } else { placeholder(name) });
    }
    let unreached = |path: &FieldPath, node: &Node| {
        let (text, is_name) = (
            Text::from(node.text()),
            matches!(path.last(), Some(Step::Key(key)) if key == "name" || key == "namespace"),
        );
        let may_hold_others =
            text.contains('\n') || path.contains(&Step::key("literals")) || path.contains(&Step::key("patch"));
        if !thoroughness.takes_in_all_text()
            || !text.contains("$(")
            || may_hold_others
            || changes.contains_key(&(node.span, text.clone()))
        {
            return None;
        }
        let run = |token| match token {
            Token::Reference(name) => stand_ins.get(name).cloned().unwrap_or_else(|| format!("$({name})")),
            Token::Escape => "$$".to_owned(),
            Token::Text(text) => text.to_owned(),
        };
        // A patch must go on naming its resource.
        let as_name = if is_name { names.get(&text).map(|change| change.node(node.span)) } else { None };
        Some(as_name.unwrap_or_else(|| Node::string(vars::tokens(&text).map(run).collect::<String>(), node.span)))
    };
    by_file.iter().try_for_each(|(file, own)| change_file(file, own, &unreached, rewrite))
}

fn change_file(
    file: &Path,
    changes: &[(usize, &Change<'_>)],
    unreached: &dyn Fn(&FieldPath, &Node) -> Option<Node>,
    rewrite: &mut Rewrite,
) -> Result<()> {
    let Ok(source) = rewrite.source(file) else { return Ok(()) };
    let by_span: FxHashMap<_, _> = changes.iter().map(|(_, change)| (change.usage.written.span, *change)).collect();
    let (mut values, mut texts_at) = (vec![], FxHashMap::default());
    // A generator's file is one string, whatever it holds.
    let is_one_string = changes.iter().any(|(_, change)| change.usage.written.text() == source.text);
    let documents = if is_one_string { vec![] } else { parse::documents(&source).unwrap_or_default() };
    for (index, document) in documents.iter().enumerate() {
        document.for_each_scalar(&mut FieldPath::default(), &mut |path, node| {
            let own = by_span.get(&node.span).copied().filter(|change| change.usage.written == *node);
            let new = own.map(|change| change.node(node.span)).or_else(|| unreached(path, node));
            values.extend(new.filter(|new| new != node).map(|new| (index, path.clone(), new)));
            texts_at.insert(node.span, Text::from(node.text()));
        });
    }
    let is_kustomization = is_kustomization_file(file);
    let mut raw = vec![];
    for (offset, change) in changes {
        let written = &change.usage.written;
        // In a kustomization it is part of a literal or an inline patch, or else the work of a transformer.
        let is_raw = match texts_at.get(&written.span) {
            Some(text) => text != written.text() && (!is_kustomization || text.contains(written.text())),
            None => true,
        };
        let is_changed_as_a_value = is_kustomization && values.iter().any(|(.., new)| new.span == written.span);
        if is_raw && !is_changed_as_a_value {
            raw.extend(change.in_raw_text(&source.text, *offset).into_iter().flatten());
        }
    }
    raw.sort_unstable();
    raw.dedup_by_key(|(start, ..)| *start);
    if !raw.is_empty() {
        let mut text = source.text.clone();
        for (start, end, new) in raw.into_iter().rev() {
            text.replace_range(start..end, &new);
        }
        rewrite.set_text(file, &text);
    }
    if values.is_empty() {
        return Ok(());
    }
    rewrite.edit(file, |documents| {
        for (index, path, new) in values {
            if let Some(node) = documents.get_mut(index).and_then(|document| document.at_mut(&path)) {
                *node = Node { span: node.span, ..new };
            }
        }
        Ok(())
    })
}
