//! A list of a custom resource that a patch replaced whole, perhaps to the surprise of its author.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::k8s::{Id, Shape};
use crate::resource::item_step;
use crate::yaml::{FieldPath, Node, Step};

/// Where a patch took something away with the list that it replaced.
pub struct ReplacedList {
    pub path: FieldPath,
    /// The patch's list.
    pub span: Span,
}

impl ReplacedList {
    /// `on_request` is the schema that `--merge-custom-lists` would merge by.
    pub fn warning(&self, id: &Id, on_request: Option<&Node>) -> Diagnostic {
        let path = &self.path;
        let (reason, hint) = match Shape::Unknown.or_declared(on_request).at(path).merge_keys() {
            Some(keys) => {
                let names: Vec<_> = keys.iter().map(|key| key.name).collect();
                let by = names.join(" and ");
                ("as kustomize does", format!("--merge-custom-lists merges its items by {by}; or use a JSON patch"))
            }
            None => (
                "since no merge key is known for it",
                "to change one item use a JSON patch, or name the merge key in an `openapi` schema".to_owned(),
            ),
        };
        let message = format!("{id}: the patch replaces all of {path}, {reason}");
        Diagnostic::warning(RuleName::ListReplaced, self.span, message).hint(hint).about(id, path)
    }
}

/// Whether `new` has each item of `old` again, with all its fields. Items pair by name, and else in order.
pub fn restates(new: &[Node], old: &[Node]) -> bool {
    let name = |item: &Node| Some(item_step(item, 0)).filter(|step| matches!(step, Step::Where(_)));
    let mut unpaired = FxHashMap::<_, Vec<&Node>>::default();
    for item in new.iter().rev() {
        unpaired.entry(name(item)).or_default().push(item);
    }
    old.iter().all(|was| unpaired.get_mut(&name(was)).and_then(Vec::pop).is_some_and(|now| has_fields_of(now, was)))
}

fn has_fields_of(new: &Node, old: &Node) -> bool {
    let holds_objects = old.items().iter().any(Node::is_map);
    old.entries().iter().all(|(key, was)| new.get(key).is_some_and(|now| has_fields_of(now, was)))
        && (!holds_objects || restates(new.items(), old.items()))
}
