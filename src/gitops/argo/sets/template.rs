//! Fills in the strings of a template, each on its own: `{{path.basename}}`, or Go's `{{.path.basename}}`.

use std::sync::Arc;

use gotmpl::Value as GoValue;
use serde_json::Value;

use super::Parameters;
use crate::base::limits;
use crate::base::source::Span;
use crate::gitops::templates::{self, Dialect, Engine, Failure, as_data, misfit, printed, string};
use crate::gitops::work::Attempt;
use crate::yaml::Node;

static ARGO_CD: Dialect = Dialect {
    delimiters: ["{{", "}}"],
    functions: &[("index", index), ("normalize", normalize), ("slugify", slugify)],
};

/// Which of Argo CD's two template languages a set uses.
pub enum Style {
    Flat,
    Go { engine: Box<Engine>, needs_every_key: bool },
}

/// With the keys of nested values joined by dots, and every value as text.
pub fn flattened(parameters: &Parameters) -> Parameters {
    fn add(key: String, value: &Value, flat: &mut Parameters) {
        match value {
            Value::Object(entries) => {
                entries.iter().for_each(|(name, inner)| add(format!("{key}.{name}"), inner, flat))
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, inner)| add(format!("{key}.{at}"), inner, flat))
            }
            _ => drop(flat.insert(key, printed(&as_data(value)).into())),
        }
    }
    let mut flat = Parameters::new();
    for (key, value) in parameters.iter() {
        add(key.clone(), value, &mut flat);
    }
    flat
}

/// One set of parameters, ready to be put into templates.
pub struct Filler<'a> {
    style: &'a Style,
    parameters: &'a Parameters,
    /// For Go templates, their copy in the engine's types.
    data: GoValue,
}

impl Style {
    pub fn of(spec: &Node) -> Self {
        if !spec.is_true_at(&["goTemplate"]) {
            return Self::Flat;
        }
        let needs_every_key = spec.items_at(&["goTemplateOptions"]).iter().any(|one| one.text() == "missingkey=error");
        Self::Go { engine: Box::new(Engine::new(&ARGO_CD)), needs_every_key }
    }

    pub fn shaped(&self, parameters: Parameters) -> Parameters {
        if let Self::Flat = self { flattened(&parameters) } else { parameters }
    }

    pub fn with<'a>(&'a self, parameters: &'a Parameters) -> Filler<'a> {
        let data = if let Self::Flat = self { GoValue::Nil } else { as_data(&Value::Object(parameters.clone())) };
        Filler { style: self, parameters, data }
    }

    /// `parameters` and the `values` of a generator's `settings`, which may use them.
    pub fn with_values(&self, mut parameters: Parameters, settings: &Node) -> Attempt<Parameters> {
        if let Some(values) = settings.get("values").filter(|values| !values.entries().is_empty()) {
            let filled = crate::yaml::json::to_value(&self.with(&parameters).node(values)?);
            parameters.extend(self.shaped(Parameters::from_iter([("values".to_owned(), filled)])));
        }
        Ok(parameters)
    }
}

