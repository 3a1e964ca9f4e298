//! Every change to a resource's body goes through here, and so reaches its log.

use super::{Cause, Resource, Size, Write, item_step, labelled};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::k8s::Id;
use crate::yaml::{Map, Node, Step};

impl Resource {
    /// Sets a field, creating the maps above it. An index one past the end of a list appends.
    pub fn set(&mut self, path: &[Step], mut value: Node, cause: Cause) -> Result<()> {
        cause.author.sign(&mut value);
        let (span, new) = (value.span, Some(value.clone()));
        let old = self.put(path, value)?;
        self.log.push(Write { path: labelled(&self.body, path), is_inside_text: false, old, new, span, cause });
        Ok(())
    }

    /// Like [`Self::set`] but not logged: for what changes no meaning, or is logged in finer detail.
    pub fn put(&mut self, path: &[Step], value: Node) -> Result<Option<Node>> {
        self.make_room(path.len(), &value)?;
        let span = value.span;
        let old = self.body.put(path, value).map_err(|(depth, found)| {
            let field = labelled(&self.body, &path[..depth]);
            let message = format!("{}: cannot write inside {field}, which is {found}", self.id);
            Diagnostic::error(RuleName::WrongType, span, message).about(&self.id, field)
        })?;
        self.refresh_id(path);
        Ok(old)
    }

    /// Adds an item to the list at `list`, which the caller has seen to be long enough.
    pub fn insert(&mut self, list: &[Step], index: usize, mut item: Node, cause: Cause) -> Result<()> {
        self.make_room(list.len() + 1, &item)?;
        cause.author.sign(&mut item);
        let path = labelled(&self.body, list).join(item_step(&item, index));
        if let Some(items) = self.body.at_mut(list).and_then(Node::as_list_mut) {
            self.log.push(Write {
                path,
                is_inside_text: false,
                old: None,
                span: item.span,
                new: Some(item.clone()),
                cause,
            });
            items.insert(index, item);
        }
        Ok(())
    }

    pub fn remove(&mut self, path: &[Step], span: Span, cause: Cause) -> Option<Node> {
        let (last, parent) = path.split_last()?;
        self.body.at(path)?;
        let logged = labelled(&self.body, path);
        let parent = self.body.at_mut(parent)?;
        let old = match last {
            Step::Key(key) => parent.as_map_mut()?.remove(key)?,
            _ => last.position(parent.items()).and_then(|index| Some(parent.as_list_mut()?.remove(index)))?,
        };
        self.log.push(Write { path: logged, is_inside_text: false, old: Some(old.clone()), new: None, span, cause });
        self.refresh_id(path);
        Some(old)
    }

    /// For a change that walks the tree itself and logs each write as it goes.
    pub fn edit<R>(&mut self, change: impl FnOnce(&mut Node, &mut Vec<Write>) -> R) -> R {
        let result = change(&mut self.body, &mut self.log);
        self.refresh_id(&[]);
        result
    }

    /// Makes the body equal to `wanted`, writing only the fields that differ.
    pub fn update(&mut self, path: &[Step], wanted: &Node, cause: Cause) -> Result<()> {
        let current = self.body.at(path).cloned();
        let Some(current) = current.filter(|current| current == wanted || (current.is_map() && wanted.is_map())) else {
            return self.set(path, wanted.clone(), cause);
        };
        let below = |key| [path, &[Step::key(key)]].concat();
        for (key, _) in current.entries().iter().filter(|(key, _)| wanted.get(key).is_none()) {
            self.remove(&below(key), cause.step, cause);
        }
        wanted.entries().iter().try_for_each(|(key, value)| self.update(&below(key), value, cause))
    }

    /// Gives the resource an empty `metadata.annotations` if it has none. Output drops an empty one.
    pub fn ensure_annotations(&mut self) -> Result<()> {
        let path = [Step::key("metadata"), Step::key("annotations")];
        if self.body.at(&path).is_none_or(Node::is_null) {
            self.put(&path, Node::map(Map::default(), self.span()))?;
        }
        Ok(())
    }

    /// For a patch that is merged as a whole, and not written field by field.
    pub fn count_patch(&mut self, patch: &Node) {
        self.size += Size::of(patch.extent(), 0);
    }

    /// Counts a value that is about to be written this many levels deep, and fails past a limit.
    fn make_room(&mut self, depth: usize, value: &Node) -> Result<()> {
        let extent = value.extent();
        if depth + extent.depth > limits::NESTING {
            return Err(limits::too_deep(value.span));
        } else if extent.values > limits::EXPANDED_VALUES || extent.bytes > limits::EXPANDED_BYTES {
            return Err(limits::too_expanded(value.span, "this write grows"));
        }
        self.size += Size::of(extent, depth);
        self.size().ensure_within_limit(value.span)
    }

    fn refresh_id(&mut self, written: &[Step]) {
        let touches_id = match written {
            [] | [_] => true,
            [Step::Key(parent), Step::Key(key)] => {
                parent == "metadata" && matches!(key.as_str(), "name" | "generateName" | "namespace")
            }
            _ => false,
        };
        if touches_id {
            self.id = Id::of(&self.body);
        }
    }
}
