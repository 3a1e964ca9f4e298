//! The keys of a custom resource's lists, which kustomize does not know. `--merge-custom-lists` takes them from the
//! kind's schema.

use std::sync::Arc;

use super::options::Options;
use crate::base::diagnostic::Result;
use crate::k8s::{Id, api};
use crate::resource::ResourceSet;
use crate::server::custom::{LazyDefinitions, Schemas};
use crate::yaml::Node;

/// What a build does with a custom resource's lists.
#[derive(Clone)]
pub struct CustomLists {
    is_asked_for: bool,
    /// Flux and Argo CD replace them, whatever we are asked.
    can_merge: bool,
    definitions: LazyDefinitions,
}

impl CustomLists {
    pub fn of(options: &Options) -> Self {
        let definitions = options.definitions.clone();
        Self { is_asked_for: options.merge_custom_lists, can_merge: !options.is_by_controller, definitions }
    }

    /// The schema whose keys a resource of `set` is merged by, if any.
    pub fn schema_in_force(&self, id: &Id, set: &ResourceSet) -> Result<Option<Node>> {
        if self.is_asked_for && self.can_merge { self.schema(id, set) } else { Ok(None) }
    }

    /// The one that the flag would put in force.
    pub fn schema_on_request(&self, id: &Id, set: &ResourceSet) -> Option<Node> {
        if self.can_merge && !self.is_asked_for { self.schema(id, set).ok()? } else { None }
    }

    fn schema(&self, id: &Id, set: &ResourceSet) -> Result<Option<Node>> {
        if api::Kind::of(id).is_some() {
            return Ok(None);
        }
        let definitions = set.candidates(None, Some("CustomResourceDefinition")).into_iter().map(|at| set.get(at));
        let of_kind = definitions.filter(|definition| definition.body().text_at(&["spec", "names", "kind"]) == id.kind);
        let own: Vec<_> = of_kind.map(|definition| Arc::new(definition.clone())).collect();
        Ok(Schemas::new(&own, &self.definitions.get()?).schema(id).ok().map(|kind| kind.root))
    }
}