impl Filler<'_> {
    pub fn text(&self, text: &str, span: Span) -> Attempt<String> {
        match self.style {
            Style::Flat => fill_flat(text, self.parameters).ok_or_else(|| templates::too_large(span).into()),
            Style::Go { engine, needs_every_key } => Ok(engine.fill(text, span, &self.data, *needs_every_key)?),
        }
    }

    /// Every key and string of `template`. Each keeps its line.
    pub fn node(&self, template: &Node) -> Attempt<Node> {
        if let Some(text) = template.as_string().filter(|text| text.contains("{{")) {
            Ok(Node::string(self.text(text, template.span)?, template.span))
        } else {
            self.each_child(template, |_, child| self.node(child))
        }
    }

    /// The second generator of a matrix, with what the first one gives. Its own `selector` stays as it is written.
    pub fn generator(&self, generator: &Node) -> Attempt<Node> {
        self.each_child(generator, |kind, settings| match kind {
            "selector" => Ok(settings.clone()),
            _ => self.settings(settings),
        })
    }

    fn settings(&self, settings: &Node) -> Attempt<Node> {
        self.each_child(settings, |key, child| match key {
            "template" => Ok(child.clone()),
            "values" => self.each_child(child, |_, value| self.value_if_complete(value)),
            "generators" => self.each_child(child, |_, inner| self.each_child(inner, |_, own| self.settings(own))),
            _ => self.node(child),
        })
    }

    /// One that lacks a name waits for the parameters of its own generator.
    fn value_if_complete(&self, value: &Node) -> Attempt<Node> {
        let (Style::Go { engine, .. }, Some(text)) = (self.style, value.as_string()) else { return self.node(value) };
        match engine.fill(text, value.span, &self.data, true) {
            Err(Failure::MissingKey(_)) => Ok(value.clone()),
            filled => Ok(Node::string(filled?, value.span)),
        }
    }

    /// `fill` gets each child with its key, which is empty in a list.
    fn each_child(&self, node: &Node, fill: impl Fn(&str, &Node) -> Attempt<Node>) -> Attempt<Node> {
        Ok(if node.is_list() {
            Node::list(node.items().iter().map(|item| fill("", item)).collect::<Attempt<_>>()?, node.span)
        } else if node.is_map() {
            let mut entries = vec![];
            for (key, value) in node.entries() {
                entries.push((self.text(key, value.span)?, fill(key, value)?));
            }
            Node::map_of(entries, node.span)
        } else {
            node.clone()
        })
    }
}

/// A name that no generator gives stays as it is written. `None` if the result is too long.
fn fill_flat(text: &str, parameters: &Parameters) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) =
        rest.split_once("{{").and_then(|(before, open)| Some((before, open.split_once("}}")?)))
    {
        let written = &rest[before.len()..rest.len() - after.len()];
        filled.extend([before, parameters.get(name.trim()).and_then(Value::as_str).unwrap_or(written)]);
        rest = after;
        if filled.len() > limits::TEMPLATE_BYTES {
            return None;
        }
    }
    Some(filled + rest)
}

/// Go's own, but that labels, annotations and `values` are maps of text, in which an absent key gives empty text.
fn index(data: &GoValue, arguments: &[GoValue]) -> gotmpl::Result<GoValue> {
    let [holder, keys @ ..] = arguments else { return Err(misfit("index", arguments)) };
    let of_metadata = |key| data.field("metadata")?.field(key);
    let maps_of_text = [data.field("values"), of_metadata("labels"), of_metadata("annotations")];
    let is_map_of_text = |holder: &GoValue| {
        let is_it =
            |known: &&GoValue| matches!((known, holder), (GoValue::Map(a), GoValue::Map(b)) if Arc::ptr_eq(a, b));
        maps_of_text.iter().flatten().any(is_it)
    };
    keys.iter().try_fold(holder.clone(), |holder, key| match holder.index(key)? {
        GoValue::Nil if is_map_of_text(&holder) => Ok(string("")),
        found => Ok(found),
    })
}

fn normalize(_: &GoValue, arguments: &[GoValue]) -> gotmpl::Result<GoValue> {
    let [GoValue::String(name)] = arguments else { return Err(misfit("normalize", arguments)) };
    Ok(string(templates::normalized(name)))
}

fn slugify(_: &GoValue, arguments: &[GoValue]) -> gotmpl::Result<GoValue> {
    let (longest, keeps_words, text) = match arguments {
        [GoValue::String(text)] => (50, true, text),
        [GoValue::Int(longest), GoValue::String(text)] => (*longest, true, text),
        [GoValue::Int(longest), GoValue::Bool(keeps_words), GoValue::String(text)] => (*longest, *keeps_words, text),
        _ => return Err(misfit("slugify", arguments)),
    };
    Ok(templates::slug(&templates::normalized(text), usize::try_from(longest).unwrap_or(0), keeps_words))
}
