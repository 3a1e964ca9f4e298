//! The annotation by which one resource waives one rule.

use super::Resource;
use crate::yaml::Node;

pub const WAIVER_PREFIX: &str = "waive.render/";

/// Whether the value of a waiver says why. One that does not waives nothing.
pub fn is_reason(value: &Node) -> bool {
    !["", "true", "false", "yes", "no"].iter().any(|word| value.text().trim().eq_ignore_ascii_case(word))
}

impl Resource {
    /// Each rule that an annotation waives, with the reason given.
    pub fn waivers(&self) -> impl Iterator<Item = (&str, &Node)> {
        let annotations = self.body.entries_at(&["metadata", "annotations"]).iter();
        annotations.filter_map(|(key, reason)| Some((key.strip_prefix(WAIVER_PREFIX)?, reason)))
    }

    pub(crate) fn waives(&self, rule: &str) -> bool {
        self.annotation(&format!("{WAIVER_PREFIX}{rule}")).is_some_and(is_reason)
            || self.deployed.release.as_ref().is_some_and(|release| release.waives(rule))
    }
}
