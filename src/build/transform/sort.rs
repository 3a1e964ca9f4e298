//! `sortOptions`: the order in which resources are printed.

use crate::base::diagnostic::Result;
use crate::k8s::{DEFAULT_FIRST, DEFAULT_LAST, Gvk, kind_rank};
use crate::kustomization::{Fields, invalid};
use crate::resource::Resource;
use crate::yaml::{Node, Text};
use std::sync::Arc;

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
    pub fn read(kustomization: Fields<'_>) -> Result<Option<Self>> {
        let Some(options) = kustomization.map("sortOptions", &["order", "legacySortOptions"])? else { return Ok(None) };
        options.required("order")?;
        let lists = options.map("legacySortOptions", &["orderFirst", "orderLast"])?;
        Ok(Some(match (options.choice("order", &["legacy", "fifo"])?, lists) {
            ("fifo", Some(lists)) => return Err(invalid(lists.span(), "`legacySortOptions` needs `order: legacy`")),
            ("fifo", None) => Self::AsListed,
            (_, None) => Self::default(),
            (_, Some(lists)) => {
                let kinds =
                    |key| lists.strings(key).map(|kinds| kinds.iter().map(Node::text).map(Text::from).collect());
                Self::ByKind { first: kinds("orderFirst")?, last: kinds("orderLast")? }
            }
        }))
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
