//! What the ServiceAccount of a workload may do, going by the roles and bindings of its cluster.

use rustc_hash::FxHashMap;

use super::cluster_view::ClusterView;
use super::exposure::Workload;
use crate::k8s::rbac::{GROUP, Request};
use crate::resource::Resource;
use crate::yaml::Node;

const ALL_ACCOUNTS: &str = "system:serviceaccounts";

/// The roles and bindings of one cluster.
pub struct Accounts<'a> {
    cluster: &'a ClusterView,
    roles: Vec<&'a Resource>,
    /// By the name of a subject, each binding with that subject.
    bindings: FxHashMap<&'a str, Vec<(&'a Resource, &'a Node)>>,
}

/// The account of one workload.
pub struct Account<'a> {
    pub namespace: &'a str,
    /// Whether Kubernetes mounts its token in the Pod.
    pub has_token: bool,
    /// Whether it is bound to a role that may allow anything, since the files do not show its rules.
    pub has_unknown_role: bool,
    /// Whether a binding names it.
    pub is_bound: bool,
    /// Each with whether it holds in the whole cluster.
    rules: Vec<(&'a Node, bool)>,
}

impl<'a> Accounts<'a> {
    pub fn new(cluster: &'a ClusterView) -> Self {
        let (mut roles, mut bindings) = (vec![], FxHashMap::<_, Vec<_>>::default());
        for resource in cluster.resources.iter().map(|own| &**own).filter(|own| own.id().group == GROUP) {
            roles.extend(resource.id().kind.ends_with("Role").then_some(resource));
            for subject in resource.body().items_at(&["subjects"]) {
                // One whose name is not known may be anyone.
                let name = Some(subject.text_at(&["name"])).filter(|name| !name.contains('$')).unwrap_or_default();
                bindings.entry(name).or_default().push((resource, subject));
            }
        }
        Self { cluster, roles, bindings }
    }

    /// Whether some role names this API group.
    pub fn has_role_for(&self, group: &str) -> bool {
        let rules = self.roles.iter().flat_map(|role| role.body().items_at(&["rules"]));
        rules.flat_map(|rule| rule.items_at(&["apiGroups"])).any(|listed| listed.text() == group)
    }

    /// `None` if git does not say which it is.
    pub fn of(&self, workload: &Workload<'a>) -> Option<Account<'a>> {
        let (id, pod) = (workload.resource.id(), workload.pod.spec);
        let written = ["serviceAccountName", "serviceAccount"].map(|key| pod.text_at(&[key]));
        let (namespace, name) =
            (id.stored_namespace(), written.into_iter().find(|name| !name.is_empty()).unwrap_or("default"));
        if name.contains('$') || namespace.contains('$') {
            return None;
        }
        let own = self.cluster.find_built_in("ServiceAccount", namespace, name).map(Resource::body);
        let mounts =
            [Some(pod), own].into_iter().find_map(|holder| holder?.get("automountServiceAccountToken")?.as_boolean());
        let has_token = mounts != Some(false);
        let mut account = Account { namespace, has_token, has_unknown_role: false, is_bound: false, rules: vec![] };
        // What names no namespace may be applied to any.
        let may_be_own =
            |other: &str| other == namespace || other.is_empty() || id.namespace.is_empty() || other.contains('$');
        let (user, group) =
            (format!("system:serviceaccount:{namespace}:{name}"), format!("{ALL_ACCOUNTS}:{namespace}"));
        for subject_name in [name, "", &user, &group, ALL_ACCOUNTS, "system:authenticated"] {
            for (binding, subject) in self.bindings.get(subject_name).into_iter().flatten() {
                let is_it = subject_name != name
                    || (subject.text_at(&["kind"]) == "ServiceAccount" && may_be_own(subject.text_at(&["namespace"])));
                let is_everywhere = binding.id().kind == "ClusterRoleBinding";
                if is_it && (is_everywhere || may_be_own(&binding.id().namespace)) {
                    account.is_bound |= subject_name == name;
                    self.bind(&mut account, binding, is_everywhere);
                }
            }
        }
        Some(account)
    }

    fn bind(&self, account: &mut Account<'a>, binding: &Resource, is_everywhere: bool) {
        let [kind, name] = ["kind", "name"].map(|key| binding.body().text_at(&["roleRef", key]));
        let namespace = if kind == "Role" { binding.id().stored_namespace() } else { "" };
        match self.cluster.find_named(GROUP, kind, namespace, name) {
            Some(role) if role.body().get("aggregationRule").is_none() && !role.may_hold_unknowns() => {
                account.rules.extend(role.body().items_at(&["rules"]).iter().map(|rule| (rule, is_everywhere)));
            }
            // The binding has the wrong kind for the role that is here.
            None if self.roles.iter().any(|role| role.id().name == name && role.id().kind != kind) => {}
            None if name.starts_with("system:") => {}
            _ => account.has_unknown_role = true,
        }
    }
}

impl Account<'_> {
    pub fn may_in_its_namespace(&self, request: &Request<'_>) -> bool {
        self.rules.iter().any(|(rule, _)| request.is_named_by(rule))
    }

    pub fn may_everywhere(&self, request: &Request<'_>) -> bool {
        self.rules.iter().any(|(rule, is_everywhere)| *is_everywhere && request.is_named_by(rule))
    }
}
