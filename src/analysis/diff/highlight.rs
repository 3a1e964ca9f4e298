//! One line of a review's summary, for all but the ports.

use crate::base::secrets::conceal_fields;
use crate::resource::Resource;

/// Something that a reviewer must not miss.
#[derive(Clone, Debug)]
pub struct Highlight {
    pub topic: Topic,
    /// What is to be said. Highlights that say the same share a line.
    pub what: String,
    /// `Kind/name`, if it is about a resource.
    pub resource: Option<String>,
    pub namespace: Option<String>,
    /// The build that it is in, where a report covers several.
    pub build: Option<String>,
}

/// What a highlight is about. The summary has them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Topic {
    /// A resource is deleted, and data with it.
    LostData,
    Deleted,
    /// A resource leaves git, and stays in the cluster.
    Orphaned,
    Right,
    /// A change whose effect is not known.
    NotSeen,
    Image,
    /// A build or a cluster has another name.
    Renamed,
}

conceal_fields!(Highlight { what, resource, namespace, build; topic });

impl Highlight {
    pub(crate) fn new(topic: Topic, what: impl Into<String>) -> Self {
        Self { topic, what: what.into(), resource: None, namespace: None, build: None }
    }

    pub(crate) fn of(resource: &Resource, topic: Topic, what: impl Into<String>) -> Self {
        let id = resource.id();
        Self {
            resource: Some(id.to_string()),
            namespace: (!id.namespace.is_empty()).then(|| id.namespace.to_string()),
            build: resource.deployed.owner.as_ref().map(|owner| owner.build.clone()),
            ..Self::new(topic, what)
        }
    }
}
