//! A key or a port that is not in a resource which the build does hold.

use super::{Context, Findings};
use crate::analysis::cluster_view::ClusterView;
use crate::analysis::exposure::{Service, ServiceType, Workload};
use crate::base::suggest;
use crate::k8s::data_entries;
use crate::resource::{Resource, labelled};
use crate::yaml::Cursor;
use crate::yaml::{FieldPath, Node};

pub fn check(context: &Context<'_>, findings: &mut Findings) {
    for workload in &context.topology.workloads {
        keys(workload, context.cluster, findings);
        named_ports(workload, findings);
    }
    for resource in &context.cluster.resources {
        service_ports(resource, context.cluster, findings);
    }
}

/// Each value that `keys` lead to from `node`, which is at `path`.
fn reach<'a>(node: &'a Node, path: FieldPath, keys: &[&str]) -> impl Iterator<Item = (FieldPath, &'a Node)> + use<'a> {
    Cursor::new(node, path).reach(keys).into_iter().filter_map(|found| Some((found.path(), found.node()?)))
}

fn keys(workload: &Workload<'_>, cluster: &ClusterView, findings: &mut Findings) {
    // The kind of the source, the way to a reference, its key for the name, and the way on to a key.
    const PLACES: [(&str, &[&str], &str, &[&str]); 8] = [
        ("ConfigMap", &["containers", "env", "valueFrom", "configMapKeyRef"], "name", &["key"]),
        ("Secret", &["containers", "env", "valueFrom", "secretKeyRef"], "name", &["key"]),
        ("ConfigMap", &["initContainers", "env", "valueFrom", "configMapKeyRef"], "name", &["key"]),
        ("Secret", &["initContainers", "env", "valueFrom", "secretKeyRef"], "name", &["key"]),
        ("ConfigMap", &["volumes", "configMap"], "name", &["items", "key"]),
        ("Secret", &["volumes", "secret"], "secretName", &["items", "key"]),
        ("ConfigMap", &["volumes", "projected", "sources", "configMap"], "name", &["items", "key"]),
        ("Secret", &["volumes", "projected", "sources", "secret"], "name", &["items", "key"]),
    ];
    let holder = workload.resource;
    for (kind, way, name_key, way_to_key) in PLACES {
        for (path, reference) in reach(workload.pod.spec, workload.pod.spec_path.clone(), way) {
            let source = cluster.find_built_in(kind, holder.id().stored_namespace(), reference.text_at(&[name_key]));
            let Some(source) = source else { continue };
            if reference.get("optional").is_some_and(Node::is_true) {
                continue;
            }
            let known = || data_entries(source.body()).map(|entry| entry.key.as_str());
            // One with no keys is there for something else to fill, and the cluster fills a token.
            if known().next().is_none() || source.body().text_at(&["type"]) == "kubernetes.io/service-account-token" {
                continue;
            }
            for (path, key) in
                reach(reference, path, way_to_key).filter(|(_, key)| known().all(|known| known != key.text()))
            {
                let problem = format!(
                    "{} names the key {}, which its {kind} does not have",
                    labelled(holder.body(), &path),
                    holder.show(&path, key)
                );
                let fix = suggest::did_you_mean(key.text(), known())
                    .unwrap_or(format!("add it to the {kind}, or set optional: true"));
                findings.add_with(holder, &path, problem, |finding| {
                    finding.related(source.span(), format!("the {kind} is here")).hint(fix)
                });
            }
        }
    }
}

/// The kubelet looks a probe's port up in that container alone.
fn named_ports(workload: &Workload<'_>, findings: &mut Findings) {
    const ACTIONS: [&[&str]; 5] = [
        &["livenessProbe"],
        &["readinessProbe"],
        &["startupProbe"],
        &["lifecycle", "postStart"],
        &["lifecycle", "preStop"],
    ];
    for (path, container) in workload.pod.containers() {
        let declared = || container.items_at(&["ports"]).iter().map(|port| port.text_at(&["name"]));
        for (action, protocol) in ACTIONS.into_iter().flat_map(|action| [(action, "httpGet"), (action, "tcpSocket")]) {
            let port = container.dig(action).and_then(|action| action.dig(&[protocol, "port"]));
            let Some(name) = port.and_then(Node::as_string).filter(|name| declared().all(|known| known != *name))
            else {
                continue;
            };
            let path = action.iter().chain(&[protocol, "port"]).fold(path.clone(), |path, key| path.key(key));
            let (holder, fix) =
                (workload.resource, suggest::did_you_mean(name, declared().filter(|known| !known.is_empty())));
            let shown = holder.show(&path, holder.body().closest(&path));
            let problem =
                format!("{} is {shown}, and the container has no port of that name", labelled(holder.body(), &path));
            findings.add(holder, &path, problem, fix.unwrap_or("declare it under ports, or use its number".to_owned()));
        }
    }
}

fn service_ports(holder: &Resource, cluster: &ClusterView, findings: &mut Findings) {
    let ways: &[&[&str]] = match (holder.id().group.as_str(), holder.id().kind.as_str()) {
        ("networking.k8s.io", "Ingress") => {
            &[&["spec", "defaultBackend", "service"], &["spec", "rules", "http", "paths", "backend", "service"]]
        }
        ("admissionregistration.k8s.io", _) => &[&["webhooks", "clientConfig", "service"]],
        ("apiregistration.k8s.io", _) => &[&["spec", "service"]],
        ("apiextensions.k8s.io", _) => &[&["spec", "conversion", "webhook", "clientConfig", "service"]],
        _ => return,
    };
    for (path, reference) in ways.iter().flat_map(|way| reach(holder.body(), FieldPath::default(), way)) {
        let namespace = reference.get("namespace").map_or(holder.id().stored_namespace(), Node::text);
        let service = cluster.find_built_in("Service", namespace, reference.text_at(&["name"])).and_then(Service::of);
        let Some(service) = service.filter(|service| service.service_type() != ServiceType::ExternalName) else {
            continue;
        };
        let wanted = match reference.get("port") {
            Some(port) => port.get("number").or(port.get("name")).unwrap_or(port).text(),
            None if holder.id().kind == "Ingress" => continue,
            None => "443",
        };
        let ports: Vec<_> = service
            .ports()
            .flat_map(|port| [port.number().to_string(), port.name().to_owned()])
            .filter(|port| !port.is_empty())
            .collect();
        if !ports.is_empty() && !ports.iter().any(|port| port == wanted) && !reference.any(&|node| node.secret) {
            let path = path.key("port");
            let problem = format!("{} is {wanted}, and its Service has no such port", labelled(holder.body(), &path));
            findings.add_with(holder, &path, problem, |finding| {
                finding
                    .related(service.resource.span(), "the Service is here")
                    .hint(format!("use one of: {}", ports.join(", ")))
            });
        }
    }
}
