//! Ingress. Nothing ties one to its controller's Service, so its gateway may always be open.

use super::{Backend, Field, Gate, Matching, Proxy, Reader, Way};
use crate::resource::Resource;

/// `controllers` are the workloads that are known to serve a class, by its name.
pub fn read<'a>(reader: &mut Reader<'a>, ingress: &'a Resource, controllers: &[(&str, usize)]) {
    let spec = Field::spec(ingress);
    if !reader.has_lists(&spec, "rules rules.http.paths tls tls.hosts") {
        return;
    }
    let class = spec
        .get("ingressClassName")
        .shown_text()
        .or(ingress.annotation("kubernetes.io/ingress.class").map(|class| class.text()));
    let pods: Vec<_> = controllers.iter().filter(|(own, _)| Some(*own) == class).map(|(_, at)| *at).collect();
    let proxy = if pods.is_empty() { Proxy::Unknown } else { Proxy::Workloads(pods.into()) };
    let gate = Gate::open(class.map(str::to_owned), proxy);
    let certified: Vec<_> = spec.get("tls").items().map(|entry| entry.get("hosts").shown_texts()).collect();
    let way = |host: Option<&str>| {
        // A wildcard in a certificate stands for one label.
        let is_named = |named: &&str| {
            host.is_some_and(|host| {
                *named == host || named.strip_prefix("*.") == host.split_once('.').map(|(_, rest)| rest).or(Some(""))
            })
        };
        let tls = certified.iter().any(|hosts| hosts.is_empty() || hosts.iter().any(is_named));
        [Way { gate: gate.clone(), host: host.map(str::to_owned), path: None, tls }]
    };
    let everything = ("/", Matching::Prefix);
    // `backend` is its name in the beta API.
    for default in ["defaultBackend", "backend"].map(|key| spec.get(key)).iter().filter(|default| default.exists()) {
        reader.add(backend(default), &way(None), &[everything]);
    }
    let has_paths = |rule: Field<'a>| rule.get("http.paths").exists();
    if !(spec.get("defaultBackend").exists()
        || spec.get("backend").exists()
        || spec.get("rules").items().any(has_paths))
    {
        reader.give_up(ingress, "it names no backend");
    }
    for rule in spec.get("rules").items() {
        for entry in rule.get("http.paths").items() {
            let matching = if entry.get("pathType").text() == "Exact" { Matching::Exact } else { Matching::Prefix };
            let path = entry.get("path").shown_text().map_or(everything, |path| (path, matching));
            reader.add(backend(&entry.get("backend")), &way(rule.get("host").shown_text()), &[path]);
        }
    }
}

/// None for a `resource`, such as a bucket.
fn backend<'a>(backend: &Field<'a>) -> Vec<Backend<'a>> {
    let (written, port) = match backend.get("service") {
        _ if backend.get("resource").exists() => return vec![],
        service if service.exists() => (
            service.get("name"),
            service.get(if service.get("port.name").exists() { "port.name" } else { "port.number" }),
        ),
        _ => (backend.get("serviceName"), backend.get("servicePort")),
    };
    let port = port.port_name();
    vec![Backend { namespace: written.namespace(), name: written.text(), written, port, protocol: "TCP" }]
}
