//! Durations and timestamps. All is in UTC: a call that names a time zone is not evaluated.

use std::cmp::Ordering;

use cel_runtime::common::traits::{Adder, Comparer, Subtractor};
use cel_runtime::common::types::{CelInt, CelString};
use cel_runtime::common::value::{CowVal, Val};
use cel_runtime::{Env, add_member_overload, add_overload};
use chrono::{DateTime, Datelike, TimeDelta, Timelike, Utc};

use super::{Declared, Result, failure, opaque};
use crate::base::go;

/// A length of time, to the nanosecond.
#[derive(Clone, Debug, PartialEq)]
pub struct Duration(TimeDelta);

/// A point in time.
#[derive(Clone, Debug, PartialEq)]
pub struct Timestamp(DateTime<Utc>);

impl Duration {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(TimeDelta::nanoseconds((go::duration::seconds(text)? * 1e9).round() as i64)))
    }
}

impl Timestamp {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(DateTime::parse_from_rfc3339(text).ok()?.to_utc()))
    }
}

/// `None` for a value of any other type.
pub fn copy_of(value: &dyn Val) -> Option<Box<dyn Val>> {
    let duration = value.downcast_ref::<Duration>().map(Val::clone_as_boxed);
    duration.or_else(|| value.downcast_ref::<Timestamp>().map(Val::clone_as_boxed))
}

/// Gives a time its operators: it compares with its own type, and `sum` and `difference` do the rest.
macro_rules! time {
    ($type:ty, $name:literal) => {
        opaque! {
            $type, $name,

            fn as_comparer(&self) -> Option<&dyn Comparer> {
                Some(self)
            }

            fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)> where Self: 'v {
                Some(self)
            }

            fn as_subtractor<'b, 'v>(&'b self) -> Option<&'b (dyn Subtractor + 'v)> where Self: 'v {
                Some(self)
            }
        }

        impl Comparer for $type {
            fn compare(&self, other: &dyn Val) -> Result<Ordering> {
                let other = other.downcast_ref::<Self>().ok_or_else(|| failure("<", "the types differ"))?;
                Ok(self.0.cmp(&other.0))
            }
        }

        impl Adder for $type {
            fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>>
            where
                Self: 'v,
            {
                sum(self, other).ok_or_else(|| failure("+", "these times have no sum"))
            }
        }

        impl Subtractor for $type {
            fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>>
            where
                Self: 'v,
            {
                difference(self, other).ok_or_else(|| failure("-", "these times have no difference"))
            }
        }
    };
}

time!(Duration, "google.protobuf.Duration");
time!(Timestamp, "google.protobuf.Timestamp");

fn sum<'b, 'v>(left: &dyn Val, right: &dyn Val) -> Option<CowVal<'b, 'v>> {
    let (Duration(length), other) = match left.downcast_ref() {
        Some(length) => (length, right),
        None => (right.downcast_ref()?, left),
    };
    Some(match other.downcast_ref() {
        Some(Timestamp(start)) => CowVal::owned(Timestamp(start.checked_add_signed(*length)?)),
        None => CowVal::owned(Duration(other.downcast_ref::<Duration>()?.0.checked_add(length)?)),
    })
}

fn difference<'b, 'v>(left: &dyn Val, right: &dyn Val) -> Option<CowVal<'b, 'v>> {
    match right.downcast_ref() {
        Some(Timestamp(earlier)) => Some(CowVal::owned(Duration(left.downcast_ref::<Timestamp>()?.0 - *earlier))),
        None => sum(left, &Duration(-right.downcast_ref::<Duration>()?.0)),
    }
}

/// Declares methods that give one number of a time.
macro_rules! numbers {
    ($environment:expr, $type:ty, $($name:literal => |$time:ident| $number:expr,)*) => {$({
        fn number(value: &$type) -> CelInt {
            let $time = value.0;
            i64::from($number).into()
        }
        add_member_overload!($environment, fn number: ($type) -> CelInt, name = $name)?;
    })*};
}

pub fn declare(environment: &mut Env) -> Declared {
    fn duration(text: &CelString<'_>) -> Result<Duration> {
        Duration::parse(text.inner()).ok_or_else(|| failure("duration", "this is no duration"))
    }
    fn timestamp(text: &CelString<'_>) -> Result<Timestamp> {
        Timestamp::parse(text.inner()).ok_or_else(|| failure("timestamp", "this is no time"))
    }
    fn same<T: Clone>(time: &T) -> T {
        time.clone()
    }
    add_overload!(environment, fn duration: (CelString) -> Result<Duration>)?;
    add_overload!(environment, fn timestamp: (CelString) -> Result<Timestamp>)?;
    add_overload!(environment, fn same: (Duration) -> Duration, name = "duration")?;
    add_overload!(environment, fn same: (Timestamp) -> Timestamp, name = "timestamp")?;
    numbers!(environment, Duration,
        "getHours" => |length| length.num_hours(),
        "getMinutes" => |length| length.num_minutes(),
        "getSeconds" => |length| length.num_seconds(),
        "getMilliseconds" => |length| length.num_milliseconds(),
    );
    numbers!(environment, Timestamp,
        "getFullYear" => |time| time.year(),
        "getMonth" => |time| time.month0(),
        "getDate" => |time| time.day(),
        "getDayOfMonth" => |time| time.day0(),
        "getDayOfWeek" => |time| time.weekday().num_days_from_sunday(),
        "getDayOfYear" => |time| time.ordinal0(),
        "getHours" => |time| time.hour(),
        "getMinutes" => |time| time.minute(),
        "getSeconds" => |time| time.second(),
        "getMilliseconds" => |time| time.timestamp_subsec_millis(),
    );
    Ok(())
}
