//! A resource that is too large for the annotation of client-side apply, or for etcd.

use super::{Findings, as_certain_as};
use crate::analysis::check::applying::{Apply, Way};
use crate::k8s::api;
use crate::resource::Resource;
use crate::server::ANNOTATION_BYTES;
use crate::server::custom::Schemas;
use crate::yaml::json;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// The default of etcd's `--max-request-bytes`.
const STORED_BYTES: usize = 3 << 19;
const REQUEST_BYTES: usize = 3 << 20;
/// No byte of text takes more in JSON.
const LONGEST_ESCAPE: usize = 6;

pub fn check(resource: &Resource, way: Way, schemas: &Schemas, findings: &mut Findings) {
    let (id, size) = (resource.id(), resource.size());
    let lowest_limit = if way.apply == Apply::ClientSide { ANNOTATION_BYTES / 2 } else { STORED_BYTES };
    if (size.bytes + size.values) * LONGEST_ESCAPE < lowest_limit {
        return;
    }
    let bytes = schemas.json_length(resource.body()) - resource.annotation(LAST_APPLIED).map_or(0, json::length);
    let others = resource.body().entries_at(&["metadata", "annotations"]).iter().filter(|(key, _)| key != LAST_APPLIED);
    let annotated =
        bytes + LAST_APPLIED.len() + others.map(|(key, value)| key.len() + value.text().len()).sum::<usize>();
    // Built-in kinds are stored in a shorter form than JSON, and these two have a lower limit of their own.
    let is_held_to_etcd = !id.is_core("ConfigMap") && !id.is_core("Secret");
    let note = format!("it has {} KiB as JSON", bytes >> 10);
    if bytes > REQUEST_BYTES || (bytes > STORED_BYTES && is_held_to_etcd) {
        let is_certain = bytes > REQUEST_BYTES || !api::is_built_in_group(&id.group);
        findings.add_with(resource, &[], "is larger than the 1.5 MiB that etcd stores", |finding| {
            let finding = finding.related(resource.span(), note).hint("split it, or keep the data outside the cluster");
            if is_certain { finding } else { finding.into_warning() }
        });
    } else if way.apply == Apply::ClientSide && annotated >= ANNOTATION_BYTES {
        let fix = if way.is_by_argo {
            "give it or its Application the sync option ServerSideApply=true"
        } else {
            "use `kubectl apply --server-side`, and say so with `--apply server-side`"
        };
        let problem = "is too large for client-side apply, which copies it into annotations of at most 256 KiB";
        findings.add_with(resource, &[], problem, |finding| {
            as_certain_as(way, resource, finding.related(resource.span(), note).hint(fix))
        });
    }
}
