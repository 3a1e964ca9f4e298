//! Hands the marks of a declaration's secret values on to what its build makes of them.
//!
//! Patches, names and labels are decoded on the way, and lose their marks. They keep their lines.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::base::source::{Sources, Span};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};

/// `parameters` are what its templates were filled with, besides its own.
pub fn mark<'a>(
    (declaration, parameters): (&Resource, &[Node]),
    made: impl Iterator<Item = &'a mut Arc<Resource>>,
    sources: &Sources,
) {
    let body = declaration.body();
    let own = ["generators", "inputs"].into_iter().filter_map(|key| body.dig(&["spec", key]));
    let has_secret_parameters = own.chain(parameters).any(|all| all.any(&|node| node.secret));
    let mut lines = FxHashSet::<Span>::default();
    body.for_each_scalar(&mut FieldPath::default(), &mut |_, value| {
        if value.secret || (has_secret_parameters && ["{{", "<<"].iter().any(|opening| value.text().contains(opening)))
        {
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
