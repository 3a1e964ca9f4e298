//! Holds a value to the OpenAPI schema in a CRD.

use std::cell::Cell;

use super::definitions::Compiled;
use super::{EMBEDDED, INT_OR_STRING, StandIn, is_on, schema_of_key};
use crate::base::suggest;
use crate::k8s::formats;
use crate::k8s::syntax::{PATH_SEGMENT, SERVICE_NAME};
use crate::server::areas::metadata;
use crate::server::field::Field;
use crate::server::judge::Judge;
use crate::server::refusal::{Basis, Problem, Wanted};
use crate::yaml::scalar::Resolved;
use crate::yaml::{Node, Step, json};

/// The Flux Operator adds these to the kinds that an Alert or a Receiver may name, when it installs their CRDs.
const FLUX_OPERATOR_KINDS: [&str; 3] = ["FluxInstance", "ResourceSet", "ResourceSetInputProvider"];

/// Judges values, and remembers whether it had to pass one over.
pub struct Validator<'a> {
    compiled: &'a Compiled,
    stand_in: Option<&'a StandIn>,
    /// Whether a pattern could not be compiled.
    has_skipped: Cell<bool>,
}

fn number(node: &Node) -> Option<f64> {
    match node.resolve()? {
        Resolved::Integer(whole) => Some(whole as f64),
        Resolved::Float(fraction) => Some(fraction),
        _ => None,
    }
}

pub fn has_type(value: &Node, name: &str) -> bool {
    match name {
        "object" => value.is_map(),
        "array" => value.is_list(),
        "string" => value.as_string().is_some(),
        "integer" => value.as_integer().is_some(),
        "number" => number(value).is_some(),
        "boolean" => value.as_boolean().is_some(),
        _ => true,
    }
}

pub fn fits_type(value: &Node, schema: &Node) -> bool {
    wrong_type(value, schema).is_none()
}

/// What `value` should have been, and how to get there.
fn wrong_type(value: &Node, schema: &Node) -> Option<(Wanted, &'static str)> {
    if is_on(schema, INT_OR_STRING) {
        let fits = has_type(value, "integer") || has_type(value, "string");
        return (!fits).then_some((Wanted::Other("a whole number or a string"), "write one of those"));
    }
    match schema.text_at(&["type"]) {
        name if has_type(value, name) => None,
        // The server leaves such a value to the format's own test, which passes over all but strings.
        "string" if value.is_list() && formats::is_known(schema.text_at(&["format"])) => None,
        "object" => Some((Wanted::Other("a map"), "write `key: value` lines under it")),
        "array" => Some((Wanted::Other("a list"), "start each entry with `- `")),
        "string" if value.as_scalar().is_some() => Some((Wanted::AString, "put it in quotes")),
        "string" => Some((Wanted::AString, "write a single value here")),
        "integer" => Some((Wanted::Other("a whole number"), "write a whole number, without quotes")),
        "number" => Some((Wanted::Other("a number"), "write it without quotes")),
        _ => Some((Wanted::Other("true or false"), "write it without quotes")),
    }
}

impl<'a> Validator<'a> {
    pub fn new(compiled: &'a Compiled, stand_in: Option<&'a StandIn>) -> Self {
        Self { compiled, stand_in, has_skipped: Cell::new(false) }
    }

    pub fn has_skipped(&self) -> bool {
        self.has_skipped.get()
    }

    pub fn value(&self, field: Field<'_>, schema: &Node) {
        let Some(value) = field.node() else { return };
        let field = field.even_if_empty();
        if let Some((wanted, fix)) = wrong_type(value, schema)
            && !(value.is_null() && is_on(schema, "nullable"))
        {
            // A list stays a list, whatever the variables in it hold.
            let basis = if value.as_scalar().is_some() { Basis::Value } else { Basis::Key };
            let refuse = || field.judge().certain_if(true, || field.refuse(Problem::wrong_type(wanted, value), fix));
            return field.judge().on_basis(basis, refuse);
        }
        let choices = schema.items_at(&["enum"]);
        if !choices.is_empty() && !choices.contains(value) && !self.is_added_at_installation(field) {
            let names: Vec<_> = choices.iter().map(|choice| choice.as_scalar().unwrap_or("...")).collect();
            field.refuse_value(suggest::one_of(value.text(), &names));
        }
        if value.is_null() {
            return;
        } else if value.is_map() {
            self.object(field, schema);
        } else if value.is_list() {
            self.list(field, schema);
        } else if let Some(text) = value.as_string() {
            self.string(field, text, schema);
        } else if let Some(amount) = number(value) {
            bounds(field, amount, schema);
        }
        self.alternatives(field, value, schema);
    }

    fn is_added_at_installation(&self, field: Field<'_>) -> bool {
        self.stand_in.is_some()
            && field.judge().resource.id().group == "notification.toolkit.fluxcd.io"
            && field.path().last() == Some(&Step::key("kind"))
            && FLUX_OPERATOR_KINDS.contains(&field.text())
    }

    fn object(&self, field: Field<'_>, schema: &Node) {
        for key in schema.items_at(&["required"]).iter().map(Node::text) {
            if field.node().and_then(|node| node.get(key)).is_none() {
                // Some catalogues lose `nullable`, under which a null would do.
                let is_written = || field.judge().resource.body().at(&field.key(key).path()).is_some();
                let may_be_nullable = matches!(self.stand_in, Some(StandIn::File(_))) && is_written();
                // OpenShift's server fills in what these lack, before it judges them by their CRD.
                let may_be_filled_in =
                    field.judge().resource.id().kind == "SecurityContextConstraints" && field.path().is_empty();
                field.judge().certain_if(!may_be_nullable && !may_be_filled_in, || _ = field.key(key).required());
            }
        }
        for (key, child) in field.entries() {
            if let Some(inner) = schema_of_key(schema, key) {
                self.value(child, inner);
            }
        }
        // After the entries, since nothing more is said of what is in a refused field.
        count(field, field.count(), schema, ["minProperties", "maxProperties"], "entries");
        if is_on(schema, EMBEDDED) {
            embedded_resource(field);
        }
    }

