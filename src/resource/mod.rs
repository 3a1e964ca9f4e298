//! A resource with its identity and history, the indexed set of them, and selectors over that set.
//!
//! A body is changed only through the methods in `write`, which log each write with its cause. Copies share their
//! trees until one is written to. `secrecy` is the one place that says which values no report may show. Nothing
//! here knows which step or controller is writing.

pub mod copied_secrets;
pub mod deployed;
mod embedded;
mod history;
pub mod kustomize_view;
mod lineage;
mod marks;
pub mod read;
mod secrecy;
mod selector;
pub mod service;
mod set;
mod size;
mod tied_fields;
pub mod waivers;
mod write;

pub use crate::base::secrets::MASK;
pub use history::{Author, Breadth, Cause, Write, holds_all_of, item_step, labelled};
pub use lineage::{Ancestry, Checkpoint, Stamp};
pub use secrecy::{is_name_at, is_name_under};
pub use selector::{Pattern, Selector};
pub use set::{Deletion, Positions, ResourceSet};
pub use size::Size;
pub use tied_fields::TiedFields;

use crate::base::source::Span;
use crate::k8s::Id;
use crate::yaml::{Node, Text};
use kustomize_view::EarlierId;
use kustomize_view::KustomizeView;

/// One Kubernetes object in a build: its body, its identity, and how it came by them.
#[derive(Clone)]
pub struct Resource {
    body: Node,
    id: Id,
    /// The document as it was read or generated. Its span tells copies of one source from strangers.
    original: Node,
    log: Vec<Write>,
    /// The overlay that added this resource.
    pub brought_by: Author,
    pub naming: Naming,
    pub marks: marks::Marks,
    pub deployed: deployed::Deployed,
    pub lineage: lineage::Lineage,
    /// Of its document and of all that was written to it, since the log keeps what is overwritten.
    size: Size,
}

/// How the resource came by its name, which decides what references to it follow.
#[derive(Clone, Default)]
pub struct Naming {
    pub earlier: Vec<EarlierId>,
    pub prefixes: Vec<Text>,
    pub suffixes: Vec<Text>,
    pub needs_hash: bool,
}

impl Resource {
    pub fn new(body: Node) -> Self {
        let (naming, marks, deployed, lineage) = Default::default();
        let size = Size::of(body.extent(), 0);
        let (id, original) = (Id::of(&body), body.clone());
        Self { body, id, original, log: vec![], brought_by: Author::BASE, naming, marks, deployed, lineage, size }
    }

    pub fn body(&self) -> &Node {
        &self.body
    }

    pub fn id(&self) -> &Id {
        &self.id
    }

    /// Whether it has a kind and a name, or leaves its name to the API server.
    pub fn is_identified(&self) -> bool {
        !self.id.kind.is_empty() && !self.id.name.is_empty()
    }

    pub fn original(&self) -> &Node {
        &self.original
    }

    /// Where its source document starts.
    pub fn span(&self) -> Span {
        self.original.span
    }

    pub fn size(&self) -> Size {
        Size { writes: self.log.len(), ..self.size }
    }

    pub fn log(&self) -> &[Write] {
        &self.log
    }

    /// Keeps the current identity, so that patches and references can still use it after a rename.
    pub fn remember_id(&mut self) {
        let current = self.id.as_earlier();
        if self.naming.earlier.last() != Some(&current) {
            self.naming.earlier.push(current);
        }
    }

    /// Each kind, name and effective namespace that it has had, the current ones last.
    pub fn identities(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let earlier = self.naming.earlier.iter().map(|id| (id.kind.as_str(), id.name.as_str(), id.namespace.as_str()));
        earlier.chain([(self.id.kind.as_str(), self.id.name.as_str(), self.id.effective_namespace())])
    }

    /// The kind, name and effective namespace that it started with.
    pub fn first_identity(&self) -> (&str, &str, &str) {
        self.identities().next().expect("the current identity is always there")
    }

    pub fn has_been(&self, id: &Id) -> bool {
        let wanted = (id.kind.as_str(), id.name.as_str(), id.effective_namespace());
        self.id.group == id.group && self.id.version == id.version && self.identities().any(|known| known == wanted)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.body.dig(&["metadata", "labels", key]).map(Node::text)
    }

    pub fn annotation(&self, key: &str) -> Option<&Node> {
        self.body.dig(&["metadata", "annotations", key])
    }
}
