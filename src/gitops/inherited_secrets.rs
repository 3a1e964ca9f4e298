//! Hands the marks of a declaration's secret values on to what its build makes of them.
//!
//! Patches, names and labels are decoded on the way, and lose their marks. They keep their lines.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::{Sources, Span};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

pub fn mark<'a>(declaration: &Resource, made: impl Iterator<Item = &'a mut Arc<Resource>>, sources: &Sources) {
    let body = declaration.body();
    let has_secret_parameters = body.dig(&["spec", "generators"]).is_some_and(|all| all.any(&|node| node.secret));
    let mut lines = FxHashSet::<Span>::default();
    body.for_each_scalar(&mut FieldPath::default(), &mut |_, value| {
        if value.secret || (has_secret_parameters && value.text().contains("{{")) {
            lines.insert(value.span);
        }
    });
    if lines.is_empty() {
        return;
    }
    let is_inherited = |node: &Node| {
        let mut holders = std::iter::successors(Some(node.span), |span| sources.holder_of(*span));
        node.as_scalar().is_some() && holders.any(|span| lines.contains(&span))
    };
    for resource in made {
        if resource.body().any(&is_inherited) {
            Arc::make_mut(resource).mark_secrets(&is_inherited);
        }
    }
}
