//! What one rule of a Role or ClusterRole allows.

use crate::yaml::Node;

pub const GROUP: &str = "rbac.authorization.k8s.io";

/// One verb on one resource of one API group.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
}

impl Request<'_> {
    /// The rule may still limit it to its `resourceNames`.
    pub fn is_named_by(&self, rule: &Node) -> bool {
        let allows =
            |key, wanted: &str| rule.items_at(&[key]).iter().any(|listed| [wanted, "*"].contains(&listed.text()));
        allows("verbs", self.verb) && allows("resources", self.resource) && allows("apiGroups", self.group)
    }
}
