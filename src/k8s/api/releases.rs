//! Releases of Kubernetes, by their minor number.

use std::fmt;
use std::str::FromStr;

use crate::k8s::sorted_table::split_at;

/// A release of Kubernetes that the rules know, written like `1.34`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KubeVersion(u8);

/// A range of releases, with both ends in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    pub oldest: u8,
    pub newest: u8,
}

impl Releases {
    pub const ALL: Self = Self { oldest: 30, newest: 37 };

    /// The one that was chosen, or else every one.
    pub fn of(version: Option<KubeVersion>) -> Self {
        version.map_or(Self::ALL, |KubeVersion(minor)| Self { oldest: minor, newest: minor })
    }

    pub(super) fn from_table(text: &str) -> Option<Self> {
        let (oldest, newest) = split_at(text, b'-')?;
        Some(Self { oldest: oldest.parse().ok()?, newest: newest.parse().ok()? })
    }

    pub fn overlap(self, other: Self) -> bool {
        self.oldest <= other.newest && other.oldest <= self.newest
    }

    pub fn are_all_before(self, minor: u8) -> bool {
        self.newest < minor
    }

    pub fn are_all_since(self, minor: u8) -> bool {
        self.oldest >= minor
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.oldest == self.newest {
            write!(f, "1.{}", self.oldest)
        } else {
            write!(f, "1.{} to 1.{}", self.oldest, self.newest)
        }
    }
}

/// Also reads what clusters say of themselves, such as `v1.34.3-gke.100`.
impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rest = text.trim().trim_start_matches('v').strip_prefix("1.");
        let minor = rest.and_then(|rest| rest.split(['.', '+', '-']).next()?.parse().ok());
        let known = minor.filter(|minor| (Releases::ALL.oldest..=Releases::ALL.newest).contains(minor));
        known.map(Self).ok_or_else(|| format!("expected a release from {}", Releases::ALL))
    }
}
