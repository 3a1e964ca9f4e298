//! The functions of Sprig that templates commonly call, with a file for each family.
//!
//! Each takes the types that Sprig's takes, and refuses others as Go does. A family's `call` gives `None` for
//! arguments that do not fit. Every call is paid for from the budget here, by the size of what goes in and out.

mod collections;
mod encodings;
mod numbers;
mod patterns;
pub mod text;

use std::fmt;
use std::sync::Arc;

use gotmpl::{Result, Template, TemplateError, Value};

use super::NAME;
use super::budget::Budget;
use super::values::{printed, string};
use crate::base::limits::TEMPLATE_BYTES;

/// Runs the function of that name.
type Call = fn(&str, &[Value], &Budget) -> Result<Option<Value>>;

/// The names in each family, with spaces between them.
const FAMILIES: [(&str, Call); 6] = [
    (collections::NAMES, collections::call),
    (encodings::NAMES, encodings::call),
    (numbers::NAMES, numbers::call),
    (patterns::NAMES, patterns::call),
    (text::NAMES, text::call),
    // These could double a value in each turn of a loop, or take long on long texts.
    ("html js print printf println urlquery eq ne lt le gt ge", call_built_in),
];

pub fn add_to(mut template: Template, budget: &Arc<Budget>) -> Template {
    for (names, call) in FAMILIES {
        for name in names.split_whitespace() {
            let budget = budget.clone();
            template = template.func(name, move |arguments| {
                budget.spend(arguments.iter().map(|argument| size(argument).unwrap_or(TEMPLATE_BYTES)).sum())?;
                let result = call(name, arguments, &budget)?.ok_or_else(|| misfit(name, arguments))?;
                budget.spend(size(&result).ok_or(TemplateError::Write)?).map(|()| result)
            });
        }
    }
    template
}

/// It names the types alone, since a value may be a secret.
pub fn misfit(name: &str, arguments: &[Value]) -> TemplateError {
    let types: Vec<_> = arguments.iter().map(Value::type_name).collect();
    TemplateError::Exec(format!("`{name}` cannot take these arguments: {}", types.join(", ")))
}

/// For arguments that Sprig takes and we do not. The set is then not built.
fn beyond_us(name: &str) -> TemplateError {
    TemplateError::UndefinedFunction(name.to_owned())
}

/// `first` for `mustFirst`. The two differ only in how they fail.
fn without_must(name: &str) -> String {
    name.strip_prefix("must").map_or(name.to_owned(), |rest| rest[..1].to_lowercase() + &rest[1..])
}

fn ensure_room(count: usize, each: usize) -> Result<()> {
    if count.saturating_mul(each) > TEMPLATE_BYTES { Err(TemplateError::Write) } else { Ok(()) }
}

/// `None` if it is past the limit.
fn size(value: &Value) -> Option<usize> {
    let mut room = TEMPLATE_BYTES;
    fits(value, &mut room).then(|| TEMPLATE_BYTES - room)
}

fn fits(value: &Value, room: &mut usize) -> bool {
    let Some(left) = room.checked_sub(1 + value.as_str().map_or(0, str::len)) else { return false };
    *room = left;
    match value {
        Value::List(items) => items.iter().all(|item| fits(item, room)),
        Value::Map(entries) => entries.values().all(|entry| fits(entry, room)),
        _ => true,
    }
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > TEMPLATE_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

pub fn execute(template: &Template, data: &Value) -> Result<String> {
    let mut output = Bounded(String::new());
    template.execute_template_fmt(&mut output, NAME, data).map(|()| output.0)
}

/// Runs one of Go's own functions.
fn call_built_in(name: &str, arguments: &[Value], _: &Budget) -> Result<Option<Value>> {
    let compares = name.len() == 2 && name != "js";
    let has_own_format = name == "printf" && !arguments.first().and_then(Value::as_str).unwrap_or("").contains("%v");
    let operand = |value: &Value| match value {
        _ if compares || has_own_format => value.clone(),
        Value::List(_) | Value::Map(_) => string(printed(value)),
        Value::Float(_) if printed(value).contains('e') => string(printed(value)),
        _ => value.clone(),
    };
    let operands: String = (0..arguments.len()).map(|at| format!(" (index . {at})")).collect();
    let template = Template::new(NAME).parse(&format!("{{{{{name}{operands}}}}}"))?;
    let output = execute(&template, &Value::List(arguments.iter().map(operand).collect()))?;
    Ok(Some(if compares { Value::Bool(output == "true") } else { string(output) }))
}
