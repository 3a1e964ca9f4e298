//! The one lookup of a custom kind's schema and scope: in the build's CRDs, the given CRDs, the catalogues, and the
//! projects' tables, in that order.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use super::definitions::{Compiled, Definitions, Index, add_to};
use super::is_on;
use crate::base::diagnostic::Diagnostic;
use crate::cel::Evaluator;
use crate::k8s::{Id, ObjectKey, ProjectKind, Scope, api};
use crate::resource::Resource;
use crate::yaml::{Node, json};

/// The schema of one version of a custom kind.
#[derive(Clone)]
pub struct KindSchema {
    /// As the `openAPIV3Schema` of a CRD.
    pub root: Node,
    /// The server then drops the `status` of what is created or applied.
    pub has_status_subresource: bool,
    /// Whether a part of it could not be read, and so allows anything.
    pub is_partial: bool,
    /// `None` for a CRD, which is the cluster's own.
    pub stand_in: Option<StandIn>,
}

/// Where a schema is from that may be of another release than the cluster's.
#[derive(Clone)]
pub enum StandIn {
    /// A file in a catalogue, as messages name it.
    File(Arc<str>),
    Table(ProjectKind),
}

impl fmt::Display for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => f.write_str(path),
            Self::Table(kind) => write!(f, "{} {}", kind.project, kind.release),
        }
    }
}

/// Why a version of a kind has no schema.
pub enum Lack<'a> {
    Unknown,
    /// The cluster has this CRD for the kind, so the server refuses a version that only a stand-in has.
    Unserved(&'a Resource),
    /// A catalogue has a file for it, with this fault.
    Malformed(Diagnostic),
}

/// The schemas that hold for one build or cluster.
pub struct Schemas {
    own: Index,
    given: Definitions,
}

pub(super) fn served_versions(definition: &Resource) -> impl Iterator<Item = &Node> {
    definition.body().items_at(&["spec", "versions"]).iter().filter(|version| is_on(version, "served"))
}

fn served_version<'a>(definition: &'a Resource, name: &str) -> Option<&'a Node> {
    served_versions(definition).find(|version| version.text_at(&["name"]) == name)
}

impl Schemas {
    pub fn new(resources: &[Arc<Resource>], given: &Definitions) -> Self {
        let mut own = Index::default();
        add_to(&mut own, resources);
        Self { own, given: given.clone() }
    }

    /// For the version that `id` names. Nothing is read or decoded for any other.
    pub fn schema(&self, id: &Id) -> Result<KindSchema, Lack<'_>> {
        if let Some(definition) = self.definition(id) {
            let version = served_version(definition, &id.version).ok_or(Lack::Unserved(definition))?;
            let root = version.dig(&["schema", "openAPIV3Schema"]).ok_or(Lack::Unknown)?.clone();
            let has_status_subresource = version.dig(&["subresources", "status"]).is_some_and(Node::is_map);
            return Ok(KindSchema { root, has_status_subresource, is_partial: false, stand_in: None });
        }
        // Catalogues hold Kubernetes' own kinds too, in versions that it has removed.
        if api::is_built_in_group(&id.group) {
            return Err(Lack::Unknown);
        }
        let mut catalogues = self.given.catalogues.iter();
        if let Some(found) = catalogues.find_map(|catalogue| catalogue.schema(id, self.given.kube_version)) {
            return found.map_err(Lack::Malformed);
        }
        let kind = ProjectKind::of(id).ok_or(Lack::Unknown)?;
        Ok(KindSchema {
            root: kind.schema(),
            has_status_subresource: kind.has_status_subresource,
            is_partial: false,
            stand_in: Some(StandIn::Table(kind)),
        })
    }

    /// Of any kind, built-in ones too. A catalogue does not give it.
    pub fn scope(&self, id: &Id) -> Option<Scope> {
        Scope::of(id, || Some(self.definition(id)?.body()))
    }

    /// The object that a resource is to the server, which depends on the scope of its kind.
    pub fn key(&self, id: &Id) -> ObjectKey {
        id.key(self.scope(id))
    }

    /// The group and name of every custom kind that has a CRD here, or a row in the tables.
    pub(super) fn known_kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        let defined = self.own.keys().chain(self.given.index.keys()).map(|(group, kind)| (&**group, &**kind));
        defined.chain(ProjectKind::all().map(|kind| (kind.group, kind.name)))
    }

    /// Whether a catalogue was named that has not been asked for this kind.
    pub(super) fn lacks_a_catalogue(&self, id: &Id) -> bool {
        self.given.catalogues.iter().any(|catalogue| catalogue.is_unasked(id, self.given.kube_version))
    }

    pub(super) fn compiled(&self) -> &Compiled {
        &self.given.compiled
    }

    pub fn evaluator(&self) -> &Evaluator {
        &self.compiled().evaluator
    }

    /// The length of a whole resource as JSON. Its `spec` is counted once for all the builds that share it.
    pub fn json_length(&self, body: &Node) -> usize {
        let Some(spec) = body.get("spec") else { return json::length(body) };
        let count = || Ok::<_, Infallible>((spec.clone(), json::length(spec)));
        let Ok((known, length)) = self.compiled().lengths.get_or_make(spec.span, count);
        let others = body.entries().iter().filter(|(key, _)| key != "spec").cloned();
        let of_others = json::length(&Node::map_of(others, body.span)) + r#","spec":"#.len();
        of_others + if known.shares(spec) { length } else { json::length(spec) }
    }

    pub fn is_sound(&self, spec: &Node) -> bool {
        self.compiled().sound.lock().is_ok_and(|sound| sound.get(&spec.span).is_some_and(|known| known.shares(spec)))
    }

    pub fn note_as_sound(&self, spec: &Node) {
        if let Ok(mut sound) = self.compiled().sound.lock() {
            sound.insert(spec.span, spec.clone());
        }
    }

    /// The build's own goes first, since applying the build installs it.
    pub fn definition(&self, id: &Id) -> Option<&Resource> {
        let key = (id.group.clone(), id.kind.clone());
        let found = self.own.get(&key).or_else(|| self.given.index.get(&key))?;
        found
            .iter()
            .rfind(|definition| served_version(definition, &id.version).is_some())
            .or(found.last())
            .map(|found| &**found)
    }
}
