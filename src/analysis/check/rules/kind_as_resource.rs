//! An RBAC rule that names a kind, where the API server compares the name in a request's path.

use super::{Context, Findings, Rule, Trait};
use crate::base::diagnostic::Severity;
use crate::k8s::{ProjectKind, api, plural};
use crate::yaml::{FieldPath, Node, Step};

pub const RULE: Rule = Rule {
    name: "kind-as-resource",
    severity: Severity::Warning,
    description: "An RBAC rule that names a kind, such as `Deployment` or `deployment`, in place of the resource `deployments`. The server stores it, and it grants nothing.",
    traits: &[Trait::AboutTheLine],
    run,
};

fn run(context: &Context<'_>, findings: &mut Findings) {
    let roles = context.cluster.resources.iter().filter(|own| own.id().group == "rbac.authorization.k8s.io");
    for role in roles {
        for (at, rule) in role.body().items_at(&["rules"]).iter().enumerate() {
            let listed = rule.items_at(&["resources"]);
            for (position, entry) in listed.iter().enumerate().filter(|(_, entry)| !entry.secret) {
                let Some(meant) = resource_meant_by(entry.text(), rule) else { continue };
                if listed.iter().all(|other| other.text() != meant && other.text() != "*") {
                    let path =
                        FieldPath::of(&["rules"]).join(Step::Index(at)).key("resources").join(Step::Index(position));
                    let problem = format!("\"{}\" is not the name of a resource, so it grants nothing", entry.text());
                    findings.add(role, &path, problem, format!("write \"{meant}\""));
                }
            }
        }
    }
}

/// `None` unless `written` has a capital, or is a kind that we know in one of the rule's groups.
fn resource_meant_by(written: &str, rule: &Node) -> Option<String> {
    let (name, subresource) = written.find('/').map_or((written, ""), |slash| written.split_at(slash));
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    let lower = name.to_ascii_lowercase();
    let meant = plural(&lower);
    let is_in_rule =
        |group: &str| rule.items_at(&["apiGroups"]).iter().any(|own| own.text() == group || own.text() == "*");
    let is_known_kind = || {
        let built_in = api::kinds().iter().map(|kind| (kind.name, kind.group()));
        let mut kinds = built_in.chain(ProjectKind::all().map(|kind| (kind.name, kind.group)));
        kinds.any(|(kind, group)| kind.eq_ignore_ascii_case(name) && is_in_rule(group))
    };
    (meant != name && (lower != name || is_known_kind())).then(|| meant + subresource)
}
