//! An OpenAPI document named by a kustomization's `openapi` field.

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::k8s::Id;
use crate::yaml::{Map, Node};

const LONGEST_REFERENCE_CHAIN: usize = 16;

/// The user's own document, which tells patches the merge keys of custom kinds.
#[derive(Clone)]
pub struct CustomSchema {
    document: Node,
}

fn names(gvk: &Node, id: &Id) -> bool {
    gvk.text_at(&["kind"]) == id.kind && gvk.text_at(&["version"]) == id.version && gvk.text_at(&["group"]) == id.group
}

impl CustomSchema {
    pub fn new(document: Node) -> Result<Self> {
        if !document.is_map() {
            return Err(Diagnostic::error(RuleName::InvalidField, document.span, "this is not an OpenAPI document")
                .hint("it needs a top-level `definitions` map"));
        }
        Ok(Self { document })
    }

    /// What `openapi.version` asks for: the built-in kinds and no others.
    pub fn empty(span: Span) -> Self {
        Self { document: Node::map(Map::default(), span) }
    }

    pub fn defines_all_of(&self, other: &Self) -> bool {
        let mut definitions = other.document.entries_at(&["definitions"]).iter();
        definitions.all(|(name, definition)| self.document.dig(&["definitions", name]) == Some(definition))
    }

    pub fn span(&self) -> Span {
        self.document.span
    }

    pub(super) fn definition_of(&self, id: &Id) -> Option<&Node> {
        let definitions = self.document.entries_at(&["definitions"]).iter().map(|(_, definition)| definition);
        let describes = |definition: &&Node| {
            definition.items_at(&["x-kubernetes-group-version-kind"]).iter().any(|gvk| names(gvk, id))
        };
        definitions.rev().find(describes)
    }

    /// The definition behind any `$ref`.
    pub(super) fn follow<'a>(&'a self, node: &'a Node) -> &'a Node {
        let next = |node: &&'a Node| self.document.dig(&["definitions", node.get("$ref")?.text().rsplit('/').next()?]);
        std::iter::successors(Some(node), next).take(LONGEST_REFERENCE_CHAIN).last().unwrap_or(node)
    }

    /// Whether the document serves this kind, and never under a namespace.
    pub fn is_cluster_scoped(&self, id: &Id) -> bool {
        let serves =
            |item: &Node| item.dig(&["get", "x-kubernetes-group-version-kind"]).is_some_and(|gvk| names(gvk, id));
        let mut paths = self.document.entries_at(&["paths"]).iter().filter(|(_, item)| serves(item)).peekable();
        paths.peek().is_some() && paths.all(|(path, _)| !path.contains("namespaces/{namespace}"))
    }
}
