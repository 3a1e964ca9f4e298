//! A resource as the server stores it: with its defaults, and with just the fields and spellings of its own JSON.
//!
//! A custom kind has the defaults of its CRD. Of the built-in kinds, `defaults` knows those that people commonly
//! write, and those of every field that may not change. What the server allocates, such as a cluster IP, and what an
//! admission plugin adds are left out. Nothing here judges the resource.

mod defaults;

use super::custom::{self, Schemas};
use super::judge::Judge;
use crate::base::source::Span;
use crate::k8s::api::{Encoding, Form, Kind, Releases, Type, TypeField, newest_named};
use crate::k8s::quantity::Quantity;
use crate::resource::Resource;
use crate::yaml::{Map, Node};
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

/// For a value of a built-in type.
pub fn built_in(mut node: Node, of_type: Type) -> Node {
    let span = node.span;
    match of_type.form() {
        Form::List(inner) if node.is_list() => {
            Node::list(node.items().iter().map(|item| built_in(item.clone(), inner)).collect(), span)
        }
        Form::Map(inner) if node.is_map() => {
            Node::map_of(node.entries().iter().map(|(key, value)| (key.clone(), built_in(value.clone(), inner))), span)
        }
        Form::Object(known_fields) => {
            let Some(fields) = node.as_map_mut() else { return node };
            Object { fields, of_type, span }.fill_defaults();
            let mut stored = Map::default();
            for (key, value) in fields.entries() {
                if let Some(field) = newest_named(known_fields, key).filter(|field| !field.is_unset_by(value)) {
                    stored.insert(key.clone(), built_in(value.clone(), field.value));
                }
            }
            let is_always_there =
                |field: &&TypeField| field.encoding() == Encoding::Always && field.releases == Releases::ALL;
            for field in known_fields.iter().filter(is_always_there) {
                stored.get_or_insert(field.name, || built_in(zero(field.form(), span), field.value));
            }
            Node::map(stored, span)
        }
        Form::Quantity if let Some(amount) = Quantity::of(&node) => {
            Node { secret: node.secret, ..Node::string(amount.written_like(node.text()), span) }
        }
        _ => node,
    }
}

fn zero(form: Form, span: Span) -> Node {
    match form {
        Form::Object(_) => Node::map(Map::default(), span),
        Form::String => Node::string("", span),
        Form::Boolean => Node::plain("false", span),
        Form::Int32 | Form::Int64 | Form::IntOrString | Form::Number | Form::Quantity => Node::plain("0", span),
        _ => Node::null(span),
    }
}
