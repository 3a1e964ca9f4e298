//! The values that a policy's expressions see. Each is made once, when the first expression needs it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::PolicySet;
use super::params::{self, Lookup};
use super::policy::{Binding, Policy};
use crate::analysis::admission::Guards;
use crate::analysis::admission::namespaces::{NAME_LABEL, Written};
use crate::analysis::admission::request::{Operation, Request};
use crate::analysis::admission::storage::UNKNOWN;
use crate::cel::{Failure, Value};
use crate::resource::Resource;
use crate::yaml::scalar::Resolved;
use crate::yaml::{FieldPath, Node, Step, Text};

const NOT_IN_GIT: Failure = Failure::Unknown("it reads a value that git does not hold");
const OF_CLUSTER: Failure = Failure::Unknown("it reads a value that the cluster sets");
const OF_USER: Failure = Failure::Unknown("it asks about the user");
const NO_NAMESPACE: Failure = Failure::Unknown("it reads a Namespace that is not in the files");

/// Those that many requests share.
#[derive(Default)]
pub struct Inputs {
    params: RefCell<FxHashMap<(*const Binding, Text), Rc<Lookup>>>,
    namespaces: RefCell<FxHashMap<Text, Rc<Value>>>,
}

impl Inputs {
    pub(super) fn params(
        &self,
        policy: &Policy,
        binding: &Binding,
        namespace: &str,
        set: &PolicySet,
        guards: &Guards<'_>,
    ) -> Rc<Lookup> {
        let find = || Rc::new(params::find(policy, binding, namespace, set, guards));
        let names_namespace = binding.param_ref.as_ref().is_none_or(|own| !own.text_at(&["namespace"]).is_empty());
        let namespace = if policy.param_kind.is_none() || names_namespace { "" } else { namespace };
        self.params.borrow_mut().entry((binding, namespace.into())).or_insert_with(find).clone()
    }
}

/// Those of one request.
pub struct RequestValues<'a> {
    pub request: &'a Request<'a>,
    pub guards: &'a Guards<'a>,
    object: OnceCell<Value>,
    old: OnceCell<Value>,
    attributes: OnceCell<Value>,
    namespace: OnceCell<Rc<Value>>,
    authorizer: OnceCell<Value>,
}

