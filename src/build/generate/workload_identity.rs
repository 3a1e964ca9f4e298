//! IAMPolicyGenerator: a ServiceAccount tied to a Google service account.

use super::{Behavior, Generated};
use crate::kustomization::generators::WorkloadIdentity;
use crate::resource::Resource;
use crate::yaml::Node;

pub fn generate(identity: &WorkloadIdentity) -> Generated {
    let span = identity.span;
    let address =
        format!("{}@{}.iam.gserviceaccount.com", identity.google_account.text(), identity.google_project.text());
    let annotations = Node::map_of([("iam.gke.io/gcp-service-account", Node::string(address, span))], span);
    let mut metadata = vec![("name", identity.name.node()), ("annotations", annotations)];
    metadata.extend(identity.namespace.as_ref().map(|namespace| ("namespace", namespace.node())));
    let body = [
        ("apiVersion", Node::string("v1", span)),
        ("kind", Node::string("ServiceAccount", span)),
        ("metadata", Node::map_of(metadata, span)),
    ];
    Generated { resource: Resource::new(Node::map_of(body, span)), behavior: Behavior::Create }
}
