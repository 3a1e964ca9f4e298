//! A row of `render ports`.

use std::fmt;

use super::{Matching, Reach};
use crate::base::secrets::conceal_fields;
use crate::build::rendering::Attribution;

/// A port of a Service, a listener of a Gateway, or a port that a pod takes on its node.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// The namespace, if the resource names one.
    pub namespace: Option<String>,
    /// The Service's name; `None` for a host port or a listener.
    pub service: Option<String>,
    /// `Kind/name`, for those two.
    pub workload: Option<String>,
    /// The port's name.
    pub name: Option<String>,
    /// The port's number. It is 0 if the cluster chooses it, if a variable holds it, or if any port is open.
    pub port: i64,
    /// TCP, UDP or SCTP.
    pub protocol: String,
    /// The Service's type, or [`Self::GATEWAY`] or [`Self::ABSENT`].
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
    /// The open routes that lead to it.
    pub routes: Vec<Route>,
    /// Whether it is a load balancer that is marked to stay off the internet.
    pub internal: bool,
    /// The only callers that its load balancer lets in. Empty for any.
    pub source_ranges: Vec<String>,
    /// For an open port of a Service, the NetworkPolicies that limit who may call its pods.
    pub network_policies: Vec<String>,
    /// The Service's `externalIPs`.
    #[serde(rename = "externalIPs")]
    pub external_ips: Vec<String>,
    /// The name or number of the pods' port; null for a host port.
    pub target_port: serde_json::Value,
    /// Whether it is open on every node too, as a load balancer is unless told otherwise.
    #[serde(skip)]
    pub(crate) has_node_port: bool,
    /// The hosts that a listener takes.
    #[serde(skip)]
    pub(crate) listener_hosts: Vec<String>,
    /// The first few that it leads to, as `Kind/name`.
    #[serde(skip)]
    pub(crate) pods: Vec<String>,
    #[serde(skip)]
    pub(crate) destination: String,
    /// The build that holds it, where a report covers several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
}

/// One way to a port through a gateway.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Route {
    /// Such as `Ingress` or `HTTPRoute`.
    pub kind: String,
    /// The name of that resource.
    pub name: String,
    /// `None` for any host or, in an OpenShift Route, for the one that the router makes up.
    pub host: Option<String>,
    /// `None` for what is not HTTP.
    pub path: Option<String>,
    /// Whether callers speak TLS. False where the gateway that would tell is not in the rendering.
    pub tls: bool,
    /// `NAMESPACE/NAME`, or an Ingress's class.
    pub gateway: Option<String>,
    /// The file that names the Service.
    pub file: Option<String>,
    /// The line there, from 1.
    pub line: Option<usize>,
    #[serde(skip)]
    pub(crate) matching: Matching,
    /// Its gateway is not in the rendering, so callers may speak TLS although `tls` is false.
    #[serde(skip)]
    pub(crate) lacks_gateway: bool,
    #[serde(skip)]
    pub(crate) is_udp: bool,
}

conceal_fields!(Port {
    namespace, service, workload, name, protocol, service_type, hostname, routes, source_ranges, network_policies,
    external_ips,
    target_port, listener_hosts, pods, destination, build; port, node_port, reach, opened_by, pinned_by, internal, has_node_port
});
conceal_fields!(Route { name, host, path, gateway; kind, tls, file, line, matching, lacks_gateway, is_udp });

impl Route {
    /// Like `https://shop.example.org/ at infra/public`.
    pub(crate) fn with_gateway(&self) -> String {
        self.gateway.as_ref().map_or_else(|| self.to_string(), |gateway| format!("{self} at {gateway}"))
    }

    pub(super) fn shown_host(&self) -> String {
        self.host.clone().unwrap_or_else(|| {
            if self.kind == "Route" { format!("(the host of {})", self.name) } else { "*".to_owned() }
        })
    }
}

impl fmt::Display for Route {
    /// Like `https://shop.example.org/cart`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match (&self.path, self.tls) {
            (Some(_), true) => "https",
            (Some(_), false) if self.lacks_gateway => "http(s)",
            (Some(_), false) => "http",
            (None, true) => "tls",
            (None, false) if self.is_udp => "udp",
            (None, false) => "tcp",
        };
        let path = self.path.as_deref().unwrap_or_default();
        let slash = if path.is_empty() || path.starts_with('/') { "" } else { "/" };
        write!(f, "{scheme}://{}{slash}{path}", self.shown_host())?;
        match self.matching {
            Matching::Prefix => Ok(()),
            Matching::Exact => f.write_str(" (exactly)"),
            Matching::Pattern => f.write_str(" (a pattern)"),
        }
    }
}

impl Port {
    /// The type of a listener whose Service is not in the rendering.
    pub const GATEWAY: &str = "Gateway";
    /// The type of a route's backend whose Service is not in the rendering.
    pub const ABSENT: &str = "absent";

    pub(crate) fn is_absent(&self) -> bool {
        self.service_type.as_deref() == Some(Self::ABSENT)
    }

    /// Like `443/TCP`.
    pub(crate) fn number(&self) -> String {
        if self.port == 0 { format!("any/{}", self.protocol) } else { format!("{}/{}", self.port, self.protocol) }
    }

    /// Whether anything outside the cluster can connect.
    pub fn is_open(&self) -> bool {
        self.reach != Reach::Cluster
    }

    /// `Service/name`, or the workload.
    pub fn owner(&self) -> String {
        self.service.as_ref().map(|name| format!("Service/{name}")).or(self.workload.clone()).unwrap_or_default()
    }
}
