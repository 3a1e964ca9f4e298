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
    Builtin {
        fields: &'static [Field],
        keys: Option<&'static [&'static str]>,
    },
    Custom {
        schema: &'a CustomSchema,
        node: &'a Node,
    },
    /// In the schema of a CRD, which kustomize does not read.
    Declared(&'a Node),
}

/// One of the fields by which the items of a list pair.
#[derive(Clone, Copy)]
pub struct MergeKey<'a> {
    pub name: &'a str,
    /// What an item has that leaves it out. It is empty if there is no default.
    pub default: &'a str,
}

impl<'a> MergeKey<'a> {
    /// With the one default that kustomize knows: a port without a protocol is TCP.
    fn all_named(names: impl Iterator<Item = &'a str>) -> Vec<Self> {
        let key = |(at, name)| Self { name, default: if at > 0 && name == "protocol" { "TCP" } else { "" } };
        names.enumerate().map(key).collect()
    }
}

impl<'a> Shape<'a> {
    pub fn of(id: &Id, custom: Option<&'a CustomSchema>) -> Self {
        match custom.map(|schema| (schema, schema.definition_of(id))) {
            Some((schema, Some(node))) => Self::Custom { schema, node },

            _ => Self::builtin(&id.kind, &id.api_version()),
        }
    }

    /// Where kustomize knows no shape, that of a CRD's `schema`.
    pub fn or_declared(self, schema: Option<&'a Node>) -> Self {
        match (self, schema) {
            (Self::Unknown, Some(schema)) => Self::Declared(schema),
            _ => self,
        }
    }

    pub fn is_known_to_kustomize(self) -> bool {
        matches!(self, Self::Builtin { .. } | Self::Custom { .. })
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
            Self::Declared(node) => {
                Self::Unknown.or_declared(node.dig(&["properties", key]).or_else(|| node.get("additionalProperties")))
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
            Self::Declared(node) => Self::Unknown.or_declared(node.get("items")),
        }
    }

    /// `None` for a list that is replaced whole; no keys for a set of scalars.
    pub fn merge_keys(self) -> Option<Vec<MergeKey<'a>>> {
        match self {
            Self::Unknown => None,
            Self::Builtin { keys, .. } => Some(MergeKey::all_named(keys?.iter().copied())),
            Self::Custom { schema, node } => {
                let node = schema.follow(node);
                node.text_at(&["x-kubernetes-patch-strategy"]).split(',').find(|strategy| *strategy == "merge")?;
                let keys = node.get("x-kubernetes-list-map-keys").or_else(|| node.get("x-kubernetes-patch-merge-key"));
                let keys = keys.map_or(&[][..], |keys| keys.as_list().unwrap_or(std::slice::from_ref(keys)));
                Some(MergeKey::all_named(keys.iter().map(Node::text)))
            }
            // A set is still replaced, since a patch could otherwise only ever widen a list of hosts or verbs.
            Self::Declared(node) => {
                let key = |name: &'a Node| MergeKey {
                    name: name.text(),
                    default: node.text_at(&["items", "properties", name.text(), "default"]),
                };
                let keys: Vec<_> = node.items_at(&["x-kubernetes-list-map-keys"]).iter().map(key).collect();
                (!keys.is_empty()).then_some(keys)
            }
        }
    }
}