    fn list(&self, field: Field<'_>, schema: &Node) {
        if let Some(inner) = schema.get("items") {
            for item in field.items() {
                self.value(item, inner);
            }
        }
        count(field, field.count(), schema, ["minItems", "maxItems"], "items");
        let keys = schema.items_at(&["x-kubernetes-list-map-keys"]);
        let key_of = |item: &Node| keys.iter().map(|key| item.get(key.text()).map(json::compact)).collect::<Vec<_>>();
        match schema.text_at(&["x-kubernetes-list-type"]) {
            "set" => Field::distinct(field.items().map(|item| (item.node().map(json::compact), item))),
            "map" => Field::distinct(field.items().map(|item| (item.node().map(key_of), item))),
            _ => {}
        }
    }

    fn string(&self, field: Field<'_>, text: &str, schema: &Node) {
        count(field, text.chars().count(), schema, ["minLength", "maxLength"], "characters");
        if let Some(pattern) = schema.get("pattern").map(Node::text) {
            match self.compiled.evaluator.patterns.matches(pattern, text) {
                Some(false) => field.refuse_value(format!("use text that matches {pattern}")),
                Some(true) => {}
                None => self.has_skipped.set(true),
            }
        }
        let format = schema.text_at(&["format"]);
        if !formats::accepts(format, text, field.releases()) {
            field.refuse_value(format!("use the format {format}"));
        }
    }

    fn alternatives(&self, field: Field<'_>, value: &Node, schema: &Node) {
        for part in schema.items_at(&["allOf"]).iter() {
            self.value(field, part);
        }
        // What each alternative objects to, which is nothing if it fits.
        let complaints = |key| -> Vec<Option<String>> {
            let listed =
                schema.get(key).map_or(&[][..], |listed| listed.as_list().unwrap_or(std::slice::from_ref(listed)));
            listed.iter().map(|alternative| self.complaint(field, value, alternative)).collect()
        };
        for key in ["anyOf", "oneOf"] {
            let complaints = complaints(key);
            let fitting = complaints.iter().filter(|complaint| complaint.is_none()).count();
            if fitting == 0 && !complaints.is_empty() {
                let mut reasons: Vec<_> = complaints.into_iter().flatten().collect();
                reasons.dedup();
                field.refuse(
                    "fits none of the forms that the CRD allows",
                    format!("mend one of these: {}", reasons.join("; ")),
                );
            } else if fitting > 1 && key == "oneOf" && !self.has_skipped() {
                field
                    .refuse("fits several forms, of which the CRD allows one", "remove the fields of all but one form");
            }
        }
        if complaints("not").contains(&None) && !self.has_skipped() {
            field.refuse("has a form that the CRD rules out", "see `not` in its schema");
        }
    }

    fn complaint(&self, field: Field<'_>, value: &Node, schema: &Node) -> Option<String> {
        let trial = Judge::new(field.judge().resource, field.releases());
        self.value(trial.top(value), schema);
        let first = trial.into_refusals().into_iter().next()?;
        // The trial knows no paths, so it cannot tell which values to hide. Its fixes quote none.
        let subject = if first.path.is_empty() { "it".to_owned() } else { first.path.to_string() };
        Some(match first.problem {
            Problem::Value(_) => format!("for {subject}, {}", first.fix),
            problem => format!("{subject} {problem}"),
        })
    }
}

fn embedded_resource(resource: Field<'_>) {
    let (version, kind) = (resource.get("apiVersion").required(), resource.get("kind").required());
    let is_text = |field: Field<'_>| field.node().and_then(Node::as_string).is_some();
    version.expect(is_text(version) && version.text().matches('/').count() <= 1, "write it like apps/v1");
    kind.expect(
        is_text(kind) && (SERVICE_NAME.accepts)(&kind.text().to_lowercase()),
        "use letters and digits, with a letter first",
    );
    metadata::check(resource.get("metadata"), &PATH_SEGMENT, true);
}

fn count(field: Field<'_>, count: usize, schema: &Node, keys: [&str; 2], unit: &str) {
    let [least, most] = keys.map(|key| schema.get(key).and_then(Node::as_integer));
    if let Some(least) = least.filter(|&least| (count as i64) < least) {
        field.refuse(format!("has {count} {unit}"), format!("give it at least {least}"));
    } else if let Some(most) = most.filter(|&most| count as i64 > most) {
        field.refuse(format!("has {count} {unit}"), format!("keep it to {most}"));
    }
}

fn bounds(field: Field<'_>, amount: f64, schema: &Node) {
    let limit = |key| schema.get(key).and_then(number);
    if let Some(least) = limit("minimum") {
        match is_on(schema, "exclusiveMinimum") {
            true if amount <= least => field.refuse_value(format!("use more than {least}")),
            false if amount < least => field.refuse_value(format!("use {least} or more")),
            _ => {}
        }
    }
    if let Some(most) = limit("maximum") {
        match is_on(schema, "exclusiveMaximum") {
            true if amount >= most => field.refuse_value(format!("use less than {most}")),
            false if amount > most => field.refuse_value(format!("use {most} or less")),
            _ => {}
        }
    }
    if let Some(step) = limit("multipleOf").filter(|step| ((amount / step).round() - amount / step).abs() > 1e-9) {
        field.refuse_value(format!("use a multiple of {step}"));
    }
}
