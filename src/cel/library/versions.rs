//! Semantic versions, as in `semver("1.2.3")`.

use cel_runtime::common::types::{CelBool, CelInt, CelString};
use cel_runtime::{Env, add_member_overload, add_overload};

use super::order::{compare_to, is_greater_than, is_less_than};
use super::{Declared, Result, failure, opaque};

/// It has no build metadata, which takes no part in a comparison.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version(semver::Version);

opaque!(Version, "kubernetes.Semver");

pub fn declare(environment: &mut Env) -> Declared {
    add_overload!(environment, fn semver: (CelString) -> Result<Version>)?;
    add_overload!(environment, fn is_semver: (CelString) -> CelBool)?;
    add_overload!(environment, fn lenient: (CelString, CelBool) -> Result<Version>, name = "semver")?;
    add_overload!(environment, fn is_lenient: (CelString, CelBool) -> CelBool, name = "isSemver")?;
    add_member_overload!(environment, fn major: (Version) -> CelInt)?;
    add_member_overload!(environment, fn minor: (Version) -> CelInt)?;
    add_member_overload!(environment, fn patch: (Version) -> CelInt)?;
    add_member_overload!(environment, fn compare_to: (Version, Version) -> CelInt)?;
    add_member_overload!(environment, fn is_greater_than: (Version, Version) -> CelBool)?;
    add_member_overload!(environment, fn is_less_than: (Version, Version) -> CelBool)?;
    Ok(())
}

fn semver(text: &CelString<'_>) -> Result<Version> {
    let parsed = semver::Version::parse(text.inner()).map_err(|_| failure("semver", "this is no version"))?;
    Ok(Version(semver::Version { build: semver::BuildMetadata::EMPTY, ..parsed }))
}

fn is_semver(text: &CelString<'_>) -> CelBool {
    semver(text).is_ok().into()
}

/// With `normalises`, a `v`, leading zeros and a missing minor or patch number do not matter.
fn lenient(text: &CelString<'_>, normalises: &CelBool) -> Result<Version> {
    if !*normalises.inner() {
        return semver(text);
    }
    let text = text.inner().strip_prefix('v').unwrap_or(text.inner());
    let mut parts: Vec<_> = text.splitn(3, '.').collect();
    for part in &mut parts {
        while part.starts_with('0') && part[1..].starts_with(|next: char| next.is_ascii_digit()) {
            *part = &part[1..];
        }
    }
    if parts.len() < 3 && text.contains(['+', '-']) {
        return Err(failure("semver", "a short version can have nothing after its numbers"));
    }
    parts.resize(3, "0");
    semver(&parts.join(".").into())
}

fn is_lenient(text: &CelString<'_>, normalises: &CelBool) -> CelBool {
    lenient(text, normalises).is_ok().into()
}

fn major(version: &Version) -> CelInt {
    version.0.major.cast_signed().into()
}

fn minor(version: &Version) -> CelInt {
    version.0.minor.cast_signed().into()
}

fn patch(version: &Version) -> CelInt {
    version.0.patch.cast_signed().into()
}
