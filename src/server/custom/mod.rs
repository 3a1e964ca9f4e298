//! Custom resources, judged as the server does: pruned, given their defaults, validated, and then put to their CEL rules.
//!
//! `schemas` finds the CRD, `prepare` prunes and fills in, `validate` holds the result to the schema, and
//! `validations` runs the rules. What cannot be evaluated is a gap, and never a refusal. How CEL is run is not
//! known here.

mod prepare;
mod schemas;
mod typed_values;
mod validate;
mod validations;

pub use schemas::{Definitions, Schemas};
pub use validate::has_type;

use super::areas::metadata;
use super::judge::Judge;
use super::{Gap, as_stored};
use crate::k8s::Scope;
use crate::k8s::syntax::SUBDOMAIN;
use crate::resource::Resource;
use crate::yaml::Node;

const PRESERVES_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";

fn is_on(schema: &Node, key: &str) -> bool {
    schema.get(key).is_some_and(Node::is_true)
}

/// The schema of the value under `key` in an object.
fn schema_of_key<'a>(schema: &'a Node, key: &str) -> Option<&'a Node> {
    schema.dig(&["properties", key]).or_else(|| schema.get("additionalProperties").filter(|values| values.is_map()))
}

fn served_versions(definition: &Resource) -> impl Iterator<Item = &Node> {
    definition.body().items_at(&["spec", "versions"]).iter().filter(|version| is_on(version, "served"))
}

fn served_version<'a>(definition: &'a Resource, name: &str) -> Option<&'a Node> {
    served_versions(definition).find(|version| version.text_at(&["name"]) == name)
}

/// The schema of one served version of a custom kind.
#[derive(Clone, Copy)]
pub struct VersionSchema<'a> {
    schema: &'a Node,
    /// The server then drops the `status` of what is created or applied.
    has_status_subresource: bool,
}

impl<'a> VersionSchema<'a> {
    fn of(version: &'a Node) -> Option<Self> {
        let has_status_subresource = version.dig(&["subresources", "status"]).is_some_and(Node::is_map);
        Some(Self { schema: version.dig(&["schema", "openAPIV3Schema"])?, has_status_subresource })
    }
}

/// The body that the server goes on to validate and store. Unknown fields are refused on the way.
pub(super) fn pruned_and_defaulted(judge: &Judge<'_>, version: VersionSchema<'_>) -> Option<Node> {
    let mut body = prepare::prepared(judge, version.schema)?;
    if version.has_status_subresource {
        body.as_map_mut()?.remove("status");
    }
    Some(body)
}

pub fn check(judge: &Judge<'_>, definition: &Resource, schemas: &Schemas) -> Option<Gap> {
    let (id, written) = (judge.resource.id(), judge.top(judge.resource.body()));
    let Some(version) = served_version(definition, &id.version) else {
        let served: Vec<_> = served_versions(definition).map(|version| version.text_at(&["name"])).collect();
        let problem = format!("names a version that {} does not serve", definition.id());
        written.get("apiVersion").refuse(problem, format!("use one of: {}", served.join(", ")));
        return None;
    };
    let Some(version) = VersionSchema::of(version) else { return Some(Gap::NoSchema) };
    let (Some(body), schema) = (pruned_and_defaulted(judge, version), version.schema) else {
        return Some(Gap::NoSchema);
    };
    metadata::check(written.get("metadata"), &SUBDOMAIN, Scope::of_definition(definition.body()) == Scope::Namespaced);
    let validator = validate::Validator::new(schemas.compiled());
    validator.value(judge.top(&body), schema);
    // Like the server, run no rule on a value that is not of the shape that the rule was written for.
    let is_complete = judge.has_refusals() || validations::check_new(judge.top(&body), schema, schemas.compiled());
    (!is_complete || validator.has_skipped()).then_some(Gap::UnreadableRule)
}

/// Runs the rules that compare the resource under judgement with its `old` self.
pub fn check_update(judge: &Judge<'_>, old: &Resource, schemas: &Schemas) -> Option<()> {
    let id = judge.resource.id();
    if old.id().version != id.version {
        return None;
    }
    // What is wrong with either on its own is for `check` to say.
    let schema = schemas.schema_of(id)?.schema;
    let (before, after) = (as_stored(old, schemas)?, as_stored(judge.resource, schemas)?);
    validations::check_update(judge.top(&after), &before, schema, schemas.compiled());
    Some(())
}