impl<'a> RequestValues<'a> {
    pub const NAMES: [&'static str; 5] = ["object", "oldObject", "request", "namespaceObject", "authorizer"];

    pub fn new(request: &'a Request<'a>, guards: &'a Guards<'a>) -> Self {
        let (object, old, attributes, namespace, authorizer) = Default::default();
        Self { request, guards, object, old, attributes, namespace, authorizer }
    }

    /// For one of [`Self::NAMES`].
    pub fn get(&self, name: &str) -> &Value {
        let request = self.request;
        let of =
            |node: Option<&Node>, place| node.map_or_else(Value::null, |node| value_of(node, request.resource, place));
        let is_deleted = request.operation == Operation::Delete;
        match name {
            "object" => {
                self.object.get_or_init(|| of((!is_deleted).then_some(&request.object), Some(FieldPath::default())))
            }
            "oldObject" => self.old.get_or_init(|| of(request.old.as_ref(), is_deleted.then(FieldPath::default))),
            "request" => self.attributes.get_or_init(|| attributes(request)),
            "namespaceObject" => self.namespace.get_or_init(|| {
                let mut known = self.guards.inputs.namespaces.borrow_mut();
                known
                    .entry(request.namespace.clone())
                    .or_insert_with(|| Rc::new(namespace(&request.namespace, self.guards)))
                    .clone()
            }),
            _ => self.authorizer.get_or_init(|| Value::failed(OF_USER)),
        }
    }
}

/// A part of `resource`, or of what is made of it, as plain JSON. Reads of it are noted if it has a `place`.
pub fn value_of(node: &Node, resource: &Resource, place: Option<FieldPath>) -> Value {
    let inner = |step: Step, child: &Node| {
        let below = place.as_ref().filter(|_| child.as_scalar().is_none()).map(|place| place.join(step));
        value_of(child, resource, below)
    };
    match node.resolve() {
        Some(Resolved::Null) => Value::null(),
        Some(Resolved::Boolean(truth)) => Value::boolean(truth),
        Some(Resolved::Integer(whole)) => Value::integer(whole as i64),
        Some(Resolved::Float(number)) if number.fract() == 0.0 => Value::integer(number as i64),
        Some(Resolved::Float(number)) => Value::double(number),
        Some(Resolved::String) if node.text() == UNKNOWN => Value::failed(OF_CLUSTER),
        Some(Resolved::String) if resource.is_unknown_text(node.text()) => Value::failed(NOT_IN_GIT),
        Some(Resolved::String) => Value::string(node.text()),
        None if node.is_list() => Value::list(node.steps().map(|(step, item)| inner(step, item)).collect()),
        None if node.entries().iter().any(|(key, _)| resource.is_unknown_text(key)) => Value::failed(NOT_IN_GIT),
        None => {
            let entries =
                node.entries().iter().map(|(key, value)| (key.to_string(), inner(Step::Key(key.clone()), value)));
            Value::map_at(place.clone(), entries.collect())
        }
    }
}

fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    Value::map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn attributes(request: &Request<'_>) -> Value {
    let id = &request.id;
    let text = |text: &str| {
        if request.resource.is_unknown_text(text) { Value::failed(NOT_IN_GIT) } else { Value::string(text) }
    };
    let named = |key, name: &str| map([("group", text(&id.group)), ("version", text(&id.version)), (key, text(name))]);
    // To the server, a Namespace is in itself.
    let namespace = if id.is_core("Namespace") { &id.name } else { &request.namespace };
    let fields = [
        ("kind", named("kind", &id.kind)),
        ("requestKind", named("kind", &id.kind)),
        ("resource", named("resource", &request.plural)),
        ("requestResource", named("resource", &request.plural)),
        ("name", text(request.get("metadata.name").text())),
        ("operation", text(request.operation.name())),
        ("dryRun", Value::boolean(false)),
        ("options", Value::failed(OF_USER)),
        ("userInfo", Value::failed(OF_USER)),
    ];
    map(fields.into_iter().chain((!namespace.is_empty()).then(|| ("namespace", text(namespace)))))
}

fn namespace(name: &str, guards: &Guards<'_>) -> Value {
    let own_name = || if name.contains("${") { Value::failed(NOT_IN_GIT) } else { Value::string(name) };
    let entries = |written: &FxHashMap<&'_ str, Written<'_>>| {
        let mut entries: Vec<_> =
            written.iter().map(|(key, own)| (key.to_string(), value_of(own.value, own.by, None))).collect();
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        entries
    };
    let mut metadata = vec![("name", own_name())];
    metadata.extend(["creationTimestamp", "resourceVersion", "uid"].map(|key| (key, Value::failed(OF_CLUSTER))));
    match guards.namespaces.find(name) {
        _ if name.is_empty() => return Value::null(),
        Some(namespace) => {
            let mut labels = entries(&namespace.labels);
            labels.extend(namespace.disputed.iter().map(|key| (key.to_string(), Value::failed(NOT_IN_GIT))));
            labels.push((NAME_LABEL.to_owned(), own_name()));
            metadata.push(("labels", Value::map(labels)));
            metadata.extend(
                (!namespace.annotations.is_empty())
                    .then(|| ("annotations", Value::map(entries(&namespace.annotations)))),
            );
        }
        None => metadata.extend(["labels", "annotations"].map(|key| (key, Value::failed(NO_NAMESPACE)))),
    }
    map([
        ("metadata", map(metadata)),
        ("spec", map([("finalizers", Value::list(vec![Value::string("kubernetes")]))])),
        ("status", map([("phase", Value::string("Active"))])),
    ])
}
