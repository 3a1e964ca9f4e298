//! `sortOptions`: the order in which resources are printed.

use std::sync::Arc;

use crate::k8s::{DEFAULT_FIRST, DEFAULT_LAST, Gvk, kind_rank};
use crate::kustomization::transformers::SortOptions;
use crate::resource::Resource;
use crate::yaml::{Spanned, Text};

/// The order that a build has been told to print in.
pub enum Order {
    AsListed,
    ByKind { first: Vec<Text>, last: Vec<Text> },
}

impl Default for Order {
    fn default() -> Self {
        Self::ByKind { first: DEFAULT_FIRST.map(Text::from).into(), last: DEFAULT_LAST.map(Text::from).into() }
    }
}

impl Order {
    pub fn of(options: &SortOptions) -> Self {
        let kinds = |listed: &[Spanned]| listed.iter().map(|kind| kind.value.clone()).collect();
        match options {
            SortOptions::Fifo => Self::AsListed,
            SortOptions::Legacy => Self::default(),
            SortOptions::LegacyWith { first, last } => Self::ByKind { first: kinds(first), last: kinds(last) },
        }
    }

    pub fn sort(&self, resources: &mut [Arc<Resource>]) {
        let Self::ByKind { first, last } = self else { return };
        resources.sort_by_cached_key(|resource| {
            let id = resource.id();
            // Kubernetes' own Namespaces go before a custom kind of that name, which may live in one.
            let kind =
                if id.is_core("Namespace") { String::new() } else { Gvk::sort_text(&id.group, &id.version, &id.kind) };
            let namespace = if id.namespace.is_empty() { "~X" } else { &id.namespace };
            (kind_rank(&id.kind, first, last), kind, [namespace, "|", &id.name].concat())
        });
    }
}
