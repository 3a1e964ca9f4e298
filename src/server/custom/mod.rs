//! Custom resources, judged as the server does: pruned, given their defaults, validated, and then put to their CEL rules.
//!
//! `schemas` finds the schema, `prepare` prunes and fills in, `validate` holds the result to the schema, and
//! `validations` runs the rules. A schema from a catalogue or our tables only stands in for the cluster's CRD, so
//! under it a refusal is certain only where no release would take the value. What cannot be evaluated is a gap, and
//! never a refusal. How CEL is run is not known here.

mod definitions;
mod json_schema;
mod prepare;
mod schema_catalogue;
mod schemas;
mod typed_values;
mod unknown_keys;
mod unknown_kinds;
mod validate;
mod validations;

pub use definitions::{Definitions, LazyDefinitions};
pub(super) use prepare::pruned_and_defaulted;
pub use schema_catalogue::SchemaCatalogue;
pub use schemas::{KindSchema, Schemas, StandIn};
pub use validate::has_type;

use super::areas::metadata;
use super::judge::Judge;
use super::refusal::Basis;
use super::{Gap, as_stored, structure, unserved};
use crate::k8s::Scope;
use crate::k8s::api::Type;
use crate::k8s::syntax::{DNS_LABEL, SUBDOMAIN, Syntax};
use crate::resource::Resource;
use crate::yaml::{FieldPath, Node};
use schemas::{Lack, served_versions};

const PRESERVES_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

fn is_on(schema: &Node, key: &str) -> bool {
    schema.get(key).is_some_and(Node::is_true)
}

/// The schema of the value under `key` in an object.
fn schema_of_key<'a>(schema: &'a Node, key: &str) -> Option<&'a Node> {
    schema.dig(&["properties", key]).or_else(|| schema.get("additionalProperties").filter(|values| values.is_map()))
}

/// Judges a resource of any kind that the releases in question do not have built in.
pub fn check(judge: &Judge<'_>, schemas: &Schemas) -> Option<Gap> {
    let (id, written) = (judge.resource.id(), judge.top(judge.resource.body()));
    match schemas.schema(id) {
        Ok(kind) => {
            judge_metadata(judge, &SUBDOMAIN, schemas);
            judge.going_by(kind.stand_in.as_ref(), || judge_body(judge, &kind, schemas))
        }
        Err(Lack::Unserved(definition)) => {
            let served: Vec<_> = served_versions(definition).map(|version| version.text_at(&["name"])).collect();
            let problem = format!("names a version that {} does not serve", definition.id());
            written.get("apiVersion").refuse(problem, format!("use one of: {}", served.join(", ")));
            None
        }
        Err(Lack::Malformed(fault)) => {
            judge.schema_fault.set(Some(fault));
            unknown_kinds::check_metadata(judge, schemas);
            Some(Gap::MalformedSchema)
        }
        Err(Lack::Unknown) if unserved::refuse(written, id) => None,
        Err(Lack::Unknown) => {
            unknown_kinds::check_type(judge, schemas);
            unknown_kinds::check_metadata(judge, schemas);
            Some(if schemas.lacks_a_catalogue(id) { Gap::RemoteCatalogue } else { Gap::NoSchema })
        }
    }
}

fn judge_metadata(judge: &Judge<'_>, name: &Syntax, schemas: &Schemas) {
    let (written, scope) = (judge.top(judge.resource.body()).get("metadata"), schemas.scope(judge.resource.id()));
    if let Some(node) = written.node() {
        let mut path = FieldPath::of(&["metadata"]);
        judge.on_basis(Basis::Value, || structure::check(judge, node, Type::METADATA, &mut path));
    }
    metadata::of_resource(written, name, scope == Some(Scope::Namespaced));
    if scope.is_none() {
        // The server would drop it, if the kind has no namespaces.
        judge.certain_if(false, || _ = written.get("namespace").is(&DNS_LABEL));
    }
}

fn judge_body(judge: &Judge<'_>, kind: &KindSchema, schemas: &Schemas) -> Option<Gap> {
    let Some(body) = pruned_and_defaulted(judge, kind) else { return Some(Gap::NoSchema) };
    let validator = validate::Validator::new(schemas.compiled(), kind.stand_in.as_ref());
    judge.on_basis(Basis::Value, || validator.value(judge.top(&body), &kind.root));
    // Like the server, run no rule on a value that is not of the shape that the rule was written for.
    let is_complete = judge.refuses_body() || validations::check_new(judge.top(&body), &kind.root, schemas.compiled());
    (!is_complete || validator.has_skipped() || kind.is_partial).then_some(Gap::UnreadableRule)
}

/// Runs the rules that compare the resource under judgement with its `old` self.
pub fn check_update(judge: &Judge<'_>, old: &Resource, schemas: &Schemas) -> Option<()> {
    let id = judge.resource.id();
    if old.id().version != id.version {
        return None;
    }
    // What is wrong with either on its own is for `check` to say.
    let kind = schemas.schema(id).ok()?;
    let (before, after) = (as_stored(old, schemas)?, as_stored(judge.resource, schemas)?);
    validations::check_update(judge.top(&after), &before, &kind.root, schemas.compiled());
    Some(())
}
