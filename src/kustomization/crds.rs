//! Reads a `crds` file: OpenAPI definitions whose extensions mark references, labels and names.

use super::{Configurations, invalid};
use crate::base::diagnostic::Result;
use crate::base::limits;
use crate::k8s::default_specs::Purpose;
use crate::k8s::references::Reference;
use crate::k8s::{FieldSpec, Gvk};
use crate::yaml::{Node, Text};

const MARKERS: [(&str, Purpose); 3] = [
    ("x-kubernetes-annotation", Purpose::CommonAnnotations),
    ("x-kubernetes-label-selector", Purpose::CommonLabels),
    ("x-kubernetes-identity", Purpose::NamePrefix),
];

fn properties(definition: &Node) -> Option<&Node> {
    definition.get("Schema").or_else(|| definition.get("schema"))?.get("properties")
}

pub fn read(definitions: &Node, into: &mut Configurations) -> Result<()> {
    let is_definition = |node: &&Node| node.is_map() || node.is_null();
    if let Some(wrong) = [definitions].into_iter().chain(definitions.children()).find(|node| !is_definition(node)) {
        return Err(invalid(wrong.span, "a `crds` file must map type names to OpenAPI definitions")
            .hint("a CustomResourceDefinition manifest belongs under `resources`"));
    }
    let mut scan = SchemaScan { definitions, into, kind: Gvk::default(), path: vec![], open: vec![], visited: 0 };
    for (name, definition) in definitions.entries() {
        let has = |key| properties(definition).is_some_and(|properties| properties.get(key).is_some());
        if has("apiVersion") && has("kind") && has("metadata") {
            scan.kind.kind = name.rsplit('.').next().unwrap_or_default().into();
            scan.definition(name)?;
        }
    }
    Ok(())
}

struct SchemaScan<'a> {
    definitions: &'a Node,
    into: &'a mut Configurations,
    kind: Gvk,
    path: Vec<Text>,
    /// The definitions being read, so that a recursive type ends.
    open: Vec<&'a str>,
    visited: usize,
}

impl<'a> SchemaScan<'a> {
    fn definition(&mut self, name: &'a str) -> Result<()> {
        if self.open.contains(&name) {
            return Ok(());
        }
        let Some(properties) = self.definitions.get(name).and_then(properties) else {
            return Ok(());
        };
        self.visited += properties.entries().len();
        if self.visited > limits::EXPANDED_VALUES || self.open.len() > limits::NESTING {
            return Err(limits::too_expanded(properties.span, "these definitions expand"));
        }
        self.open.push(name);
        for (key, property) in properties.entries() {
            self.path.push(key.clone());
            self.property(property);
            self.definition(property.text_at(&["$ref"]))?;
            self.path.pop();
        }
        self.open.pop();
        Ok(())
    }

    fn property(&mut self, property: &Node) {
        let marker = |key| property.get(key).and_then(Node::as_string);
        let spec = || FieldSpec { gvk: self.kind.clone(), path: self.path.clone(), create: false, span: property.span };
        for (_, purpose) in MARKERS.iter().filter(|(key, _)| marker(key).is_some()) {
            self.into.specs.push((*purpose, spec()));
        }
        if let (Some(version), Some(kind)) =
            (marker("x-kubernetes-object-ref-api-version"), marker("x-kubernetes-object-ref-kind"))
        {
            let mut field = spec();
            field.path.push(marker("x-kubernetes-object-ref-name-key").unwrap_or("name").into());
            let target = Gvk { group: Text::default(), version: version.into(), kind: kind.into() };
            self.into.references.push(Reference { target, field });
        }
    }
}
