//! The `x-kubernetes-validations` of a schema.

use rustc_hash::FxHashMap;

use super::definitions::Compiled;
use super::typed_values;
use super::{is_on, schema_of_key};
use crate::cel::{Budget, Failure, Program, Value};
use crate::server::field::Field;
use crate::yaml::{Node, json};

/// Runs the rules for a new resource. False if some could not be evaluated.
pub fn check_new(body: Field<'_>, schema: &Node, compiled: &Compiled) -> bool {
    let mut run = Run { compiled, is_update: false, is_complete: true, budget: Budget::for_rules_of_schema() };
    run.value(body, None, schema);
    run.is_complete
}

/// Runs the rules that name `oldSelf`.
pub fn check_update(body: Field<'_>, old: &Node, schema: &Node, compiled: &Compiled) {
    Run { compiled, is_update: true, is_complete: true, budget: Budget::for_rules_of_schema() }.value(
        body,
        Some(old),
        schema,
    );
}

struct Run<'a> {
    compiled: &'a Compiled,
    is_update: bool,
    is_complete: bool,
    budget: Budget,
}

impl Run<'_> {
    fn value(&mut self, field: Field<'_>, old: Option<&Node>, schema: &Node) {
        let Some(value) = field.node().filter(|value| !value.is_null()) else { return };
        let old = old.filter(|old| !old.is_null());
        for (key, child) in field.entries() {
            if let Some(inner) = schema_of_key(schema, key) {
                self.value(child, old.and_then(|old| old.get(key)), inner);
            }
        }
        if let Some(inner) = schema.get("items") {
            // Only the items of a keyed list have an earlier self.
            let keys = schema.items_at(&["x-kubernetes-list-map-keys"]);
            let earlier = if keys.is_empty() { &[] } else { old.map_or(&[][..], Node::items) };
            let key_of = |item: &Node| json::compact(&keys.iter().map(|key| item.get(key.text())).collect::<Vec<_>>());
            let earlier: FxHashMap<_, _> = earlier.iter().rev().map(|item| (key_of(item), item)).collect();
            for (item, node) in field.items().zip(value.items()) {
                let old = if earlier.is_empty() { None } else { earlier.get(&key_of(node)).copied() };
                self.value(item, old, inner);
            }
        }
        let rules = schema.items_at(&["x-kubernetes-validations"]);
        if !rules.is_empty() {
            let typed = |node| {
                if field.path().is_empty() {
                    typed_values::of_resource(node, schema)
                } else {
                    typed_values::of(node, Some(schema))
                }
            };
            let (new, old) = (typed(value), old.map(typed));
            for rule in rules {
                self.rule(field, rule, &new, old.as_ref());
            }
        }
    }

    fn rule(&mut self, field: Field<'_>, rule: &Node, new: &Value, old: Option<&Value>) {
        let (text, is_old_optional) = (rule.text_at(&["rule"]), is_on(rule, "optionalOldSelf"));
        let Ok(program) = Program::of(text) else { return self.is_complete = false };
        let applies = if program.reads("oldSelf") { old.is_some() || is_old_optional } else { !self.is_update };
        if !applies {
            return;
        }
        let optional = is_old_optional.then(|| Value::optional(old));
        let mut bindings = vec![("self", new)];
        bindings.extend(optional.as_ref().or(old).map(|old| ("oldSelf", old)));
        let message = Some(rule.text_at(&["message"]).trim()).filter(|message| !message.is_empty());
        let written = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let target = rule
            .text_at(&["fieldPath"])
            .strip_prefix('.')
            .filter(|path| !path.contains('['))
            .map_or(field, |path| field.get(path));
        match self.compiled.evaluator.run(&program, &bindings, &mut self.budget).result.map(|value| value.as_boolean())
        {
            Ok(Some(true)) => {}
            Ok(Some(false)) => target.refuse(
                format!("breaks a rule of its CRD: {}", message.unwrap_or(&written)),
                format!("make this true: {written}"),
            ),
            Err(Failure::MissingField(_)) => {
                target.refuse("lacks a field that a rule of its CRD reads", format!("make this true: {written}"))
            }
            Ok(None) | Err(Failure::Error(_) | Failure::Unknown(_)) => self.is_complete = false,
        }
    }
}
