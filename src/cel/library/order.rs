//! The methods by which quantities and versions are compared.

use cel_runtime::common::types::{CelBool, CelInt};

pub fn compare_to<T: Ord>(left: &T, right: &T) -> CelInt {
    (left.cmp(right) as i64).into()
}

pub fn is_greater_than<T: Ord>(left: &T, right: &T) -> CelBool {
    (left > right).into()
}

pub fn is_less_than<T: Ord>(left: &T, right: &T) -> CelBool {
    (left < right).into()
}
