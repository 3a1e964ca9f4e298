//! The rights that a change grants: to accounts in the cluster, and to pods on their nodes.

use rustc_hash::FxHashSet;

use crate::base::groups::{first_few, grouped, joined};
use crate::k8s::pods::{self, CONTAINER_LISTS};
use crate::k8s::rbac::{GROUP as RBAC, Request};
use crate::resource::Resource;
use crate::yaml::Node;

/// With these, an account can get rights that it has not been given.
const ESCALATING_VERBS: [&str; 3] = ["bind", "escalate", "impersonate"];
/// In the core group. Each gives away the credentials of others.
const GUARDED_RESOURCES: [&str; 6] =
    ["secrets", "serviceaccounts/token", "pods/exec", "pods/attach", "pods/ephemeralcontainers", "nodes/proxy"];
const HOST_NAMESPACES: [(&str, &str); 3] =
    [("hostNetwork", "the host's network"), ("hostPID", "the host's processes"), ("hostIPC", "the host's IPC")];
const MOST_NAMED: usize = 6;

/// What `after` grants, and `before` did not. `find_role` gives the Role of a name in the namespace of `after`.
pub fn gained<'a>(
    before: Option<&Resource>,
    after: &Resource,
    find_role: impl Fn(&str) -> Option<&'a Resource>,
) -> Option<String> {
    let id = after.id();
    if id.kind == "CustomResourceDefinition" {
        return None;
    }
    let shown = |resource: &Resource| resource.masked(&[], resource.body());
    let (old, new) = (before.map_or(Node::null(after.span()), shown), shown(after));
    match (id.group.as_str(), id.kind.as_str()) {
        (RBAC, "Role" | "ClusterRole") => of_rules(&old, &new),
        (RBAC, "RoleBinding" | "ClusterRoleBinding") => {
            let of_role = || of_rules(&Node::null(after.span()), &shown(find_role(new.text_at(&["roleRef", "name"]))?));
            of_binding(&old, &new, of_role)
        }
        _ => {
            let had: FxHashSet<_> = on_the_node(after, &old).into_iter().collect();
            let gained = on_the_node(after, &new).into_iter().filter(|right| !had.contains(right));
            Some(joined(gained)).filter(|all| !all.is_empty())
        }
    }
}

/// A binding to a cluster role always counts. One to a Role counts if `of_role` has something to say of that.
fn of_binding(old: &Node, new: &Node, of_role: impl Fn() -> Option<String>) -> Option<String> {
    let role = |binding: &Node| ["kind", "name"].map(|key| binding.text_at(&["roleRef", key]).to_owned()).join("/");
    let subjects = |binding: &Node| -> Vec<_> { binding.items_at(&["subjects"]).iter().map(subject).collect() };
    let had: FxHashSet<_> =
        if role(old) == role(new) { subjects(old).into_iter().collect() } else { FxHashSet::default() };
    let who = first_few(subjects(new).into_iter().filter(|subject| !had.contains(subject)), MOST_NAMED);
    match (new.text_at(&["kind"]), new.text_at(&["roleRef", "kind"])) {
        _ if who.is_empty() => None,
        ("ClusterRoleBinding", _) => Some(format!("{} to {who}, in the whole cluster", role(new))),
        (_, "ClusterRole") => Some(format!("{} to {who}, in one namespace", role(new))),
        _ => Some(format!("{} to {who}, which allows {}", role(new), of_role()?)),
    }
}

fn subject(subject: &Node) -> String {
    match ["kind", "namespace", "name"].map(|key| subject.text_at(&[key])) {
        [kind, "", name] => format!("{kind} {name}"),
        [kind, namespace, name] => format!("{kind} {namespace}/{name}"),
    }
}

fn texts<'a>(rule: &'a Node, key: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    rule.items_at(&[key]).iter().map(Node::text)
}

/// One verb on one resource of one API group.
struct Permission<'a> {
    group: &'a str,
    resource: &'a str,
    verb: &'a str,
    /// The rule that gives it, which may limit it to some names.
    rule: &'a Node,
}

