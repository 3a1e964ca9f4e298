//! The servers of an Istio Gateway: what each carries, and for which hosts.

use super::super::{Field, common_hosts};

const PLAIN_HTTP: [&str; 4] = ["HTTP", "HTTP2", "GRPC", "GRPC-WEB"];

/// One entry of `spec.servers`.
pub struct Server<'a> {
    pub settings: Field<'a>,
}

impl<'a> Server<'a> {
    pub fn number(&self) -> Option<i64> {
        self.settings.get("port.number").port_number()
    }

    fn protocol(&self) -> String {
        self.settings.get("port.protocol").text().to_uppercase()
    }

    pub fn is_plain_http(&self) -> bool {
        PLAIN_HTTP.contains(&self.protocol().as_str())
    }

    pub fn has_tls_settings(&self) -> bool {
        self.settings.get("tls").exists()
    }

    pub fn has_unknown_protocol(&self) -> bool {
        self.settings.get("port.protocol").is_unknown() || self.settings.get("tls.mode").is_unknown()
    }

    /// Whether its traffic goes by this section of a VirtualService, or may.
    pub fn carries(&self, section: &str) -> bool {
        let passes_through =
            self.has_tls_settings() && self.settings.get("tls.mode").text_or("PASSTHROUGH").ends_with("PASSTHROUGH");
        let own = match self.protocol().as_str() {
            _ if self.is_plain_http() => "http",
            _ if passes_through => "tls",
            "HTTPS" => "http",
            _ => "tcp",
        };
        own == section || self.has_unknown_protocol()
    }

    /// Whether callers speak TLS. `httpsRedirect` closes nothing: Envoy goes by `X-Forwarded-Proto`, and keeps the
    /// one that it is sent if the mesh trusts any proxy. So it serves whoever comes through a balancer that ends TLS.
    pub fn has_tls(&self) -> bool {
        if self.is_plain_http() {
            self.settings.get("tls.httpsRedirect").text() == "true"
        } else {
            self.has_tls_settings() || self.protocol() == "HTTPS"
        }
    }

    /// Each host, with the only namespace whose VirtualServices may use it, if it is written `NAMESPACE/HOST`.
    pub fn hosts(&self) -> Vec<(Option<&'a str>, &'a str)> {
        let split = |host: &'a str| match host.split_once('/') {
            Some((".", host)) => (Some(self.settings.namespace()), host),
            Some((only, host)) => (Some(only).filter(|only| *only != "*" && !only.contains("${")), host),
            None => (None, host),
        };
        self.settings.get("hosts").shown_texts().into_iter().map(split).collect()
    }

    /// The hosts that it has in common with a VirtualService in `namespace`, or with one in any.
    pub fn admitted(&self, hosts: &[&str], namespace: Option<&str>) -> Vec<Option<String>> {
        let is_for_it = |only: Option<&str>| only.zip(namespace).is_none_or(|(only, own)| only == own);
        let own: Vec<_> = self.hosts().into_iter().filter(|(only, _)| is_for_it(*only)).map(|(_, host)| host).collect();
        if own.is_empty() {
            return vec![];
        }
        let common = common_hosts(&own, hosts);
        if !common.is_empty() {
            return common;
        }
        // Istio completes a name with no dot to that of a Service.
        let complete = |host: &&str| format!("{host}.{}.svc.cluster.local", namespace.unwrap_or("default"));
        let completed: Vec<_> = hosts.iter().filter(|host| !host.contains('.')).map(complete).collect();
        completed.iter().flat_map(|host| common_hosts(&own, &[host])).collect()
    }
}

/// The namespace and name of the Gateway that a VirtualService in `namespace` means.
pub fn gateway_named<'a>(written: &'a str, namespace: &'a str) -> (&'a str, &'a str) {
    match (written.split_once('/'), written.split_once('.')) {
        (Some((".", name)), _) => (namespace, name),
        (Some(both), _) => both,
        (None, Some((name, rest))) => (rest.split('.').next().unwrap_or(rest), name),
        (None, None) => (namespace, written),
    }
}
