//! The table behind `render ports`.

use rustc_hash::FxHashMap;

use super::service::ServicePort;
use super::{Reach, Service, Workload};
use crate::build::rendering::{Attribution, Rendering};
use crate::resource::{Author, MASK, labelled};
use crate::yaml::{FieldPath, Node, Step};

const HOSTNAME_ANNOTATIONS: [&str; 2] =
    ["external-dns.kubernetes.io/hostname", "external-dns.alpha.kubernetes.io/hostname"];

/// A port of a Service, or one that a pod takes on its node.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Port {
    /// The namespace, if the resource names one.
    pub namespace: Option<String>,
    /// The Service's name; `None` for a host port.
    pub service: Option<String>,
    /// `Kind/name`, for a host port.
    pub workload: Option<String>,
    /// The port's name.
    pub name: Option<String>,
    /// The port's number.
    pub port: i64,
    /// TCP, UDP or SCTP.
    pub protocol: String,
    /// The Service's type.
    #[serde(rename = "type")]
    pub service_type: Option<String>,
    /// The pinned node port.
    pub node_port: Option<i64>,
    /// Who can connect.
    pub reach: Reach,
    /// The name that external-dns is asked to publish.
    pub hostname: Option<String>,
    /// The write that made it reachable from outside; `None` if it is closed.
    pub opened_by: Option<Attribution>,
    /// The write that pinned its node port.
    pub pinned_by: Option<Attribution>,
    /// The build that holds it, where a report covers several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
}

impl Port {
    /// Whether anything outside the cluster can connect.
    pub fn is_open(&self) -> bool {
        self.reach != Reach::Cluster
    }

    /// `Service/name`, or the workload.
    pub fn owner(&self) -> String {
        self.service.as_ref().map(|name| format!("Service/{name}")).or(self.workload.clone()).unwrap_or_default()
    }
}

fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A replacement may have copied the text from a Secret.
fn shown(value: Option<&Node>) -> Option<String> {
    value.and_then(|value| given(if value.secret { MASK } else { value.text() }))
}

/// Every Service port and host port of a rendering, in its order.
pub(crate) fn list(rendering: &Rendering) -> Vec<Port> {
    let mut ports = vec![];
    for resource in &rendering.resources {
        let attribute = |path: &[Step]| {
            let value = resource.body().closest(path);
            rendering.attribute(resource, Author::of(value), value.span)
        };
        let row = |declaration: &Node, port, reach| Port {
            namespace: given(&resource.id().namespace),
            service: None,
            workload: None,
            name: shown(declaration.get("name")),
            port,
            protocol: shown(declaration.get("protocol")).unwrap_or_else(|| "TCP".to_owned()),
            service_type: None,
            node_port: None,
            reach,
            hostname: None,
            opened_by: None,
            pinned_by: None,
            build: resource.marks.owner.as_ref().map(|owner| owner.build.clone()),
        };
        if let Some(service) = Service::of(resource) {
            let last_writes = resource.log().iter().enumerate().map(|(at, write)| (&write.path[..], at)).collect();
            ports.extend(service.ports().map(|port| Port {
                service: given(&resource.id().name),
                service_type: shown(service.field("type")).or_else(|| given(service.type_name())),
                node_port: port.node_port(),
                hostname: HOSTNAME_ANNOTATIONS.iter().find_map(|key| shown(resource.annotation(key))),
                opened_by: opening(service, &port, &last_writes).map(|path| attribute(&path)),
                pinned_by: port.node_port().map(|_| attribute(&port.path.key("nodePort"))),
                ..row(port.node, port.number(), service.reach())
            }));
        }
        ports.extend(Workload::of(resource).iter().flat_map(Workload::host_ports).map(|port| Port {
            workload: Some(resource.id().to_string()),
            opened_by: Some(attribute(&port.opening)),
            ..row(port.declaration, port.number, Reach::Host)
        }));
    }
    ports
}

/// The Service's type opens a port, unless the port was added to a Service that was open already.
fn opening(service: Service<'_>, port: &ServicePort<'_>, last_writes: &FxHashMap<&[Step], usize>) -> Option<FieldPath> {
    let type_field = service.opening()?;
    let written_at = |path: &[Step]| (0..=path.len()).filter_map(|length| last_writes.get(&path[..length])).max();
    let item = labelled(service.resource.body(), &port.path);
    let is_added = written_at(&item) > written_at(&type_field) && service.resource.original().at(&item).is_none();
    Some(if is_added { port.path.clone() } else { type_field })
}