impl Permission<'_> {
    fn is_notable(&self) -> bool {
        [self.group, self.resource, self.verb].contains(&"*")
            || ESCALATING_VERBS.contains(&self.verb)
            || (self.group.is_empty() && GUARDED_RESOURCES.contains(&self.resource))
    }

    fn is_within(&self, rule: &Node) -> bool {
        let [names, allowed_names] = [self.rule, rule].map(|rule| rule.items_at(&["resourceNames"]));
        Request { verb: self.verb, group: self.group, resource: self.resource }.is_named_by(rule)
            && (allowed_names.is_empty()
                || (!names.is_empty() && names.iter().all(|name| allowed_names.contains(name))))
    }

    fn target(&self) -> String {
        let dot = if self.group.is_empty() { "" } else { "." };
        let names = first_few(texts(self.rule, "resourceNames").map(str::to_owned), MOST_NAMED);
        let limit = if names.is_empty() { names } else { format!(" named {names}") };
        format!("{}{dot}{}{limit}", self.resource, self.group)
    }
}

/// The wildcards, Secrets and ways to escalate that the new role's rules have, and the old one's do not cover.
fn of_rules(old: &Node, new: &Node) -> Option<String> {
    let (old, mut gained) = (old.items_at(&["rules"]), vec![]);
    for rule in new.items_at(&["rules"]).iter().filter(|rule| !old.contains(rule)) {
        for (group, resource) in
            texts(rule, "apiGroups").flat_map(|group| texts(rule, "resources").map(move |one| (group, one)))
        {
            let permissions = texts(rule, "verbs").map(|verb| Permission { group, resource, verb, rule });
            let new: Vec<_> =
                permissions.filter(|own| own.is_notable() && !old.iter().any(|rule| own.is_within(rule))).collect();
            if let Some(first) = new.first() {
                gained.push((new.iter().map(|own| own.verb).collect::<Vec<_>>().join("/"), first.target()));
            }
        }
    }
    let clause = |same: Vec<(String, String)>| {
        format!("{} on {}", same[0].0, first_few(same.iter().map(|(_, target)| target.clone()), MOST_NAMED))
    };
    let clauses: Vec<_> = grouped(gained, |(verbs, _)| verbs.clone()).into_iter().map(clause).collect();
    (!clauses.is_empty()).then(|| clauses.join("; "))
}

/// What the pods or the volume in `body`, which is one side of `resource`, may do on a node.
fn on_the_node(resource: &Resource, body: &Node) -> Vec<String> {
    let may_be_on = |value: Option<&Node>| value.is_some_and(|value| value.is_true() || resource.is_unknown(value));
    let host_path = |volume: &Node| Some(format!("the host path {}", volume.dig(&["hostPath", "path"])?.text()));
    let mut rights = vec![];
    if resource.id().is_core("PersistentVolume") {
        rights.extend(body.get("spec").and_then(host_path));
    }
    for pod in pods::specs_in(resource.id(), body) {
        for container in CONTAINER_LISTS.iter().flat_map(|list| pod.items_at(&[list])) {
            let name = container.text_at(&["name"]);
            if may_be_on(container.dig(&["securityContext", "privileged"])) {
                rights.push(format!("the privileged container {name}"));
            }
            let added = container.items_at(&["securityContext", "capabilities", "add"]).iter().map(Node::text);
            let like_root = added.filter(|capability| ["ALL", "SYS_ADMIN", "CAP_SYS_ADMIN"].contains(capability));
            rights.extend(like_root.map(|capability| format!("the capability {capability} for {name}")));
        }
        rights.extend(
            HOST_NAMESPACES
                .iter()
                .filter(|(key, _)| may_be_on(pod.get(key)))
                .map(|(key, what)| format!("{what} ({key})")),
        );
        rights.extend(pod.items_at(&["volumes"]).iter().filter_map(host_path));
    }
    rights
}
