//! One object on its way into the cluster, and the written resource that it comes from.

use super::{Guards, storage};
use crate::base::source::Span;
use crate::k8s::{Id, Scope, plural, pods};
use crate::resource::{Resource, labelled};
use crate::yaml::{Cursor, FieldPath, Node, Step, Text};

/// A field of a request's object.
pub type Field<'a> = Cursor<'a, FieldPath>;

/// What a request does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// What admission sees.
pub struct Request<'a> {
    /// The workload, for what a controller makes of one.
    pub resource: &'a Resource,
    pub id: Id,
    /// Empty for a kind that has none.
    pub namespace: Text,
    /// The name of its kind in a request's path. It is a guess for a custom kind without its CRD.
    pub plural: String,
    pub operation: Operation,
    /// With the server's defaults. For a deletion it is the old one.
    pub object: Node,
    pub old: Option<Node>,
    /// For what a controller makes: where its template stands in `resource`.
    pub template: Option<FieldPath>,
    /// How many of it there are at one time, at least.
    pub copies: i64,
    /// The line of a webhook or policy that may change it first.
    pub mutator: Option<MutatorLine>,
}

/// Where something stands that may change a request.
#[derive(Clone, Copy)]
pub struct MutatorLine {
    pub span: Span,
    pub is_deployed: bool,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

impl<'a> Request<'a> {
    pub fn new(resource: &'a Resource, operation: Operation, guards: &Guards<'_>) -> Self {
        let (id, schemas) = (resource.id().clone(), &guards.cluster.schemas);
        // A kind that we do not know, and that is written with no namespace, may well have none.
        let guess = || if id.namespace.is_empty() { Scope::guess(&id.kind) } else { Scope::Namespaced };
        let namespace = id.key(Some(schemas.scope(&id).unwrap_or_else(guess))).namespace;
        let declared = schemas.definition(&id).map(|own| own.body().text_at(&["spec", "names", "plural"]).to_owned());
        Self {
            resource,
            plural: declared.unwrap_or_else(|| plural(&id.kind.to_lowercase())),
            object: storage::of_written(resource, &namespace, operation, schemas),
            id,
            namespace,
            operation,
            old: None,
            template: None,
            copies: 1,
            mutator: None,
        }
    }

    /// An update, or with no `new` a deletion.
    pub fn of_change(old: &'a Resource, new: Option<&'a Resource>, guards: &Guards<'_>) -> Self {
        let operation = if new.is_some() { Operation::Update } else { Operation::Delete };
        Self { old: Some(Self::new(old, operation, guards).object), ..Self::new(new.unwrap_or(old), operation, guards) }
    }

    /// For an object that a controller makes of this one's template, which stands at `template` in it.
    pub fn made(&self, body: Node, template: &[Step], copies: i64) -> Self {
        let id = Id::of(&body);
        Self {
            resource: self.resource,
            plural: plural(&id.kind.to_lowercase()),
            object: storage::completed(body, &id, &self.namespace),
            id,
            namespace: self.namespace.clone(),
            operation: Operation::Create,
            old: None,
            template: Some(self.written_path(template)),
            copies: copies.saturating_mul(self.copies),
            mutator: None,
        }
    }

    pub fn is_pod(&self) -> bool {
        self.id.is_core("Pod")
    }

    pub fn is_claim(&self) -> bool {
        self.id.is_core("PersistentVolumeClaim")
    }

    /// Whether a Pod is made of it, or it is one.
    pub fn has_template(&self) -> bool {
        pods::template_keys(&self.id.kind).is_some()
    }

    pub fn get(&self, keys: &str) -> Field<'_> {
        Field::new(&self.object, FieldPath::default()).get(keys)
    }

    /// A Pod's init containers, and then its others.
    pub fn containers(&self) -> impl Iterator<Item = Field<'_>> {
        self.get("spec.initContainers").items().chain(self.get("spec.containers").items())
    }

    /// Does nothing where the object is not of its schema's shape, which another rule reports.
    pub fn set(&mut self, path: &[Step], value: Node) {
        _ = self.object.put(path, value);
    }

    pub fn set_text(&mut self, keys: &[&str], text: &str) {
        self.set(&FieldPath::of(keys), Node::string(text, self.object.span));
    }

    pub fn push(&mut self, list: &FieldPath, item: Node) {
        self.set(&list.join(Step::Index(usize::MAX)), item);
    }

    /// Where the resource has, or would have, a field of the object.
    pub fn written_path(&self, path: &[Step]) -> FieldPath {
        FieldPath(self.template.iter().flat_map(|template| template.iter()).chain(path).cloned().collect())
    }

    /// A field of the object as a message names it.
    pub fn name_of(&self, path: &[Step]) -> FieldPath {
        labelled(self.resource.body(), &self.written_path(path))
    }

    /// As in "its Pods".
    pub fn in_words(&self) -> String {
        match (self.operation, &self.template) {
            (Operation::Update, _) => "this change".to_owned(),
            (Operation::Delete, _) => "to delete it".to_owned(),
            (_, None) => "it".to_owned(),
            _ if self.is_claim() => "its claims".to_owned(),
            _ => format!("its {}s", self.id.kind),
        }
    }
}
