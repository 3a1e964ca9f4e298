//! Fills in the strings of a template, each on its own: `{{path.basename}}`, or Go's `{{.path.basename}}`.

use std::convert::Infallible;
use std::sync::Arc;

use gotmpl::{MissingKey, Template, TemplateError};
use serde_json::Value;

use super::budget::Budget;
use super::{Parameters, functions};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::memo::Memo;
use crate::base::rule_name::RuleName;
use crate::base::source::Span;
use crate::gitops::editing::is_on;
use crate::gitops::work::{Attempt, Stop, not_built};
use crate::yaml::Node;

/// Which of Argo CD's two template languages a set uses.
pub enum Style {
    Flat,
    Go { missing_key: MissingKey, parsed: Memo<String, Result<Arc<Template>, Arc<TemplateError>>>, budget: Arc<Budget> },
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
            Value::String(_) => drop(flat.insert(key, value.clone())),
            _ => drop(flat.insert(key, value.to_string().into())),
        }
    }
    let mut flat = Parameters::new();
    for (key, value) in parameters.iter() {
        add(key.clone(), value, &mut flat);
    }
    flat
}

/// The parameters, and for Go templates their copy in the crate's types.
struct Data<'a>(&'a Parameters, gotmpl::Value);

impl Style {
    pub fn of(spec: &Node) -> Self {
        let is_strict = spec.items_at(&["goTemplateOptions"]).iter().any(|option| option.text() == "missingkey=error");
        let missing_key = if is_strict { MissingKey::Error } else { MissingKey::Invalid };
        if is_on(spec, &["goTemplate"]) {
            Self::Go { missing_key, parsed: Memo::default(), budget: Arc::new(Budget::new()) }
        } else {
            Self::Flat
        }
    }

    pub fn shaped(&self, parameters: Parameters) -> Parameters {
        if let Self::Flat = self { flattened(&parameters) } else { parameters }
    }

    fn data<'a>(&self, parameters: &'a Parameters) -> Data<'a> {
        let copy = matches!(self, Self::Go { .. }).then(|| gotmpl::to_value(parameters).ok()).flatten();
        Data(parameters, copy.unwrap_or(gotmpl::Value::Nil))
    }

    pub fn fill(&self, text: &str, span: Span, parameters: &Parameters) -> Attempt<String> {
        self.fill_text(text, span, &self.data(parameters))
    }

    /// Every key and string of `template`. Each keeps its line.
    pub fn fill_all(&self, template: &Node, parameters: &Parameters) -> Attempt<Node> {
        self.fill_node(template, &self.data(parameters), &[])
    }

    /// The second generator of a matrix. Its `values` and `template` wait for its own parameters if they need those.
    pub fn fill_generator(&self, generator: &Node, parameters: &Parameters) -> Attempt<Node> {
        let data = self.data(parameters);
        let is_complete = |filled: &Node| !filled.any(&|node| node.text().contains("<no value>"));
        let filled = self.fill_node(generator, &data, &[]).ok().filter(is_complete);
        filled.map_or_else(|| self.fill_node(generator, &data, &["values", "template"]), Ok)
    }

    fn fill_node(&self, node: &Node, data: &Data<'_>, waiting: &[&str]) -> Attempt<Node> {
        Ok(if let Some(text) = node.as_string().filter(|text| text.contains("{{")) {
            Node::string(self.fill_text(text, node.span, data)?, node.span)
        } else if node.is_list() {
            Node::list(
                node.items().iter().map(|item| self.fill_node(item, data, waiting)).collect::<Attempt<_>>()?,
                node.span,
            )
        } else if node.is_map() {
            let mut entries = vec![];
            for (key, value) in node.entries() {
                let value =
                    if waiting.contains(&key.as_str()) { value.clone() } else { self.fill_node(value, data, waiting)? };
                entries.push((self.fill_text(key, value.span, data)?, value));
            }
            Node::map_of(entries, node.span)
        } else {
            node.clone()
        })
    }

    fn fill_text(&self, text: &str, span: Span, data: &Data<'_>) -> Attempt<String> {
        let too_large = || {
            limits::exceeded(
                span,
                format!(
                    "this template is past the limit of {} MiB or {} turns, or on the work of one set",
                    limits::TEMPLATE_BYTES >> 20,
                    limits::TEMPLATE_ITERATIONS
                ),
            )
        };
        let Data(parameters, data) = data;
        let Self::Go { missing_key, parsed, budget } = self else {
            return fill_flat(text, parameters).ok_or_else(|| too_large().into());
        };
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        // Each `else if` is one more level to the parser, which does not count those.
        if text.split("{{").filter(|action| action.trim_start_matches('-').trim_start().starts_with("else")).count()
            > limits::NESTING
        {
            return Err(limits::exceeded(
                span,
                format!("this template has more than the limit of {} `else`", limits::NESTING),
            )
            .into());
        }
        budget.spend(text.len()).map_err(|_| too_large())?;
        let parse = || {
            let template = functions::add_to(Template::new("template"), budget).missing_key(*missing_key);
            Ok::<_, Infallible>(
                template.max_range_iters(limits::TEMPLATE_ITERATIONS).parse(text).map(Arc::new).map_err(Arc::new),
            )
        };
        let Ok(template) = parsed.get_or_make(text.to_owned(), parse);
        // Templates that call each other can take for ever while they print nothing.
        if template.as_ref().is_ok_and(|template| template.templates().iter().any(|name| *name != "template")) {
            return not_built("its template defines other templates");
        }
        template.and_then(|template| functions::execute(&template, data).map_err(Arc::new)).map_err(|error| {
            match &*error {
                TemplateError::UndefinedFunction(name) => {
                    Stop::NotBuilt(format!("its template calls `{name}`, which render does not have"))
                }
                TemplateError::RangeIterLimit | TemplateError::RecursionLimit | TemplateError::Write => {
                    too_large().into()
                }
                other => Diagnostic::error(RuleName::Template, span, format!("this template fails: {other}")).into(),
            }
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
