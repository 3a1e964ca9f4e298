//! Makes the rows of `render ports`, each with the line that opened it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clouds::is_marked_internal;
use super::routes::{Backend, ListenerHolder, PortName, Way};
use super::workloads::HostPort;
use super::{Port, Reach, Route, Routing, Service, Workload};
use crate::build::rendering::{Attribution, Rendering};
use crate::resource::service::ServicePort;
use crate::resource::{Author, MASK, Resource, labelled};
use crate::yaml::{FieldPath, Node, Step, json};

/// Each asks external-dns to publish names.
pub const HOSTNAME_ANNOTATIONS: [&str; 2] =
    ["external-dns.kubernetes.io/hostname", "external-dns.alpha.kubernetes.io/hostname"];

fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// A replacement may have copied the text from a Secret.
fn shown(value: Option<&Node>) -> Option<String> {
    value.and_then(|value| given(if value.secret { MASK } else { value.text() }))
}

/// Makes the rows of one resource.
pub struct Rows<'a> {
    pub rendering: &'a Rendering,
    pub resource: &'a Resource,
}

impl<'a> Rows<'a> {
    fn attribute(&self, resource: &Resource, path: &[Step]) -> Attribution {
        let value = resource.body().closest(path);
        self.rendering.attribute(resource, Author::of(value), value.span)
    }

    fn row(&self, declaration: &Node, port: i64, reach: Reach) -> Port {
        Port {
            namespace: given(&self.resource.id().namespace),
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
            routes: vec![],
            internal: false,
            source_ranges: vec![],
            network_policies: vec![],
            external_ips: vec![],
            target_port: serde_json::Value::Null,
            has_node_port: false,
            listener_hosts: vec![],
            pods: vec![],
            destination: self.resource.destination().to_owned(),
            build: self.resource.deployed.owner.as_ref().map(|owner| owner.build.clone()),
        }
    }

