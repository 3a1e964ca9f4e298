//! Labels and annotations that change together.
//!
//! Where kustomize adds one pair in several places of a resource, it stores one value for them all,
//! so a later write to any changes the others. Deployed selectors depend on that and cannot be
//! changed, so we do the same, and warn. `tests/cases/format/fields.txt` pins it.

use std::sync::Arc;

use super::{Cause, Resource, labelled};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::yaml::{FieldPath, Node, Step, Text};

/// One key that was added to several maps at once.
#[derive(Clone)]
pub struct TiedFields {
    key: Text,
    maps: Arc<[FieldPath]>,
}

impl TiedFields {
    fn has_field_at(&self, path: &[Step]) -> bool {
        matches!(path.split_last(), Some((Step::Key(key), map)) if *key == self.key && self.maps.iter().any(|own| **own == map))
    }

    /// Lets go of the fields at or below `path`.
    fn release(&mut self, path: &[Step]) {
        let is_field = self.has_field_at(path);
        let is_released =
            |map: &&FieldPath| if is_field { ***map == path[..path.len() - 1] } else { map.starts_with(path) };
        if self.maps.iter().any(|map| is_released(&map)) {
            self.maps = self.maps.iter().filter(|map| !is_released(map)).cloned().collect();
        }
    }
}

impl Resource {
    /// The ties that writing `keys` to each of `maps` would make: only new fields are tied.
    pub fn tied_fields_for<'a>(&self, maps: &[FieldPath], keys: impl Iterator<Item = &'a Text>) -> Vec<TiedFields> {
        if maps.len() < 2 {
            return vec![];
        }
        let all: Arc<[_]> = maps.iter().map(|map| labelled(self.body(), map)).collect();
        let tie = |key: &Text| {
            let lacks_key = |map: &&FieldPath| self.body().at(map).is_none_or(|map| map.get(key).is_none());
            let is_new_everywhere = all.iter().all(|map| lacks_key(&map));
            let maps = if is_new_everywhere { all.clone() } else { all.iter().filter(lacks_key).cloned().collect() };
            (maps.len() > 1).then(|| TiedFields { key: key.clone(), maps })
        };
        keys.filter_map(tie).collect()
    }

    /// kustomize rebuilds this map when it credits a transformer in it.
    pub fn untie_annotations(&mut self) {
        let annotations = [Step::key("metadata"), Step::key("annotations")];
        for tie in self.marks.tied_fields.iter_mut() {
            tie.release(&annotations);
        }
    }

    /// For a step whose next write must see what this one has done to the fields that are tied to it.
    pub fn set_and_follow_ties(&mut self, path: &[Step], value: Node, cause: Cause) -> Result<()> {
        let logged = self.log.len();
        self.set(path, value, cause).map(|()| self.update_tied_fields(logged))
    }

    /// Repeats the writes from position `from` of the log in the fields that are tied to theirs.
    pub(super) fn update_tied_fields(&mut self, from: usize) {
        let mut ties = std::mem::take(&mut self.marks.tied_fields);
        let writes = from..self.log.len();
        for at in writes.clone() {
            // A new field or item is not a tied one, and cannot have replaced one.
            if self.log[at].old.is_none() {
                continue;
            }
            for tie in &mut ties {
                let write = &self.log[at];
                let value = write.new.as_ref().filter(|new| new.as_scalar().is_some() && tie.has_field_at(&write.path));
                let Some(value) = value.cloned() else {
                    tie.release(&write.path);
                    continue;
                };
                let (cause, written) = (write.cause, write.path.clone());
                for path in tie.maps.iter().map(|map| map.key(&tie.key)) {
                    let has_own_write = self.log[writes.clone()].iter().any(|write| write.path == path);
                    if !has_own_write
                        && self.body.at(&path).is_some_and(|old| *old != value)
                        && self.set(&path, value.clone(), cause).is_ok()
                    {
                        let message =
                            format!("{}: this write to {written} also changes {path}, as in kustomize", self.id);
                        let hint = "both were added by one labels or annotations entry; set the value there, or use another key";
                        self.marks.pending.of_ties.push(
                            Diagnostic::warning(RuleName::TiedField, value.span, message)
                                .hint(hint)
                                .about(&self.id, path),
                        );
                    }
                }
            }
        }
        ties.append(&mut self.marks.tied_fields);
        self.marks.tied_fields = ties;
    }
}
