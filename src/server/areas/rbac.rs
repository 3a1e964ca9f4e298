//! Roles and their bindings.

use super::common;
use crate::k8s::syntax::{PATH_SEGMENT, SUBDOMAIN};
use crate::server::field::Field;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role(resource: Field<'_>, is_namespaced: bool) {
    for rule in resource.get("rules").items() {
        let urls = rule.requires(&["verbs"]).get("nonResourceURLs");
        if urls.is_empty() {
            rule.requires(&["resources"]);
            if rule.get("apiGroups").is_empty() {
                rule.get("apiGroups").refuse("is required", "write [\"\"] for the core group");
            }
        } else if is_namespaced {
            urls.forbidden("in a Role, only in a ClusterRole");
        } else {
            for key in ["apiGroups", "resources", "resourceNames"] {
                rule.get(key).forbidden_by(urls);
            }
        }
    }
    resource
        .get("aggregationRule")
        .then(|rule| _ = rule.get("clusterRoleSelectors").required().each(common::label_selector));
}

pub fn binding(resource: Field<'_>, is_namespaced: bool) {
    let role = resource.get("roleRef").required();
    role.get("apiGroup").one_of(&[GROUP]);
    role.get("kind").required().one_of(if is_namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] });
    role.get("name").required().is(&PATH_SEGMENT);
    for subject in resource.get("subjects").items() {
        let (kind, name) = (
            subject.get("kind").required().one_of(&["ServiceAccount", "User", "Group"]),
            subject.get("name").required(),
        );
        if kind.text() != "ServiceAccount" {
            subject.get("apiGroup").one_of(&[GROUP]);
            continue;
        }
        name.is(&SUBDOMAIN);
        subject.get("apiGroup").forbidden_by(kind);
        if !is_namespaced {
            subject.get("namespace").required_by(kind);
        }
    }
}
