//! OpenShift's Route. The router is part of the platform, and is open.

use super::{Backend, Field, Gate, Matching, PortName, Proxy, Reader, Way};
use crate::resource::Resource;

pub fn read<'a>(reader: &mut Reader<'a>, route: &'a Resource) {
    let spec = Field::spec(route);
    if !reader.has_lists(&spec, "alternateBackends") {
        return;
    }
    let port = match spec.get("port.targetPort").port_name() {
        PortName::Number(number) => PortName::Target(number),
        other => other,
    };
    let backend = |entry: Field<'a>| {
        let written = entry.get("name");
        Backend { namespace: written.namespace(), name: written.text(), written, port, protocol: "TCP" }
    };
    let backends = [spec.get("to")].into_iter().chain(spec.get("alternateBackends").items()).map(backend).collect();
    let host = spec.get("host").shown_text().map(|host| match host.split_once('.') {
        Some((_, domain)) if spec.get("wildcardPolicy").text() == "Subdomain" => format!("*.{domain}"),
        _ => host.to_owned(),
    });
    let tls = spec.get("tls").exists() && spec.get("tls.insecureEdgeTerminationPolicy").text() != "Allow";
    let way = Way { gate: Gate::open(None, Proxy::Unknown), host, path: None, tls };
    reader.add(backends, &[way], &[(spec.get("path").shown_text().unwrap_or("/"), Matching::Prefix)]);
}
