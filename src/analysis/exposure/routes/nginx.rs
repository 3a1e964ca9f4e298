//! ingress-nginx: its pods, and the ConfigMaps by which it leads ports of its own to Services.

use std::sync::Arc;

use super::front::Front;
use super::{Backend, Field, Gate, PortName, Proxy, Reader, Way};
use crate::analysis::exposure::{Topology, Workload};
use crate::k8s::pods::{command_words, flag_value};
use crate::resource::Resource;

/// A protocol, the flag that names its map, and the name that the manual gives that.
const MAPS: [(&str, &str, &str); 2] =
    [("TCP", "--tcp-services-configmap", "tcp-services"), ("UDP", "--udp-services-configmap", "udp-services")];

fn words<'a>(workload: &Workload<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    workload.pod.spec.items_at(&["containers"]).iter().flat_map(command_words)
}

fn flag<'a>(workload: &Workload<'a>, name: &str) -> Option<&'a str> {
    Some(flag_value(words(workload), name)?.trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

/// The controllers in the rendering, each by the class of the Ingresses that it serves and its position.
pub fn controllers<'a>(topology: &Topology<'a>) -> Vec<(&'a str, usize)> {
    let all = topology.workloads.iter().enumerate();
    let own = all.filter(|(_, workload)| words(workload).any(|word| word.ends_with("/nginx-ingress-controller")));
    own.map(|(at, workload)| (flag(workload, "--ingress-class").unwrap_or("nginx"), at)).collect()
}

pub fn read<'a>(reader: &mut Reader<'a>, topology: &Topology<'a>) {
    let mut named = vec![];
    for (at, workload) in topology.workloads.iter().enumerate() {
        // One look at its words tells nearly every workload apart.
        if !words(workload).any(|word| word.contains("-service")) {
            continue;
        } else if flag(workload, "--default-backend-service").is_some() {
            reader.give_up(workload.resource, "its default backend is not followed");
        }
        for (protocol, name, _) in MAPS {
            let Some(written) = flag(workload, name) else { continue };
            let (namespace, name) = written.split_once('/').unwrap_or(("$", written));
            // The variable there is the Pod's own namespace.
            let namespace =
                if namespace.starts_with('$') { workload.resource.id().stored_namespace() } else { namespace };
            match topology.cluster.find_built_in("ConfigMap", namespace, name) {
                Some(map) => {
                    let front = Front::new(vec![at], topology);
                    let behind = |number: Option<i64>| front.of_pod_port(number?, protocol);
                    entries(reader, map, protocol, |number| Gate::of(workload.resource, behind(number), front.proxy()));
                    named.push(std::ptr::from_ref(map));
                }
                None => reader.give_up(workload.resource, "its map of ports to Services is not in the rendering"),
            }
        }
    }
    // The controller is often a chart that was not rendered.
    for map in topology.cluster.resources.iter().map(|resource| &**resource) {
        let usual = MAPS.into_iter().find(|(.., name)| map.id().name == *name && map.id().is_core("ConfigMap"));
        if let Some((protocol, ..)) = usual.filter(|_| !named.contains(&std::ptr::from_ref(map))) {
            entries(reader, map, protocol, |_| Gate::open(None, Proxy::Unknown));
        }
    }
}

/// Each is `PORT: NAMESPACE/NAME:PORT`, perhaps with more after another colon.
fn entries<'a>(
    reader: &mut Reader<'a>,
    map: &'a Resource,
    protocol: &'static str,
    gate: impl Fn(Option<i64>) -> Arc<Gate>,
) {
    if map.has_unknown_data() {
        return reader.give_up(map, "its entries are not in git");
    }
    for (number, written) in Field::top(map).get("data").entries() {
        let mut parts = written.text().split(':');
        let (Some((namespace, name)), Some(port)) = (parts.next().and_then(|both| both.split_once('/')), parts.next())
        else {
            reader.give_up(map, "an entry is not written as NAMESPACE/NAME:PORT");
            continue;
        };
        let port = if map.is_unknown_text(port) { PortName::Any } else { PortName::parse(port) };
        let way = Way { gate: gate(number.parse().ok()), host: None, path: None, tls: false };
        reader.add(vec![Backend { written, namespace, name, port, protocol }], &[way], &[]);
    }
}