    pub fn of_host_ports(&self, workload: &Workload<'a>) -> Vec<Port> {
        let row = |port: HostPort<'a>| Port {
            workload: Some(self.resource.id().to_string()),
            opened_by: Some(self.attribute(self.resource, &port.opening)),
            ..self.row(port.declaration, port.number, Reach::Host)
        };
        workload.host_ports().into_iter().map(row).collect()
    }

    pub fn of_service(&self, service: Service<'a>, routing: &Routing<'a>, pods: &[String]) -> Vec<Port> {
        let (resource, is_balanced) = (self.resource, service.reach() == Reach::LoadBalancer);
        let last_writes = resource.log().iter().enumerate().map(|(at, write)| (&write.path[..], at)).collect();
        let of_service = |declaration, number, reach| Port {
            service: given(&resource.id().name),
            service_type: shown(service.field("type")).or_else(|| given(service.type_name())),
            ..self.row(declaration, number, reach)
        };
        let ranges = if is_balanced { service.source_ranges() } else { vec![] };
        let ranges: Vec<_> =
            ranges.into_iter().map(|(range, holder)| if holder.secret { MASK } else { range }.to_owned()).collect();
        let allocates = service.field("allocateLoadBalancerNodePorts").and_then(Node::as_boolean) != Some(false);
        let mut rows = vec![];
        for (at, port) in service.ports().enumerate() {
            let routed = routing
                .to(service, at)
                .next()
                .map(|(backend, _)| self.attribute(backend.written.resource(), &backend.written.path()));
            let reach =
                if service.reach() == Reach::Cluster && routed.is_some() { Reach::Route } else { service.reach() };
            let target = port.target().map(|target| if target.secret { MASK.into() } else { json::to_value(target) });
            rows.push(Port {
                node_port: port.node_port(),
                hostname: HOSTNAME_ANNOTATIONS.iter().find_map(|key| shown(resource.annotation(key))),
                opened_by: opening(service, &port, &last_writes).map(|path| self.attribute(resource, &path)).or(routed),
                pinned_by: port.node_port().map(|_| self.attribute(resource, &port.path.key("nodePort"))),
                routes: self.routes(routing.to(service, at)),
                internal: is_balanced && is_marked_internal(|key| resource.annotation(key)),
                source_ranges: ranges.clone(),
                external_ips: service.items("externalIPs").iter().filter_map(|address| shown(Some(address))).collect(),
                target_port: target.unwrap_or_default(),
                has_node_port: reach == Reach::Nodes || (is_balanced && (allocates || port.node_port().is_some())),
                pods: pods.to_vec(),
                ..of_service(port.node, port.number(), reach)
            });
        }
        if service.needs_health_check() {
            let (pin, field) =
                (service.health_check_port(), |key| self.attribute(resource, &FieldPath::of(&["spec", key])));
            rows.push(Port {
                name: Some("(health check)".to_owned()),
                node_port: pin,
                opened_by: Some(field("externalTrafficPolicy")),
                pinned_by: pin.map(|_| field("healthCheckNodePort")),
                ..of_service(resource.body(), pin.unwrap_or_default(), Reach::Nodes)
            });
        }
        rows
    }

    /// A row for each listener, in the place of the Service that the Gateway's controller will make.
    pub fn of_listeners(&self, holder: &ListenerHolder<'a>) -> Vec<Port> {
        let reach = holder.reach();
        let mut rows = vec![];
        for listener in holder.listeners() {
            let (Some(declaration), number) = (listener.node(), listener.get("port")) else { continue };
            rows.push(Port {
                workload: Some(self.resource.id().to_string()),
                service_type: Some(Port::GATEWAY.to_owned()),
                protocol: if listener.get("protocol").text() == "UDP" { "UDP" } else { "TCP" }.to_owned(),
                listener_hosts: vec![listener.get("hostname").shown_text().unwrap_or("*").to_owned()],
                opened_by: (reach != Reach::Cluster).then(|| self.attribute(self.resource, &number.path())),
                internal: holder.is_marked_internal(),
                ..self.row(declaration, number.port_number().unwrap_or_default(), reach)
            });
        }
        rows
    }

    /// `ways` all lead to one port of a Service that is not in the rendering. The first is this resource's.
    pub fn of_absent_backend(&self, ways: &[(&Backend<'a>, &Way<'a>)]) -> Port {
        let (backend, own) = (ways[0].0, self.resource.id());
        let is_secret = backend.written.node().is_some_and(|written| written.secret);
        let (number, name) = match backend.port {
            PortName::Number(number) => (number, None),
            PortName::Name(name) => (0, given(if is_secret { MASK } else { name })),
            PortName::Any | PortName::Target(_) => (0, None),
        };
        Port {
            namespace: given(if backend.namespace == own.stored_namespace() {
                &own.namespace
            } else if is_secret {
                MASK
            } else {
                backend.namespace
            }),
            service: given(if is_secret { MASK } else { backend.name }),
            service_type: Some(Port::ABSENT.to_owned()),
            name,
            protocol: backend.protocol.to_owned(),
            opened_by: Some(self.attribute(self.resource, &backend.written.path())),
            routes: self.routes(ways.iter().copied()),
            ..self.row(self.resource.body(), number, Reach::Route)
        }
    }

    fn routes<'w>(&self, ways: impl Iterator<Item = (&'w Backend<'a>, &'w Way<'a>)>) -> Vec<Route>
    where
        'a: 'w,
    {
        let mut seen = FxHashSet::default();
        let routes = ways.map(|(backend, way)| {
            let (id, Attribution { file, line, .. }) =
                (backend.written.resource().id(), self.attribute(backend.written.resource(), &backend.written.path()));
            let (path, matching) = way.path.map(|(path, matching)| (path.to_owned(), matching)).unzip();
            let (kind, name, host, gateway) =
                (id.kind.to_string(), id.name.to_string(), way.host.clone(), way.gate.name.clone());
            let (tls, lacks_gateway, matching) = (way.tls, way.gate.is_absent, matching.unwrap_or_default());
            let is_udp = backend.protocol == "UDP";
            Route { kind, name, host, path, tls, gateway, file, line, matching, lacks_gateway, is_udp }
        });
        routes.filter(|route| seen.insert(route.clone())).collect()
    }
}

/// The Service's type opens a port, unless the port was added to a Service that was open already.
fn opening(service: Service<'_>, port: &ServicePort<'_>, last_writes: &FxHashMap<&[Step], usize>) -> Option<FieldPath> {
    let type_field = service.opening()?;
    let written_at = |path: &[Step]| (0..=path.len()).filter_map(|length| last_writes.get(&path[..length])).max();
    let item = labelled(service.resource.body(), &port.path);
    let is_added = written_at(&item) > written_at(&type_field) && service.resource.original().at(&item).is_none();
    Some(if is_added { port.path.clone() } else { type_field })
}
