//! Takes from a stored resource what the server does not mind when it compares two: empty values and spellings.

use crate::k8s::api::{Form, Type};
use crate::k8s::quantity::Quantity;
use crate::yaml::{Map, Node};

/// `None` if nothing is left.
pub fn comparable(node: &Node, of_type: Type) -> Option<Node> {
    let or_null = |value: &Node, inner| comparable(value, inner).unwrap_or(Node::null(value.span));
    let normalised = match of_type.form() {
        Form::Quantity => {
            Quantity::of(node).map_or(node.clone(), |amount| Node::string(format!("{}m", amount.0), node.span))
        }
        Form::Bytes => Node::string(node.text().replace(['\n', '\r'], ""), node.span),
        Form::List(inner) => Node::list(node.items().iter().map(|item| or_null(item, inner)).collect(), node.span),
        Form::Map(inner) => {
            Node::map_of(node.entries().iter().map(|(key, value)| (key.clone(), or_null(value, inner))), node.span)
        }
        Form::Object(_) => Node::map(fields(node, of_type), node.span),
        _ => node.clone(),
    };
    (!node.is_null() && !normalised.is_empty_collection()).then_some(normalised)
}

fn fields(node: &Node, of_type: Type) -> Map {
    let mut fields = Map::default();
    for (key, value) in node.entries() {
        let field = of_type.field(key).filter(|field| !field.is_unset_by(value));
        let Some(mut value) = field.and_then(|field| comparable(value, field.value)) else {
            continue;
        };
        if (of_type.name(), key.as_str()) == ("ResourceQuotaSpec", "scopes")
            && let Some(scopes) = value.as_list_mut()
        {
            scopes.sort_by(|a, b| a.text().cmp(b.text()));
        }
        fields.insert(key.clone(), value);
    }
    fields
}
