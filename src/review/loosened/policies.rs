//! Edits to the user's own admission policies, and to the list of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::settings::{Edit, hiding};
use super::warning;
use crate::base::finding::Finding;
use crate::project::Project;
use crate::resource::Resource;
use crate::review::identity::Identity;

impl Edit<'_> {
    /// Whether a changed expression is stricter cannot be told, so any change is reported. An addition is reported
    /// only if it hides something, as a binding that merely warns can.
    pub(super) fn looser_policies(&self, then: &Project) -> Option<Finding> {
        let (old, new) = (then.policies().ok()?, self.now.policies().unwrap_or_default());
        let kept: FxHashMap<_, &Resource> = new.resources.iter().map(|own| (own.id(), &**own)).collect();
        let edited = old.resources.iter().find(|own| kept.get(own.id()).is_none_or(|now| now.body() != own.body()));
        if old.resources.is_empty() || (edited.is_none() && old.resources.len() == new.resources.len()) {
            return None;
        }
        let still_found: FxHashSet<_> = self.findings_under(|_| {}).iter().map(Identity::of).collect();
        let mut hidden = self.findings_under(|options| options.policies = old.clone());
        hidden.retain(|finding| !still_found.contains(&Identity::of(finding)));
        let finding = match edited.map(|own| (own.id(), kept.get(own.id()))) {
            Some((id, Some(now))) => {
                let message = format!("{id}, which every build is held to, has changed");
                self.now.finding(&warning(now.span(), message))
            }
            Some((id, None)) => self.finding(&["policies"], format!("builds are no longer held to {id}")),
            None if hidden.is_empty() => return None,
            None => self.finding(&["policies"], "what is added to the policies makes them find less".to_owned()),
        };
        Some(hiding(finding, hidden.iter()))
    }
}
