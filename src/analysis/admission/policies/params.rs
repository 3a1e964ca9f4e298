//! The objects that a binding gives its policy as `params`.

use super::PolicySet;
use super::inputs::value_of;
use super::policy::{Binding, Policy};
use crate::analysis::admission::Guards;
use crate::analysis::admission::request::{Operation, Request};
use crate::cel::Value;
use crate::k8s::{Id, LabelSelector, Scope};
use crate::resource::Resource;
use crate::yaml::Node;

/// What came of looking for them.
pub enum Lookup {
    /// The policy runs once with each.
    Found(Vec<Params>),
    /// They may be in the cluster and not in the files.
    Unseen,
    /// The server cannot run the policy, for this reason.
    Misconfigured(&'static str),
}

/// One of them.
pub struct Params {
    pub value: Value,
    pub has_secrets: bool,
}

/// For a request in `namespace`, which is empty for a kind that has none.
pub fn find(policy: &Policy, binding: &Binding, namespace: &str, set: &PolicySet, guards: &Guards<'_>) -> Lookup {
    let Some((kind, reference)) = policy.param_kind.as_ref().zip(binding.param_ref.as_ref()) else {
        return Lookup::Found(vec![Params { value: Value::null(), has_secrets: false }]);
    };
    let (scope, named) = (guards.cluster.schemas.scope(kind), reference.text_at(&["namespace"]));
    let namespace = match (scope, named, namespace) {
        (Some(Scope::Cluster), "", _) => "",
        (Some(Scope::Cluster), ..) => {
            return Lookup::Misconfigured("its binding gives a namespace to params that have none");
        }
        (Some(Scope::Namespaced), "", "") if !set.is_own => {
            return Lookup::Misconfigured("its binding names no namespace for the params");
        }
        (_, "", own) => own,
        (_, named, _) => named,
    };
    let found = candidates(kind, reference, namespace, set, guards);
    // The files speak for a namespace that they define, and for the rest only if they are a whole cluster.
    let is_all_in_files = set.is_own
        || (!guards.cluster.lacks_builds
            && if namespace.is_empty() {
                guards.cluster.is_whole_cluster
            } else {
                guards.namespaces.find(namespace).is_some()
            });
    if found.is_empty() && !is_all_in_files {
        return Lookup::Unseen;
    } else if found.is_empty() && reference.text_at(&["parameterNotFoundAction"]) == "Deny" {
        return Lookup::Misconfigured("its binding finds no params");
    }
    let params = |resource: &Resource| Params {
        value: value_of(&Request::new(resource, Operation::Create, guards).object, resource, None),
        has_secrets: resource.conceals(&[], resource.body()),
    };
    Lookup::Found(found.into_iter().map(params).collect())
}

/// What came with the user's own policies goes first. There, one that names no namespace is in every one.
fn candidates<'g>(
    kind: &Id,
    reference: &Node,
    namespace: &str,
    set: &'g PolicySet,
    guards: &Guards<'g>,
) -> Vec<&'g Resource> {
    let selector = reference.get("selector").map(LabelSelector::of);
    let is_chosen = |own: &&Resource| match &selector {
        Some(selector) => selector.match_map(own.body().dig(&["metadata", "labels"])),
        None => own.id().name == reference.text_at(&["name"]),
    };
    let is_there = |own: &&Resource| {
        let id = own.id();
        (&id.group, &id.kind) == (&kind.group, &kind.kind) && (id.namespace.is_empty() || id.namespace == namespace)
    };
    let mut found: Vec<_> = set.resources.iter().map(|own| &**own).filter(is_there).filter(is_chosen).collect();
    if found.is_empty() {
        found.extend(guards.cluster.all(&kind.group, &kind.kind, namespace).filter(is_chosen));
    }
    // Without its CRD, a kind that is written with no namespace is filed under the default one.
    if found.is_empty() && guards.cluster.schemas.scope(kind).is_none() {
        found.extend(guards.cluster.all(&kind.group, &kind.kind, "default").filter(is_there).filter(is_chosen));
    }
    found.sort_by_key(|own| &own.id().name);
    found
}
