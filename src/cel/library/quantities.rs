//! Amounts such as `quantity("500m")`.

use cel_runtime::common::types::{CelBool, CelDouble, CelInt, CelString};
use cel_runtime::{Env, add_member_overload, add_overload};

use super::order::{compare_to, is_greater_than, is_less_than};
use super::{Declared, Result, failure, opaque};
use crate::k8s::quantity::Quantity;

opaque!(Quantity, "kubernetes.Quantity");

pub fn declare(environment: &mut Env) -> Declared {
    add_overload!(environment, fn quantity: (CelString) -> Result<Quantity>)?;
    add_overload!(environment, fn is_quantity: (CelString) -> CelBool)?;
    add_overload!(environment, fn sign: (Quantity) -> CelInt)?;
    add_member_overload!(environment, fn sign: (Quantity) -> CelInt)?;
    add_member_overload!(environment, fn is_integer: (Quantity) -> CelBool)?;
    add_member_overload!(environment, fn as_integer: (Quantity) -> Result<CelInt>)?;
    add_member_overload!(environment, fn as_approximate_float: (Quantity) -> CelDouble)?;
    add_member_overload!(environment, fn add: (Quantity, Quantity) -> Quantity)?;
    add_member_overload!(environment, fn sub: (Quantity, Quantity) -> Quantity)?;
    add_member_overload!(environment, fn add_units: (Quantity, CelInt) -> Quantity, name = "add")?;
    add_member_overload!(environment, fn sub_units: (Quantity, CelInt) -> Quantity, name = "sub")?;
    add_member_overload!(environment, fn compare_to: (Quantity, Quantity) -> CelInt)?;
    add_member_overload!(environment, fn is_greater_than: (Quantity, Quantity) -> CelBool)?;
    add_member_overload!(environment, fn is_less_than: (Quantity, Quantity) -> CelBool)?;
    Ok(())
}

fn quantity(text: &CelString<'_>) -> Result<Quantity> {
    Quantity::parse(text.inner()).ok_or_else(|| failure("quantity", "this is no quantity"))
}

fn is_quantity(text: &CelString<'_>) -> CelBool {
    quantity(text).is_ok().into()
}

fn sign(amount: &Quantity) -> CelInt {
    compare_to(amount, &Quantity(0))
}

fn is_integer(amount: &Quantity) -> CelBool {
    as_integer(amount).is_ok().into()
}

fn as_integer(amount: &Quantity) -> Result<CelInt> {
    match i64::try_from(amount.0 / 1000) {
        Ok(units) if amount.is_whole() => Ok(units.into()),
        _ => Err(failure("asInteger", "this is no whole number of 64 bits")),
    }
}

fn as_approximate_float(amount: &Quantity) -> CelDouble {
    (amount.0 as f64 / 1000.0).into()
}

fn add(left: &Quantity, right: &Quantity) -> Quantity {
    left.plus(*right)
}

fn sub(left: &Quantity, right: &Quantity) -> Quantity {
    Quantity(left.0.saturating_sub(right.0))
}

fn add_units(amount: &Quantity, units: &CelInt) -> Quantity {
    add(amount, &Quantity::whole((*units.inner()).into()))
}

fn sub_units(amount: &Quantity, units: &CelInt) -> Quantity {
    sub(amount, &Quantity::whole((*units.inner()).into()))
}
