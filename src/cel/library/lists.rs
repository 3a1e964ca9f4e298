//! What Kubernetes adds to lists: `isSorted`, `sum`, `min`, `max`, `first`, `last`, `indexOf` and `lastIndexOf`.

use std::cmp::Ordering;

use cel_runtime::Env;
use cel_runtime::common::functions::Function;
use cel_runtime::common::types::{CelBool, CelInt, CelList, CelOptional, DYN_TYPE, LIST_TYPE};
use cel_runtime::common::value::{CowVal, Val};

use super::{Declared, Result, failure};

pub fn declare(environment: &mut Env) -> Declared {
    let of_a_list: [(&str, Function); 6] = [
        ("isSorted", is_sorted),
        ("sum", sum),
        ("first", |arguments| Ok(optional(items(&arguments).first().map(Box::as_ref)))),
        ("last", |arguments| Ok(optional(items(&arguments).last().map(Box::as_ref)))),
        ("min", |arguments| extreme(&arguments, Ordering::Less)),
        ("max", |arguments| extreme(&arguments, Ordering::Greater)),
    ];
    for (name, function) in of_a_list {
        environment.add_member_overload(name, &format!("list_{name}"), LIST_TYPE, vec![], function)?;
    }
    let of_an_item: [(&str, Function); 2] = [
        ("indexOf", |arguments| {
            Ok(index(items(&arguments).iter().position(|item| item.equals(arguments[1].as_ref()))))
        }),
        ("lastIndexOf", |arguments| {
            Ok(index(items(&arguments).iter().rposition(|item| item.equals(arguments[1].as_ref()))))
        }),
    ];
    for (name, function) in of_an_item {
        environment.add_member_overload(name, &format!("list_{name}"), LIST_TYPE, vec![DYN_TYPE], function)?;
    }
    Ok(())
}

/// Those of the list on which the method is called.
fn items<'a, 'v>(arguments: &'a [CowVal<'_, 'v>]) -> &'a [Box<dyn Val + 'v>] {
    arguments[0].as_ref().downcast_ref::<CelList<'_>>().map_or(&[], CelList::inner)
}

fn compare(left: &dyn Val, right: &dyn Val) -> Result<Ordering> {
    left.as_comparer().ok_or_else(|| failure("<", "these items have no order"))?.compare(right)
}

fn index<'b, 'v>(position: Option<usize>) -> CowVal<'b, 'v> {
    CowVal::owned(CelInt::from(position.map_or(-1, |at| at as i64)))
}

fn optional<'b, 'v>(item: Option<&(dyn Val + 'v)>) -> CowVal<'b, 'v> {
    CowVal::owned(CelOptional::from(item.map(Val::clone_as_boxed)))
}

fn is_sorted<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    let mut is_sorted = true;
    for pair in items(&arguments).windows(2) {
        is_sorted &= compare(&*pair[0], &*pair[1])?.is_le();
    }
    Ok(CowVal::owned(CelBool::from(is_sorted)))
}

fn sum<'b, 'v>(arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>> {
    let Some((first, rest)) = items(&arguments).split_first() else { return Ok(CowVal::owned(CelInt::from(0))) };
    let mut total = first.clone_as_boxed();
    for item in rest {
        let next =
            total.as_adder().ok_or_else(|| failure("sum", "these items have no sum"))?.add(&**item)?.into_owned();
        total = next;
    }
    Ok(CowVal::Owned(total))
}

fn extreme<'b, 'v>(arguments: &[CowVal<'b, 'v>], wanted: Ordering) -> Result<CowVal<'b, 'v>> {
    let (mut best, rest) = items(arguments).split_first().ok_or_else(|| failure("min", "the list is empty"))?;
    for item in rest {
        if compare(&**item, &**best)? == wanted {
            best = item;
        }
    }
    Ok(CowVal::Owned(best.clone_as_boxed()))
}
