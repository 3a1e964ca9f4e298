//! `matches`, `find` and `findAll`, with patterns as Go reads them.

use std::sync::Arc;

use cel_runtime::extractors::{Arguments, This};
use cel_runtime::{Context, Value};

use super::{Declared, Result, failure};
use crate::base::go::regex::{Patterns, Regex};

type Text = Arc<String>;

pub fn declare(context: &mut Context<'_, '_>, patterns: &Arc<Patterns>) -> Declared {
    let [for_matches, for_find, for_all] = [(); 3].map(|()| patterns.clone());
    context.add_function("matches", move |This(text): This<Text>, pattern: Text| -> Result<bool> {
        Ok(compiled(&for_matches, &pattern, &text)?.is_match(&text))
    })?;
    context.add_function("find", move |This(text): This<Text>, pattern: Text| -> Result<Value> {
        Ok(compiled(&for_find, &pattern, &text)?.find(&text).map_or("", |found| found.as_str()).into())
    })?;
    context.add_function("findAll", move |This(text): This<Text>, Arguments(arguments): Arguments| -> Result<Value> {
        let (pattern, most) = match &arguments[..] {
            [Value::String(pattern)] => (pattern, usize::MAX),
            // A negative limit is none.
            [Value::String(pattern), Value::Int(most)] => (pattern, usize::try_from(*most).unwrap_or(usize::MAX)),
            _ => return Err(failure("findAll", "it takes a pattern, and perhaps a limit")),
        };
        let pattern = compiled(&for_all, pattern, &text)?;
        Ok(pattern.find_iter(&text).take(most).map(|found| Value::from(found.as_str())).collect::<Vec<_>>().into())
    })
}

fn compiled(patterns: &Patterns, pattern: &str, text: &str) -> Result<Arc<Regex>> {
    patterns.for_search(pattern, text).ok_or_else(|| failure("matches", "the pattern cannot be run on this text"))
}
