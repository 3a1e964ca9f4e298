//! IAMPolicyGenerator: a ServiceAccount tied to a Google service account.

use super::{Behavior, Generated};
use crate::base::diagnostic::Result;
use crate::kustomization::Fields;
use crate::resource::Resource;
use crate::yaml::Node;

pub const FIELDS: [&str; 3] = ["cloud", "kubernetesService", "serviceAccount"];

pub fn generate(fields: Fields<'_>) -> Result<Generated> {
    let span = fields.span();
    fields.required("cloud")?;
    fields.choice("cloud", &["gke"])?;
    let own = fields.required_map("kubernetesService", &["name", "namespace"])?;
    let google = fields.required_map("serviceAccount", &["name", "projectId"])?;
    let address = format!("{}@{}.iam.gserviceaccount.com", google.text("name")?, google.text("projectId")?);
    let annotations = Node::map_of([("iam.gke.io/gcp-service-account", Node::string(address, span))], span);
    let mut metadata = vec![("name", own.required("name")?), ("annotations", annotations)];
    metadata.extend(own.string("namespace")?.map(|namespace| ("namespace", namespace)));
    let body = [
        ("apiVersion", Node::string("v1", span)),
        ("kind", Node::string("ServiceAccount", span)),
        ("metadata", Node::map_of(metadata, span)),
    ];
    Ok(Generated { resource: Resource::new(Node::map_of(body, span)), behavior: Behavior::Create })
}
