//! A resource as the server stores it: without unknown fields and nulls, and with its defaults.
//!
//! A custom kind has the defaults of its CRD. Of the built-in kinds, `defaults` knows those of workloads, Pods and
//! Services, and of every field that may not change. What the server allocates, such as a cluster IP, and what an
//! admission plugin adds are left out. Nothing here judges the resource.

mod defaults;

use super::custom::{self, Schemas};
use super::judge::Judge;
use crate::k8s::api::{Form, Kind, Releases, Type};
use crate::resource::Resource;
use crate::yaml::{Map, Node, Step};
use defaults::Object;

/// `None` for a kind or version that has no schema here.
pub fn as_stored(resource: &Resource, schemas: &Schemas) -> Option<Node> {
    match Kind::of(resource.id()) {
        Some(kind) => Some(built_in(resource.body().clone(), kind.body)),
        None => {
            custom::pruned_and_defaulted(&Judge::new(resource, Releases::ALL), &schemas.schema(resource.id()).ok()?)
        }
    }
}

fn built_in(mut node: Node, of_type: Type) -> Node {
    let span = node.span;
    match of_type.form() {
        Form::List(inner) if node.is_list() => {
            Node::list(node.items().iter().map(|item| built_in(item.clone(), inner)).collect(), span)
        }
        Form::Map(inner) if node.is_map() => {
            Node::map_of(node.entries().iter().map(|(key, value)| (key.clone(), built_in(value.clone(), inner))), span)
        }
        Form::Object(_) => {
            let Some(fields) = node.as_map_mut() else { return node };
            Object { fields, of_type, span }.fill_defaults();
            let mut stored = Map::default();
            for (key, value) in fields.entries().iter().filter(|(_, value)| !value.is_null()) {
                if let Some(inner) = of_type.child(&Step::key(key)) {
                    stored.insert(key.clone(), built_in(value.clone(), inner));
                }
            }
            Node::map(stored, span)
        }
        _ => node,
    }
}
