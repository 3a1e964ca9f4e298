//! Turns a catalogue's JSON Schema back into the schema of a CRD, so that one validator serves both.
//!
//! The two differ in what is open: a CRD's object has only its listed fields, and a JSON Schema's has any unless it
//! says otherwise. They also spell nulls, choices of type and exclusive bounds in other ways.

use rustc_hash::FxHashSet;

use super::{INT_OR_STRING, PRESERVES_UNKNOWN, has_type, is_on};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::limits;
use crate::base::rule_name::RuleName;
use crate::yaml::{Map, Node, json};

const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// The schema, and whether a part of it could not be read and so allows anything.
pub fn as_in_a_crd(document: &Node) -> Result<(Node, bool)> {
    if !["type", "properties", "$ref", "allOf", "anyOf", "oneOf"].iter().any(|key| document.get(key).is_some()) {
        return Err(fault(document, "it has no `type` and no `properties`"));
    }
    let mut reader = Reader { document, followed: vec![], depth: 0, room: limits::EXPANDED_VALUES, is_partial: false };
    let mut root = reader.schema(document, false)?;
    // The catalogues leave the top open, though the server does not.
    let says_so = is_on(document, PRESERVES_UNKNOWN) || document.get("additionalProperties").is_some();
    if let Some(keywords) = root.as_map_mut().filter(|_| !says_so && document.get("properties").is_some()) {
        keywords.remove(PRESERVES_UNKNOWN);
    }
    Ok((root, reader.is_partial))
}

fn fault(node: &Node, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RuleName::InvalidField, node.span, message.into())
}

fn switch_on(keywords: &mut Map, keyword: &str, at: &Node) {
    keywords.insert(keyword.into(), Node::plain("true", at.span));
}

fn allowing_anything(at: &Node) -> Node {
    let mut keywords = Map::default();
    switch_on(&mut keywords, PRESERVES_UNKNOWN, at);
    switch_on(&mut keywords, "nullable", at);
    Node::map(keywords, at.span)
}

struct Reader<'a> {
    document: &'a Node,
    /// The `$ref`s that lead to the schema at hand.
    followed: Vec<&'a str>,
    depth: usize,
    /// How many more schemas the references may expand to.
    room: usize,
    is_partial: bool,
}

