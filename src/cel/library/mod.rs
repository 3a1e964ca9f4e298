//! The functions that an expression can call: CEL's own, the extensions that Kubernetes switches on, and a file
//! for each library that it adds.
//!
//! Each file has a `declare` that lists its functions. Where a fact has a home in `k8s` or `base`, they ask there.

mod formats;
mod lists;
pub mod optionals;
mod order;
mod patterns;
mod quantities;
pub mod time;
mod urls;
mod versions;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel_runtime::common::types::{CelList, CelMap, CelNull, CelOptional, CelString};
use cel_runtime::common::value::Val;
use cel_runtime::{Context, DeclarationError, Env, ExecutionError, extensions};

use super::fields::{Fields, Null};
use crate::base::go::regex::Patterns;

type Declared = Result<(), DeclarationError>;
type Result<T, E = ExecutionError> = std::result::Result<T, E>;

pub fn environment() -> &'static Arc<Env> {
    static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let libraries: [fn(&mut Env) -> Declared; 12] = [
            extensions::lists,
            extensions::network,
            extensions::sets,
            extensions::strings,
            extensions::two_var_comprehensions,
            formats::declare,
            lists::declare,
            optionals::declare,
            quantities::declare,
            time::declare,
            urls::declare,
            versions::declare,
        ];
        let mut environment = Env::stdlib();
        for declare in libraries {
            declare(&mut environment).expect("no two functions have one signature");
        }
        Arc::new(environment)
    });
    &ENVIRONMENT
}

pub fn context(patterns: &Arc<Patterns>) -> Context<'static, 'static> {
    let mut context = Context::with_env(environment().clone());
    patterns::declare(&mut context, patterns).expect("the crate's own patterns are switched off");
    context
}

/// A copy of a result that borrows nothing from the expression or its bindings. `None` if it has more than `levels`
/// of lists and maps that expressions have made, which a chain of variables could pile up without end.
pub fn detached(value: &dyn Val, levels: usize) -> Option<Box<dyn Val>> {
    let detached = |inner| detached(inner, levels.checked_sub(1)?);
    if let Some(fields) = value.downcast_ref::<Fields>() {
        Some(Box::new(fields.clone()))
    } else if value.downcast_ref::<CelNull>().is_some() {
        Some(Box::new(Null))
    } else if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        let items: Option<Vec<_>> = list.inner().iter().map(|item| detached(&**item)).collect();
        Some(Box::new(CelList::from(items?)))
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        let entries = map.inner().iter().map(|(key, value)| Some((key.clone().into_static(), detached(&**value)?)));
        Some(Box::new(CelMap::from(entries.collect::<Option<HashMap<_, _>>>()?)))
    } else if let Some(optional) = value.downcast_ref::<CelOptional<'_>>() {
        Some(Box::new(
            optional.option().map_or(Some(CelOptional::none()), |inner| detached(inner).map(CelOptional::of))?,
        ))
    } else if let Some(time) = time::copy_of(value) {
        Some(time)
    } else {
        cel_runtime::Value::try_from(value).ok()?.try_into().ok()
    }
}

fn failure(function: &str, why: &str) -> ExecutionError {
    ExecutionError::function_error(function, why)
}

fn text(text: &str) -> CelString<'static> {
    text.to_owned().into()
}

fn list_of<'t>(texts: impl IntoIterator<Item = &'t str>) -> CelList<'static> {
    texts.into_iter().map(|one| Box::new(text(one)) as Box<dyn Val>).collect::<Vec<_>>().into()
}

/// Makes a type of ours a value of CEL under `$name`. Any further methods of `Val` follow.
macro_rules! opaque {
    ($type:ty, $name:literal $(, $($methods:tt)*)?) => {
        impl cel_runtime::common::value::StaticVal for $type {}

        impl cel_runtime::common::value::Val for $type {
            fn get_type(&self) -> &cel_runtime::common::types::Type {
                Self::cel_type()
            }

            fn cel_type() -> &'static cel_runtime::common::types::Type {
                use cel_runtime::common::types::{Kind, Type};
                static TYPE: Type = Type::simple_type(Kind::Opaque, $name);
                &TYPE
            }

            fn equals(&self, other: &dyn cel_runtime::common::value::Val) -> bool {
                other.downcast_ref::<Self>() == Some(self)
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel_runtime::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }

            $($($methods)*)?
        }
    };
}
use opaque;
