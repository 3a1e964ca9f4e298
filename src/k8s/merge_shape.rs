//! Tells a strategic merge which lists pair their items, and by which keys.

use super::openapi_tables::{KINDS, TYPES};
use super::{CustomSchema, Field};
use crate::k8s::Id;
use crate::yaml::{Node, Step};

/// Removed API versions that kustomize still merges, each with the version that has its lists.
const REMOVED_VERSIONS: [(&str, &str); 12] = [
    ("admissionregistration.k8s.io/v1beta1", "admissionregistration.k8s.io/v1"),
    ("apiextensions.k8s.io/v1beta1", "apiextensions.k8s.io/v1"),
    ("apiregistration.k8s.io/v1beta1", "apiregistration.k8s.io/v1"),
    ("autoscaling/v2beta1", "autoscaling/v2"),
    ("autoscaling/v2beta2", "autoscaling/v2"),
    ("batch/v1beta1", "batch/v1"),
    ("extensions/v1beta1", "networking.k8s.io/v1"),
    ("networking.k8s.io/v1beta1", "networking.k8s.io/v1"),
    ("policy/v1beta1", "policy/v1"),
    ("rbac.authorization.k8s.io/v1beta1", "rbac.authorization.k8s.io/v1"),
    ("scheduling.k8s.io/v1beta1", "scheduling.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "storage.k8s.io/v1"),
];

/// A position in a schema.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Unknown,
    Builtin { fields: &'static [Field], keys: Option<&'static [&'static str]> },
    Custom { schema: &'a CustomSchema, node: &'a Node },
}

impl<'a> Shape<'a> {
    pub fn of(id: &Id, custom: Option<&'a CustomSchema>) -> Self {
        match custom.map(|schema| (schema, schema.definition_of(id))) {
            Some((schema, Some(node))) => Self::Custom { schema, node },

            _ => Self::builtin(&id.kind, &id.api_version()),
        }
    }

    fn builtin(kind: &str, api_version: &str) -> Self {
        let current = REMOVED_VERSIONS.iter().find(|(old, _)| *old == api_version).map_or(api_version, |(_, new)| new);
        let found = KINDS.binary_search_by_key(&(kind, current), |&(kind, version, _)| (kind, version));
        found.map_or(Self::Unknown, |at| Self::Builtin { fields: TYPES[KINDS[at].2], keys: None })
    }

    pub fn field(self, key: &str) -> Self {
        match self {
            Self::Unknown => self,
            Self::Builtin { fields, .. } => match fields.iter().find(|(name, ..)| *name == key) {
                Some(&(_, inner, keys)) => Self::Builtin { fields: TYPES[inner], keys },
                None => Self::Builtin { fields: &[], keys: None },
            },
            Self::Custom { schema, node } => {
                let node = schema.follow(node);
                let inner = node.dig(&["properties", key]).or_else(|| node.get("additionalProperties"));
                inner.map_or(Self::Unknown, |node| Self::Custom { schema, node })
            }
        }
    }

    pub fn at(self, path: &[Step]) -> Self {
        path.iter().fold(self, |shape, step| if let Step::Key(key) = step { shape.field(key) } else { shape.item() })
    }

    pub fn item(self) -> Self {
        match self {
            Self::Unknown => self,
            Self::Builtin { fields, .. } => Self::Builtin { fields, keys: None },
            Self::Custom { schema, node } => {
                schema.follow(node).get("items").map_or(Self::Unknown, |node| Self::Custom { schema, node })
            }
        }
    }

    /// `None` for a list that is replaced whole; no keys for a set of scalars.
    pub fn merge_keys(self) -> Option<Vec<&'a str>> {
        match self {
            Self::Unknown => None,
            Self::Builtin { keys, .. } => keys.map(<[_]>::to_vec),
            Self::Custom { schema, node } => {
                let node = schema.follow(node);
                node.text_at(&["x-kubernetes-patch-strategy"]).split(',').find(|strategy| *strategy == "merge")?;
                let keys = node.get("x-kubernetes-list-map-keys").or_else(|| node.get("x-kubernetes-patch-merge-key"));
                let keys = keys.map_or(&[][..], |keys| keys.as_list().unwrap_or(std::slice::from_ref(keys)));
                Some(keys.iter().map(Node::text).collect())
            }
        }
    }
}
