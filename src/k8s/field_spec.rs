//! A rule for which field of which kinds a transformer touches, and the search that finds it.

use super::{DEFAULT_FIRST, DEFAULT_LAST, kind_rank};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::k8s::Id;
use crate::yaml::{FieldPath, Map, Node, Step, Text, Value, split_escaped};

/// A group, version and kind, where an empty part stands for any.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gvk {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
}

/// One field of the kinds that match, and whether a transformer may create it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldSpec {
    pub gvk: Gvk,
    /// Keys. A list on the way stands for each of its items; a key ending in `[]` is never created.
    pub path: Vec<Text>,
    pub create: bool,
    pub span: Span,
}

/// What a search found.
#[derive(Default)]
pub struct Located {
    pub paths: Vec<FieldPath>,
    /// Empty collections that kustomize leaves behind on its way.
    pub fills: Vec<(FieldPath, Node)>,
}

impl Gvk {
    /// Reads `Kind`, `version/Kind` or `group/version/Kind`.
    pub fn parse(text: &str) -> Self {
        let mut parts = text.rsplit('/').map(Text::from);
        let mut next = || parts.next().unwrap_or_default();
        let (kind, version, group) = (next(), next(), next());
        Self { group, version, kind }
    }

    pub fn admits(&self, group: &str, version: &str, kind: &str) -> bool {
        let fits = |wanted: &Text, found: &str| wanted.is_empty() || wanted == found;
        fits(&self.kind, kind) && fits(&self.group, group) && fits(&self.version, version)
    }

    pub fn selects(&self, id: &Id) -> bool {
        self.admits(&id.group, &id.version, &id.kind)
    }

    /// Breaks ties between kinds of one rank; an empty part sorts after any name.
    pub fn sort_text(group: &str, version: &str, kind: &str) -> String {
        let parts = [(group, "~G"), (version, "~V"), (kind, "~K")];
        parts.map(|(part, absent)| if part.is_empty() { absent } else { part }).join("_")
    }

    pub fn sort_key(&self) -> (isize, String) {
        (kind_rank(&self.kind, &DEFAULT_FIRST, &DEFAULT_LAST), Self::sort_text(&self.group, &self.version, &self.kind))
    }
}

impl FieldSpec {
    pub fn new(gvk: Gvk, path: &str, create: bool) -> Self {
        Self { gvk, path: split_escaped(path, '/'), create, span: Span::NONE }
    }

    pub fn is_for(&self, keys: &[&str]) -> bool {
        self.path == keys
    }

    /// Adds `incoming` as kustomize does: a spec is dropped when one for the same path is already
    /// there and is at least as narrow.
    pub fn merge(specs: &mut Vec<Self>, incoming: impl IntoIterator<Item = Self>) -> Result<()> {
        for spec in incoming {
            let shadows = |known: &&Self| {
                known.path == spec.path && spec.gvk.admits(&known.gvk.group, &known.gvk.version, &known.gvk.kind)
            };
            match specs.iter().find(shadows) {
                None => specs.push(spec),
                Some(known) if known.create == spec.create => {}
                Some(known) => {
                    let span = if spec.span == Span::NONE { known.span } else { spec.span };
                    let message = format!("two field specs for {} disagree about `create`", spec.path.join("/"));
                    return Err(Diagnostic::error(RuleName::InvalidField, span, message));
                }
            }
        }
        Ok(())
    }

    /// The fields of `body` that this spec names, with the absent ones if it may create them.
    pub fn locate(&self, id: &Id, body: &Node, may_create: bool) -> Result<Located> {
        let create = may_create && self.create;
        if !self.gvk.selects(id) || (!create && is_absent(body, &self.path)) {
            return Ok(Located::default());
        }
        let path = FieldPath(Vec::with_capacity(self.path.len() + 2));
        let mut search = PathSearch { create, path, located: Located::default() };
        search.descend(body, &self.path).map_err(|scalar| {
            let message = format!("{}: expected a map or a list on the way to {}", id, self.path.join("/"));
            Diagnostic::error(RuleName::WrongType, scalar, message).about(id, &search.path)
        })?;
        Ok(search.located)
    }
}

/// Whether each way along `keys` ends at a missing key. Most searches do, and this tells so without keeping a path.
fn is_absent(node: &Node, keys: &[Text]) -> bool {
    match (&node.value, keys) {
        (Value::Map(map), [key, rest @ ..]) => {
            map.get(key.strip_suffix("[]").unwrap_or(key)).is_none_or(|child| is_absent(child, rest))
        }
        (Value::List(items), [_, ..]) => items.iter().all(|item| is_absent(item, keys)),
        _ => false,
    }
}

struct PathSearch {
    create: bool,
    path: FieldPath,
    located: Located,
}

impl PathSearch {
    /// Fails with the span of a scalar that is in the way.
    fn descend(&mut self, node: &Node, keys: &[Text]) -> std::result::Result<(), Span> {
        let Some((key, rest)) = keys.split_first() else {
            self.located.paths.push(self.path.clone());
            return Ok(());
        };
        if !node.is_map() {
            for (index, item) in node.items().iter().enumerate() {
                self.path.push(Step::Index(index));
                self.descend(item, keys)?;
                self.path.pop();
            }
            return if node.as_scalar().is_some() && !node.is_null() { Err(node.span) } else { Ok(()) };
        }
        let (key, is_list) = key.strip_suffix("[]").map_or((key.as_str(), false), |key| (key, true));
        let child = node.get(key);
        if child.is_none() && (is_list || !self.create) {
            return Ok(());
        }
        self.path.push(Step::key(key));
        match child {
            Some(child) if child.is_null() && is_list => self.fill(Node::list(vec![], child.span)),
            Some(child) if !(child.is_null() && self.create) => self.descend(child, rest)?,
            _ => {
                let empty = Node::map(Map::default(), node.span);
                if rest.first().is_some_and(|next| next.ends_with("[]")) {
                    self.fill(empty);
                } else {
                    self.descend(&empty, rest)?;
                }
            }
        }
        self.path.pop();
        Ok(())
    }

    fn fill(&mut self, empty: Node) {
        self.located.fills.push((self.path.clone(), empty));
    }
}
