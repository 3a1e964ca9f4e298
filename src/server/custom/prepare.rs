//! What the server does to a custom resource before it validates it: unknown fields, nulls and defaults.

use super::{EMBEDDED, KindSchema, PRESERVES_UNKNOWN, is_on, schema_of_key, unknown_keys};
use crate::base::limits;
use crate::k8s::api::Type;
use crate::server::judge::Judge;
use crate::server::structure;
use crate::yaml::{FieldPath, Node, Step};

const OWN_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The body that the server goes on to validate and store. Unknown fields are refused on the way.
/// `None` if the defaults grow past their limit, which is then refused.
pub fn pruned_and_defaulted(judge: &Judge<'_>, kind: &KindSchema) -> Option<Node> {
    let mut body = judge.resource.body().clone();
    let most = limits::DEFAULTS + limits::DEFAULTS_PER_VALUE * body.extent().values;
    let mut walk = Walk { judge, kind, path: FieldPath::default(), room: most };
    if walk.resource(&mut body, &kind.root).is_none() {
        let problem = format!("gets more than the limit of {most} values from the defaults of its CRD");
        judge.top(judge.resource.body()).get("kind").refuse(problem, "docs/limits.md lists the limits");
        return None;
    }
    if kind.has_status_subresource {
        body.as_map_mut()?.remove("status");
    }
    Some(body)
}

struct Walk<'a> {
    judge: &'a Judge<'a>,
    kind: &'a KindSchema,
    path: FieldPath,
    /// How many values the defaults may still add.
    room: usize,
}

/// The keys that an object may have besides those of its schema.
#[derive(Clone, Copy)]
struct Extra {
    own_keys: &'static [&'static str],
    is_preserved: bool,
}

impl Walk<'_> {
    /// For a whole resource, or one that is embedded in another.
    fn resource(&mut self, body: &mut Node, schema: &Node) -> Option<()> {
        self.object(body, schema, Extra { own_keys: &OWN_KEYS, is_preserved: is_on(schema, PRESERVES_UNKNOWN) })
    }

    /// The items of a list that preserves unknown fields do so too.
    fn value(&mut self, node: &mut Node, schema: &Node, is_in_preserving_list: bool) -> Option<()> {
        let is_preserved = is_in_preserving_list || is_on(schema, PRESERVES_UNKNOWN);
        if node.is_null()
            && !is_on(schema, "nullable")
            && let Some(default) = schema.get("default")
        {
            *node = self.copy_of(default)?;
        }
        if node.is_map() && is_on(schema, EMBEDDED) {
            if let Some(metadata) = node.get("metadata") {
                structure::check(self.judge, metadata, Type::METADATA, &mut self.path.key("metadata"));
            }
            self.resource(node, schema)?;
        } else if node.is_map() && matches!(schema.text_at(&["type"]), "object" | "") {
            self.object(node, schema, Extra { own_keys: &[], is_preserved })?;
        } else if let Some((item_schema, items)) = schema.get("items").zip(node.as_list_mut()) {
            for (index, item) in items.iter_mut().enumerate() {
                self.path.push(Step::Index(index));
                self.value(item, item_schema, is_preserved)?;
                self.path.pop();
            }
        }
        Some(())
    }

    fn object(&mut self, node: &mut Node, schema: &Node, extra: Extra) -> Option<()> {
        let properties = schema.entries_at(&["properties"]);
        let is_open = extra.is_preserved || is_on(schema, "additionalProperties");
        let is_unknown = |key: &str| !is_open && !extra.own_keys.contains(&key) && schema_of_key(schema, key).is_none();
        for (key, _) in node.entries().iter().filter(|(key, _)| is_unknown(key)) {
            unknown_keys::refuse(self.judge, self.kind, &self.path, key);
        }
        let Some(map) = node.as_map_mut() else { return Some(()) };
        for (key, default) in properties.iter().filter_map(|(key, property)| Some((key, property.get("default")?))) {
            if !default.is_null() && map.get(key).is_none() {
                map.insert(key.clone(), self.copy_of(default)?);
            }
        }
        let mut dropped = vec![];
        for (key, child) in map.values_mut().filter(|(key, _)| !extra.own_keys.contains(&key.as_str())) {
            let Some(child_schema) = schema_of_key(schema, key) else { continue };
            self.path.push(Step::Key(key.clone()));
            self.value(child, child_schema, false)?;
            self.path.pop();
            if child.is_null() && !is_on(child_schema, "nullable") {
                dropped.push(key.clone());
            }
        }
        for key in dropped.iter() {
            map.remove(key);
        }
        Some(())
    }

    fn copy_of(&mut self, default: &Node) -> Option<Node> {
        self.room = self.room.checked_sub(default.extent().values)?;
        Some(default.clone())
    }
}