impl<'a> Reader<'a> {
    /// The server drops a null in an optional field, which the catalogues write as a type of its own.
    fn schema(&mut self, written: &'a Node, is_optional: bool) -> Result<Node> {
        self.room = self.room.checked_sub(1).ok_or_else(|| limits::too_expanded(written.span, "it expands"))?;
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(written.span));
        }
        self.depth += 1;
        let schema = match (written.as_boolean(), written.get("$ref")) {
            (Some(true), _) => allowing_anything(written),
            (Some(false), _) => Node::map_of([("not", allowing_anything(written))], written.span),
            (None, Some(reference)) => self.reference(reference, is_optional)?,
            (None, None) if written.is_map() => Node::map(self.keywords(written, is_optional)?, written.span),
            (None, None) => return Err(fault(written, format!("a schema cannot be {}", written.type_name()))),
        };
        self.depth -= 1;
        Ok(schema)
    }

    /// Other files are not read, and a schema that holds itself is followed once.
    fn reference(&mut self, reference: &'a Node, is_optional: bool) -> Result<Node> {
        let pointer = reference.text().strip_prefix("#/").filter(|pointer| !self.followed.contains(pointer));
        let Some(pointer) = pointer else {
            self.is_partial = true;
            return Ok(allowing_anything(reference));
        };
        let step = |node: &'a Node, key: &str| node.get(&json::pointer_key(key));
        let target = pointer.split('/').try_fold(self.document, step);
        let target = target.ok_or_else(|| fault(reference, "this `$ref` leads nowhere"))?;
        self.followed.push(pointer);
        let schema = self.schema(target, is_optional);
        self.followed.pop();
        schema
    }

    fn keywords(&mut self, written: &'a Node, is_optional: bool) -> Result<Map> {
        let (types, choice_of_types) = types(written)?;
        let mut keywords = Map::default();
        for (keyword, value) in written.entries().iter().filter(|(_, value)| !value.is_null()) {
            if Some(keyword.as_str()) != choice_of_types
                && let Some(converted) = self.keyword(keyword, value, written)?
            {
                keywords.insert(keyword.clone(), converted);
            }
        }
        for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if let Some(limit) = written.get(exclusive).filter(|limit| has_type(limit, "number")) {
                keywords.insert(bound.into(), limit.clone());
                switch_on(&mut keywords, exclusive, limit);
            }
        }
        if let Some(only) = written.get("const") {
            keywords.insert("enum".into(), Node::list(vec![only.clone()], only.span));
        }
        if !is_on(written, "additionalProperties") && is_open(written) && !types.contains(&"array") {
            switch_on(&mut keywords, PRESERVES_UNKNOWN, written);
        }
        set_type(&mut keywords, &types, is_optional, written);
        Ok(keywords)
    }

    /// `None` for one that the validator has no use for, or that [`Self::keywords`] sets.
    fn keyword(&mut self, keyword: &str, value: &'a Node, holder: &Node) -> Result<Option<Node>> {
        let must_be = |fits: bool, wanted: &str| match fits {
            true => Ok(Some(value.clone())),
            false => Err(fault(value, format!("`{keyword}` must be {wanted}, not {}", value.type_name()))),
        };
        match keyword {
            "properties" => {
                must_be(value.is_map(), "a map")?;
                let required: FxHashSet<_> = holder.items_at(&["required"]).iter().map(Node::text).collect();
                let mut properties = Map::default();
                for (key, property) in value.entries() {
                    properties.insert(key.clone(), self.schema(property, !required.contains(key.as_str()))?);
                }
                Ok(Some(Node::map(properties, value.span)))
            }
            "allOf" | "anyOf" | "oneOf" => {
                must_be(value.is_list(), "a list")?;
                let parts = value.items().iter().map(|part| self.schema(part, false));
                Ok(Some(Node::list(parts.collect::<Result<_>>()?, value.span)))
            }
            "additionalProperties" if value.as_boolean().is_some() => Ok(Some(value.clone())),
            "additionalProperties" => self.schema(value, true).map(Some),
            "items" | "not" if !value.is_list() => self.schema(value, false).map(Some),
            "items" | "prefixItems" | "patternProperties" | "propertyNames" | "contains" | "if" | "dependencies"
            | "dependentRequired" | "dependentSchemas" => {
                self.is_partial = true;
                Ok(None)
            }
            "required" | "enum" | "x-kubernetes-list-map-keys" | "x-kubernetes-validations" => {
                must_be(value.is_list(), "a list")
            }
            "minimum" | "maximum" | "multipleOf" | "minLength" | "maxLength" | "minItems" | "maxItems"
            | "minProperties" | "maxProperties" => must_be(has_type(value, "number"), "a number"),
            "pattern" | "format" | "x-kubernetes-list-type" => must_be(value.as_string().is_some(), "a string"),
            "default" | "nullable" | "exclusiveMinimum" | "exclusiveMaximum" => Ok(Some(value.clone())),
            _ => Ok(keyword.starts_with("x-kubernetes-").then(|| value.clone())),
        }
    }
}

fn is_open(written: &Node) -> bool {
    written.get("additionalProperties").is_none() || written.get("patternProperties").is_some()
}

/// The types that a schema allows, and the keyword that gives them if it is a choice of nothing but types.
fn types(written: &Node) -> Result<(Vec<&str>, Option<&'static str>)> {
    let is_bare_type = |part: &Node| part.entries().len() == 1 && part.get("type").is_some();
    let is_choice = |keyword: &&str| {
        let parts = written.items_at(&[keyword]);
        written.get("type").is_none() && !parts.is_empty() && parts.iter().all(is_bare_type)
    };
    let choice = ["oneOf", "anyOf"].into_iter().find(is_choice);
    let holders = choice.map_or(std::slice::from_ref(written), |keyword| written.items_at(&[keyword]));
    let mut names = vec![];
    for listed in holders.iter().filter_map(|holder| holder.get("type")) {
        for name in listed.as_list().unwrap_or(std::slice::from_ref(listed)) {
            if !TYPES.contains(&name.text()) {
                return Err(fault(name, format!("`type` must be one of: {}", TYPES.join(", "))));
            }
            names.push(name.text());
        }
    }
    names.sort_unstable();
    names.dedup();
    Ok((names, choice))
}

fn set_type(keywords: &mut Map, types: &[&str], is_optional: bool, written: &Node) {
    let (nulls, others): (Vec<&str>, Vec<&str>) = types.iter().partition(|name| **name == "null");
    if !nulls.is_empty() && !is_optional {
        switch_on(keywords, "nullable", written);
    }
    let name = |name: &str| Node::string(name, written.span);
    match others[..] {
        _ if written.text_at(&["format"]) == "int-or-string" => switch_on(keywords, INT_OR_STRING, written),
        ["integer", "string"] => switch_on(keywords, INT_OR_STRING, written),
        [] => {}
        [only] => _ = keywords.insert("type".into(), name(only)),
        _ => {
            let each = others.iter().map(|one| Node::map_of([("type", name(one))], written.span));
            keywords.get_or_insert("anyOf", || Node::list(each.collect(), written.span));
        }
    }
}
